// The arithmetic of a crop and of a focal point, in fractions of the picture.
import { clamp } from "../lib/numbers.js";

/**
 * @typedef {{left: number, top: number, right: number, bottom: number}} Rectangle
 * @typedef {import("../lib/gestures.js").Point} Point
 * @typedef {import("./compare.js").Size} Size
 */

/** @type {Rectangle} */
export const WHOLE = { left: 0, top: 0, right: 1, bottom: 1 };

/** @type {(a: Point, b: Point) => Rectangle} */
export const between = (a, b) => ({
  left: clamp(Math.min(a.x, b.x), 0, 1),
  top: clamp(Math.min(a.y, b.y), 0, 1),
  right: clamp(Math.max(a.x, b.x), 0, 1),
  bottom: clamp(Math.max(a.y, b.y), 0, 1),
});

/** It stops at the picture's edges. @type {(box: Rectangle, by: Point) => Rectangle} */
export function moved({ left, top, right, bottom }, by) {
  const [x, y] = [clamp(by.x, -left, 1 - right), clamp(by.y, -top, 1 - bottom)];
  return { left: left + x, top: top + y, right: right + x, bottom: bottom + y };
}

/**
 * `edges` are compass letters, such as "se".
 * @type {(box: Rectangle, edges: string, by: Point) => Rectangle}
 */
export function stretched({ left, top, right, bottom }, edges, { x, y }) {
  const has = (/** @type {string} */ edge) => Number(edges.includes(edge));
  return between(
    { x: left + x * has("w"), y: top + y * has("n") },
    { x: right + x * has("e"), y: bottom + y * has("s") },
  );
}

/** @type {(crop: string | undefined, size: Size) => Rectangle} */
export function readCrop(crop, { width, height }) {
  const [x, y, across, down] = (crop ?? "").split(",").map(Number);
  if (!Number.isFinite(x + y + across + down)) return WHOLE;
  return between({ x: x / width, y: y / height }, { x: (x + across) / width, y: (y + down) / height });
}

/** Empty for the whole picture. @type {(box: Rectangle, size: Size) => string} */
export function writeCrop({ left, top, right, bottom }, { width, height }) {
  const [x, y] = [Math.min(Math.round(left * width), width - 1), Math.min(Math.round(top * height), height - 1)];
  const across = clamp(Math.round((right - left) * width), 1, width - x);
  const down = clamp(Math.round((bottom - top) * height), 1, height - y);
  return across === width && down === height ? "" : [x, y, across, down].join();
}

/** @type {(gravity?: string) => Point} */
export function readGravity(gravity = "") {
  const [x, y] = gravity.split(",").map(Number);
  if (Number.isFinite(x + y)) return { x: clamp(x, 0, 1), y: clamp(y, 0, 1) };
  const pull = (/** @type {RegExp} */ words) => Number(words.test(gravity)) / 2;
  return { x: 0.5 + pull(/east|right/i) - pull(/west|left/i), y: 0.5 + pull(/south|bottom/i) - pull(/north|top/i) };
}

/** @type {(point: Point) => string} */
export const writeGravity = ({ x, y }) => [x, y].map((value) => Number(clamp(value, 0, 1).toFixed(2))).join();

/**
 * What fit=cover keeps of a picture.
 * @type {(picture: Size, box: Size, focus: Point) => Rectangle}
 */
export function covered(picture, box, focus) {
  const excess = picture.width / picture.height / (box.width / box.height);
  const [right, bottom] = [Math.min(1 / excess, 1), Math.min(excess, 1)];
  return moved({ left: 0, top: 0, right, bottom }, { x: focus.x - right / 2, y: focus.y - bottom / 2 });
}
