// Dragging the crop and the focal point, over the picture as it is at that step.
import { byId, html, setVariables } from "../lib/dom.js";
import { onArrows, onDrag } from "../lib/gestures.js";
import { watchRoom } from "./compare.js";
import {
  between,
  covered,
  moved,
  readCrop,
  readGravity,
  stretched,
  WHOLE,
  writeCrop,
  writeGravity,
} from "./rectangle.js";

/** @typedef {import("../lib/gestures.js").Point} Point */

const KEY_STEP = 0.02;

export class Framing {
  #pane = byId("framing");
  #room = { width: 0, height: 0 };
  #picture = { width: 1, height: 1 };
  #cropping = true;
  #store;

  /** @param {import("../app/store.js").Store} store */
  constructor(store) {
    this.#store = store;
    const crop = byId("crop");
    crop.append(...["n", "e", "s", "w", "nw", "ne", "se", "sw"].map((edges) => html("i", { "data-edges": edges })));
    watchRoom((room) => {
      this.#room = room;
      this.#draw();
    });
    store.watch(() => this.#draw());

    onDrag(this.#pane, (start, target) => {
      if (this.#cropping) return this.#beginCrop(start, target);
      this.#setFocus(start);
      return (now) => this.#setFocus(now);
    });
    onArrows(crop, ({ x, y }, shift) => {
      const by = { x: x * KEY_STEP, y: y * KEY_STEP };
      this.#setCrop(shift ? stretched(this.#crop, "se", by) : moved(this.#crop, by));
    });
    onArrows(byId("focus"), ({ x, y }) =>
      this.#setFocus({ x: this.#focus.x + x * KEY_STEP, y: this.#focus.y + y * KEY_STEP }),
    );
  }

  /**
   * @param {HTMLImageElement} backdrop
   * @param {import("./compare.js").Size} size in the crop's pixels
   * @param {boolean} cropping
   */
  show(backdrop, size, cropping) {
    byId("backdrop").replaceChildren(backdrop);
    this.#picture = size;
    this.#cropping = cropping;
    this.#draw();
  }

  get #crop() {
    return readCrop(this.#store.options.get("crop"), this.#picture);
  }

  get #focus() {
    return readGravity(this.#store.options.get("gravity"));
  }

  /** Sides that are not given are NaN. */
  get #box() {
    const { options } = this.#store;
    return { width: parseInt(options.get("width") ?? ""), height: parseInt(options.get("height") ?? "") };
  }

  /** @param {import("./rectangle.js").Rectangle} crop */
  #setCrop(crop) {
    this.#store.set({ crop: writeCrop(crop, this.#picture) });
  }

  /** A focal point means nothing without a box to cover, so this makes one. @param {Point} point */
  #setFocus(point) {
    const { width, height } = this.#box;
    const side = String(width || height || 800);
    this.#store.set({
      ...(width && height ? {} : { width: side, height: side }),
      fit: "cover",
      gravity: writeGravity(point),
    });
  }

  /**
   * @param {Point} start
   * @param {HTMLElement} target
   * @returns {(now: Point) => void}
   */
  #beginCrop(start, target) {
    const crop = this.#crop;
    const { edges } = target.dataset;
    const inside = target.id === "crop" && crop !== WHOLE;
    return (now) => {
      const by = { x: now.x - start.x, y: now.y - start.y };
      if (edges) this.#setCrop(stretched(crop, edges, by));
      else if (inside) this.#setCrop(moved(crop, by));
      else if (Math.hypot(by.x, by.y) > KEY_STEP) this.#setCrop(between(start, now));
    };
  }

  #draw() {
    const { options } = this.#store;
    const { width, height } = this.#picture;
    const scale = Math.min(this.#room.width / width, this.#room.height / height);
    const box = this.#box;
    const covers = options.get("fit") === "cover" && options.get("gravity") !== "smart" && box.width && box.height;
    const kept = this.#cropping ? this.#crop : covers ? covered(this.#picture, box, this.#focus) : WHOLE;
    setVariables(this.#pane, { width: `${width * scale}px`, height: `${height * scale}px`, ...kept, ...this.#focus });
    byId("crop").hidden = !this.#cropping;
    byId("focus").hidden = this.#cropping;
  }
}
