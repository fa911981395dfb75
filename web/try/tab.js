// The first tab: one picture, made again whenever an option changes.
import { describe, imageOf, transform } from "../app/client.js";
import { blameControl } from "../app/controls.js";
import { nameDevices } from "../app/hardware.js";
import { stemOf } from "../app/job.js";
import { save } from "../lib/blobs.js";
import { choices } from "../lib/choices.js";
import { byId, say } from "../lib/dom.js";
import { latest } from "../lib/latest.js";
import { Compare } from "./compare.js";
import { showFigures } from "./figures.js";
import { Framing } from "./framing.js";
import { ORIGINALS } from "./originals.js";

/** @type {Record<string, string>} */
const TOOL_HELP = {
  compare: "Before is the original in the same frame.",
  crop: "Drag to crop. Arrow keys move the box, and Shift resizes it.",
  focus: "Drag to choose what stays when the picture covers the box.",
};

/** @param {Error} [error] */
function showError(error) {
  say(byId("try-error"), blameControl(error) ? "" : error?.message);
  byId("try").classList.toggle("failed", error !== undefined);
  byId("download", HTMLButtonElement).disabled = error !== undefined;
}

/** @param {string} tool */
function showTool(tool) {
  const comparing = tool === "compare";
  byId("compare").hidden = byId("zooms").hidden = !comparing;
  byId("framing").hidden = byId("inset").hidden = comparing;
  byId("crop-clear").hidden = tool !== "crop";
  byId("tool-help").textContent = TOOL_HELP[tool];
}

/** @type {(store: import("../app/store.js").Store, showCode: import("../code/panel.js").ShowCode) => void} */
export function startTry(store, showCode) {
  const compare = new Compare();
  const framing = new Framing(store);
  let tool = "compare";
  /** @type {import("../code/snippets.js").NamedOutput[]} */
  let made = [];

  /** @param {AbortSignal} signal */
  async function render(signal) {
    const [{ job }, using] = [store, tool];
    if (store.tab !== "try") return;
    // One after another, so that the time shown is that of the result alone.
    const result = await transform(job, signal);
    const info = await describe(job.file, signal);
    const original = await ORIGINALS[using](job, info, signal);
    const image = await imageOf(result.outputs[0], "The result", signal);
    const devices = await nameDevices(result.devices);
    signal.throwIfAborted();

    if (using === "compare") {
      compare.show(original.image, image, result.outputs[0]);
    } else {
      framing.show(original.image, original, using === "crop");
      byId("inset").replaceChildren(image);
    }
    made = result.outputs.map((output) => ({
      ...output,
      name: `${stemOf(job.file)}-${output.width}.${output.extension}`,
    }));
    showTool(using);
    showFigures(result, job.file, info, devices);
    showError();
    showCode(store.job, made);
  }

  const refresh = latest(render, showError, byId("stage"));
  choices(byId("modes"), (chosen) => {
    tool = chosen;
    refresh();
  })();
  byId("crop-clear").addEventListener("click", () => store.set({ crop: "" }));
  byId("download").addEventListener("click", () => save(made[0].blob, made[0].name));
  store.watch(() => {
    if (store.tab === "try") showCode(store.job, made);
    refresh();
  });
}
