// The third tab: the server's metrics and devices, read once a second while it is in sight.
import { call, listDevices } from "../app/client.js";
import { byId, say } from "../lib/dom.js";
import { bytes, duration, rounded, sum } from "../lib/numbers.js";
import { DeviceCard } from "./card.js";
import { Chart } from "./chart.js";
import { startLoadButton } from "./load.js";
import { latency, parseMetrics, total } from "./metrics.js";

/**
 * @typedef {{time: number, metrics: import("./metrics.js").Metrics, devices: import("../app/client.js").Device[]}}
 *   Reading
 */

const MEMORY_USES = { images: 2, uploads: 1, cache: 3 };

/** @returns {Promise<Reading>} */
async function read() {
  const [text, devices] = await Promise.all([call("metrics").then((reply) => reply.text()), listDevices()]);
  return { time: performance.now(), metrics: parseMetrics(text), devices };
}

/** @returns {(before: Reading, now: Reading) => void} */
function makeBoard() {
  const charts = {
    images: new Chart("Throughput", { done: 2, failed: 4 }, rounded),
    latency: new Chart("Latency", { median: 1, p95: 4 }, duration),
    queue: new Chart("Queue", { requests: 3, "waiting for memory": 1 }, rounded),
    memory: new Chart("Memory", MEMORY_USES, bytes),
  };
  for (const { element } of Object.values(charts)) element.classList.add("card");
  byId("charts").append(...Object.values(charts).map((chart) => chart.element));
  /** @type {DeviceCard[]} */
  const cards = [];

  return (before, now) => {
    const { metrics } = now;
    const seconds = (now.time - before.time) / 1000 || NaN;
    // A counter goes back when the server restarts.
    const rate = (/** @type {string} */ result) =>
      Math.max(total(metrics, "images_total", result) - total(before.metrics, "images_total", result), 0) / seconds;
    const used = Object.keys(MEMORY_USES).map((use) => total(metrics, "memory_used_bytes", `"${use}"`));
    const budget = total(metrics, "memory_budget_bytes");

    charts.images.push([rate("succeeded"), rate("failed")], { unit: "images a second" });
    charts.latency.push(
      [0.5, 0.95].map((fraction) => 1000 * latency(before.metrics, metrics, fraction)),
      { unit: "median" },
    );
    charts.queue.push([total(metrics, "http_requests_queued"), total(metrics, "uploads_waiting")], {
      unit: "queued or in work",
    });
    charts.memory.push(used, { figure: sum(used), unit: `of ${bytes(budget)}`, top: budget });
    now.devices.forEach((device, index) => {
      if (!cards[index]) byId("device-cards").append((cards[index] = new DeviceCard(device)).element);
      cards[index].push(before.devices[index] ?? device, device, seconds);
    });
  };
}

/** @param {import("../app/store.js").Store} store */
export function startDevices(store) {
  const draw = makeBoard();
  let [polling, pollError, loadError] = [false, "", ""];
  const showErrors = () => say(byId("devices-error"), pollError || loadError);

  async function poll() {
    polling = true;
    /** @type {Reading | undefined} */
    let before;
    while (store.tab === "devices") {
      const pause = new Promise((resolve) => setTimeout(resolve, 1000));
      const now = document.hidden ? undefined : await read().catch((/** @type {Error} */ error) => error);
      pollError = now instanceof Error ? now.message : "";
      if (now && !(now instanceof Error)) draw(before ?? now, (before = now));
      showErrors();
      await pause;
    }
    polling = false;
  }

  startLoadButton(store, (error) => {
    loadError = error?.message ?? "";
    showErrors();
  });
  store.watch(() => polling || poll());
}
