// What the result is shown against. The server makes these pictures, so they are upright, are in
// any format that it reads, and line up with the result whatever was cut or turned.
import { isOn } from "../app/catalog.js";
import { transform } from "../app/client.js";
import { pathOf, variantOf } from "../app/job.js";
import { loadImage } from "../lib/blobs.js";

/** @typedef {import("../app/job.js").Job} Job */
/** @typedef {import("../app/client.js").Info} Info */

const UP_TO_CROP = ["frame", "tolerant", "orient", "trim"];
const UP_TO_RESIZE = [...UP_TO_CROP, "crop", "rotate", "flip"];
const GEOMETRY = [...UP_TO_RESIZE, "width", "height", "fit", "enlarge", "gravity", "dpr", "pad"];
const SCREENFUL = { width: "1600", height: "1600" };

/** @type {{file: File, path: string, image: HTMLImageElement, width: number, height: number} | undefined} */
let last;

/**
 * Most changes leave the original as it was, so the last one is kept.
 * @param {Job} job
 * @param {string[]} kept
 * @param {Record<string, string>} added
 * @param {Info} info
 * @param {AbortSignal} signal
 */
async function original(job, kept, added, info, signal) {
  const clear =
    info.alpha || job.options.get("fit") === "contain" || job.options.has("rotate") || job.options.has("pad");
  /** @type {Record<string, string>} */
  const faithful = clear ? { format: "png", effort: "1" } : { format: "jpeg", quality: "100", subsampling: "444" };
  const variant = variantOf(job, kept, { ...added, ...faithful });
  const path = pathOf(variant);
  if (last?.file !== job.file || last.path !== path) {
    const [{ blob, width, height }] = (await transform(variant, signal)).outputs;
    last = { file: job.file, path, image: await loadImage(blob, "The original"), width, height };
  }
  return last;
}

/**
 * @typedef {(job: Job, info: Info, signal: AbortSignal) => Promise<{image: HTMLImageElement, width: number, height:
 *   number}>} Maker
 */

/**
 * The picture for each tool, and the size that the tool counts in.
 * @type {Record<string, Maker>}
 */
export const ORIGINALS = {
  compare: (job, info, signal) => original(job, GEOMETRY, {}, info, signal),
  focus: (job, info, signal) => original(job, UP_TO_RESIZE, SCREENFUL, info, signal),
  async crop(job, info, signal) {
    // Only the server knows how much a trim leaves.
    if (job.options.has("trim")) return original(job, UP_TO_CROP, {}, info, signal);
    const { image } = await original(job, UP_TO_CROP, SCREENFUL, info, signal);
    const sideways = info.orientation >= 5 && !isOn(job.options.get("orient") ?? "true");
    return sideways
      ? { image, width: info.height, height: info.width }
      : { image, width: info.width, height: info.height };
  },
};
