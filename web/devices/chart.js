// A card with a figure and the last minute of a few series.
import { html, setVariables, svg } from "../lib/dom.js";

const FIRST_POINTS = 15; // the plot starts close up, and widens as readings come
const POINTS = 60;

/** The next of 1, 2, 5, 10, 20 and so on. @param {number} value */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

/**
 * The line and the area under it, broken where a value is NaN.
 * @type {(values: number[], top: number) => string[]}
 */
function paths(values, top) {
  /** @type {number[][][]} */
  const runs = [[]];
  const step = 100 / (Math.max(values.length, FIRST_POINTS) - 1);
  values.forEach((value, index) => {
    if (Number.isNaN(value)) runs.push([]);
    else runs[runs.length - 1].push([100 - step * (values.length - 1 - index), 100 - (100 * value) / top]);
  });
  const drawn = runs.filter((run) => run.length);
  const line = (/** @type {number[][]} */ run) => `M${run.join("L")}h0`;
  return [drawn.map(line).join(""), drawn.map((run) => `${line(run)}V100H${run[0][0]}Z`).join("")];
}

export class Chart {
  #figure = html("span", { class: "figure" }, "–");
  #unit = html("span", { class: "unit" });
  #top = html("span", { class: "axis" });
  #format;
  #series;

  /**
   * @param {string} title
   * @param {Record<string, number>} colors each series' name, and its place in the palette
   * @param {(value: number) => string} format
   */
  constructor(title, colors, format) {
    this.#format = format;
    this.#series = Object.entries(colors).map(([name, color]) => {
      const [line, area, now] = [svg("path", { class: "line" }), svg("path", { class: "area" }), html("b")];
      const group = svg("g", {}, area, line);
      group.style.setProperty("--color", `var(--series-${color})`);
      const key = setVariables(html("span", {}, `${name} `, now), { color: `var(--series-${color})` });
      return { line, area, now, group, key, values: /** @type {number[]} */ ([]) };
    });
    const plot = svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
      ...this.#series.map((series) => series.group).reverse(),
    );
    this.element = html(
      "section",
      { class: "chart" },
      html("h3", {}, title),
      html("p", {}, this.#figure, this.#unit),
      html("div", { class: "plot" }, this.#top, plot),
      html("p", { class: "legend" }, ...this.#series.map((series) => series.key)),
    );
  }

  /**
   * @param {number[]} values one for each series
   * @param {{figure?: number, unit: string, top?: number}} head the figure is by default the first value
   */
  push(values, { figure = values[0], unit, top }) {
    const shown = (/** @type {number} */ value) => (Number.isNaN(value) ? "–" : this.#format(value));
    this.#series.forEach((series, index) => (series.values = [...series.values, values[index]].slice(-POINTS)));
    top ||= roundUp(Math.max(1, ...this.#series.flatMap((series) => series.values.filter(Number.isFinite))));
    this.#figure.textContent = shown(figure);
    this.#unit.textContent = unit;
    this.#top.textContent = shown(top);
    for (const [index, series] of this.#series.entries()) {
      const [line, area] = paths(series.values, top);
      series.line.setAttribute("d", line);
      series.area.setAttribute("d", area);
      series.now.textContent = shown(values[index]);
    }
  }
}
