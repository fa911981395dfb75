// The set of widths and formats, and the job that makes it.
import { formatName, formatsOf } from "../app/catalog.js";
import { button, byId, html } from "../lib/dom.js";

/** @typedef {import("../app/store.js").Store} Store */

const USUAL_WIDTHS = [160, 320, 640, 960, 1280, 1920];

/**
 * @template T
 * @param {T[]} list
 * @param {T} item
 */
const toggled = (list, item) => (list.includes(item) ? list.filter((other) => other !== item) : [...list, item]);

/** @type {(store: Store, label: string, isOn: () => boolean, toggle: () => void) => HTMLElement} */
function chip(store, label, isOn, toggle) {
  const element = button({ class: "chip" }, label, toggle);
  store.watch(() => element.setAttribute("aria-pressed", String(isOn())));
  return element;
}

/** @param {Store} store */
export function startSet(store) {
  const toggleWidth = (/** @type {number} */ width) =>
    store.update({ widths: toggled(store.widths, width).sort((a, b) => a - b) });
  const other = html("input", {
    type: "number",
    min: 1,
    placeholder: "other",
    "aria-label": "Add a width",
    required: true,
  });
  const adder = html("form", {}, other);
  const offered = new Set();
  const offer = (/** @type {number} */ width) => {
    if (!offered.has(width))
      adder.before(
        chip(
          store,
          String(width),
          () => store.widths.includes(width),
          () => toggleWidth(width),
        ),
      );
    offered.add(width);
  };

  byId("widths").append(adder);
  [...USUAL_WIDTHS, ...store.widths].sort((a, b) => a - b).forEach(offer);
  adder.addEventListener("submit", (event) => {
    event.preventDefault();
    offer(other.valueAsNumber);
    if (!store.widths.includes(other.valueAsNumber)) toggleWidth(other.valueAsNumber);
    other.value = "";
  });
  for (const format of formatsOf(store.catalog)) {
    const toggle = () => store.update({ formats: toggled(store.formats, format) });
    byId("formats").append(chip(store, formatName(format), () => store.formats.includes(format), toggle));
  }
}

/**
 * A box from the first tab keeps its shape at every width. The labels are those of {output} in
 * `imgcl convert`, one for each output.
 * @param {Store} store
 */
export function jobOfSet({ job, widths, formats }) {
  const options = new Map(job.options);
  const shape = Number(options.get("height")) / Number(options.get("width"));
  const heights = Number.isFinite(shape) ? widths.map((width) => Math.max(Math.round(width * shape), 1)) : [];
  options.set("width", widths.join()).set("format", formats.join());
  if (heights.length) options.set("height", heights.join());
  else options.delete("height");
  const labels = widths.flatMap((width, index) =>
    formats.map(() => (heights.length ? `${width}x${heights[index]}` : String(width))),
  );
  return { job: { ...job, options }, labels };
}
