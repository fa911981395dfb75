// One picture's outputs in a grid: a column for each size, and a row for each format.
import { formatName } from "../app/catalog.js";
import { imageOf } from "../app/client.js";
import { save } from "../lib/blobs.js";
import { button, byId, html, setVariables } from "../lib/dom.js";
import { bytes, clamp, percent, pixels } from "../lib/numbers.js";

/** @typedef {import("../code/snippets.js").NamedOutput} NamedOutput */

/** @type {(output: NamedOutput, rivals: NamedOutput[], signal: AbortSignal) => Promise<HTMLElement>} */
async function makeCell(output, rivals, signal) {
  const sizes = rivals.map((rival) => rival.blob.size);
  const { size } = output.blob;
  const excess = size / Math.min(...sizes) - 1;
  const verdict = html("span", { class: excess ? "excess" : "best" }, excess ? `+${percent(excess)}` : "smallest");
  const image = await imageOf(output, "", signal);
  setVariables(image, { actual: `${output.width / devicePixelRatio}px` });
  return html(
    "figure",
    { class: "cell" },
    button({ class: "proof", title: `Save ${output.name}`, "aria-label": `Save ${output.name}` }, image, () =>
      save(output.blob, output.name),
    ),
    html(
      "figcaption",
      {},
      html("strong", {}, formatName(output.format)),
      html("span", {}, pixels(output)),
      html("b", {}, bytes(size)),
      rivals.length > 1 && verdict,
    ),
    setVariables(html("div", { class: excess ? "meter" : "meter good" }), { part: size / Math.max(...sizes) }),
  );
}

/**
 * The outputs come sizes outermost.
 * @type {(outputs: NamedOutput[], formats: number, signal: AbortSignal) => Promise<void>}
 */
export async function showSheet(outputs, formats, signal) {
  const cells = await Promise.all(
    outputs.map((output, index) => {
      const first = index - (index % formats);
      return makeCell(output, outputs.slice(first, first + formats), signal);
    }),
  );
  signal.throwIfAborted();
  // Wide cells keep two rows in sight.
  const shape = clamp(outputs.length && outputs[0].width / outputs[0].height, 1.9, 4);
  setVariables(byId("sheet"), { rows: formats, shape }).replaceChildren(...cells);
}
