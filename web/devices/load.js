// A button that gives an idle server something to do.
import { transform } from "../app/client.js";
import { byId } from "../lib/dom.js";

const SECONDS = 15;
const AT_ONCE = 4; // browsers open six connections, and the charts need two
const LABEL = `Send this picture for ${SECONDS} s`;

/** @type {(store: import("../app/store.js").Store, failed: (error?: Error) => void) => void} */
export function startLoadButton(store, failed) {
  const button = byId("load");
  /** @type {AbortController | undefined} */
  let running;

  async function run() {
    const controller = (running = new AbortController());
    const timer = setTimeout(() => controller.abort(), 1000 * SECONDS);
    const repeat = async () => {
      while (store.tab === "devices") await transform(store.job, controller.signal);
    };
    button.textContent = "Stop";
    failed();
    await Promise.all(Array.from({ length: AT_ONCE }, repeat)).catch(
      (error) => controller.signal.aborted || failed(error),
    );
    controller.abort();
    clearTimeout(timer);
    running = undefined;
    button.textContent = LABEL;
  }

  button.textContent = LABEL;
  button.addEventListener("click", () => (running ? running.abort() : run()));
}
