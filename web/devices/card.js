// One device: what it is, its share of the work, and its throughput.
import { html, setVariables } from "../lib/dom.js";
import { bytes, clamp, counted, percent, rounded } from "../lib/numbers.js";
import { Chart } from "./chart.js";

/** @typedef {import("../app/client.js").Device} Device */

/** @param {string} label */
function gauge(label) {
  const [text, meter] = [html("b"), html("div", { class: "meter" })];
  return {
    element: html("div", { class: "gauge" }, html("span", {}, label), text, meter),
    /** @param {number} part @param {string} [words] */
    show(part, words = percent(part)) {
      text.textContent = words;
      setVariables(meter, { part });
    },
  };
}

export class DeviceCard {
  #share = gauge("Share of all work");
  #busy = gauge("Busy");
  #memory = gauge("Memory");
  #lost = html("span", { class: "badge lost", hidden: true }, "given up");
  #chart;

  /** @param {Device} device */
  constructor(device) {
    const color = 1 + (device.index % 4);
    this.#chart = new Chart("Throughput", { jobs: color }, rounded);
    this.element = html(
      "article",
      { class: "device card" },
      html(
        "div",
        {},
        html(
          "h3",
          {},
          html("span", { class: "badge" }, `${device.type.toUpperCase()} ${device.index}`),
          this.#lost,
          device.name,
        ),
        html("p", { class: "facts" }, `${device.platform} · ${counted(device.units, "compute unit")}`),
        this.#share.element,
        this.#busy.element,
        this.#memory.element,
      ),
      this.#chart.element,
    );
    setVariables(this.element, { color: `var(--series-${color})` });
  }

  /**
   * @param {Device} before
   * @param {Device} now
   * @param {number} seconds between them, or NaN
   */
  push(before, now, seconds) {
    this.#lost.hidden = now.enabled;
    this.#share.show(now.share);
    this.#busy.show(clamp((now.busy_seconds - before.busy_seconds) / seconds || 0, 0, 1));
    this.#memory.show(now.memory_used / now.memory, `${bytes(now.memory_used)} of ${bytes(now.memory)}`);
    this.#chart.push([Math.max(now.items - before.items, 0) / seconds], { unit: "jobs a second" });
  }
}
