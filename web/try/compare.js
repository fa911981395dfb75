// The result over the original, with a divider between them, at any zoom.
import { choices } from "../lib/choices.js";
import { byId, setVariables } from "../lib/dom.js";
import { onArrows, onDrag } from "../lib/gestures.js";
import { clamp, percent } from "../lib/numbers.js";

/** @typedef {{width: number, height: number}} Size */

/**
 * Calls back with the room for a picture, now and when it changes.
 * @param {(room: Size) => void} resized
 */
export function watchRoom(resized) {
  new ResizeObserver(([{ contentRect }]) => resized(contentRect)).observe(byId("viewport"));
}

export class Compare {
  #pane = byId("compare");
  #divider = byId("divider");
  #room = { width: 0, height: 0 };
  #picture = { width: 1, height: 1 };
  #zoom = 0; // to fit
  #split = 0.5;
  #centre = { x: 0.5, y: 0.5 };
  #visible = { x: 1, y: 1 }; // fractions of the picture

  constructor() {
    choices(byId("zooms"), (zoom) => {
      this.#zoom = Number(zoom);
      this.#layOut();
    })();
    watchRoom((room) => {
      this.#room = room;
      this.#layOut();
    });
    onDrag(this.#pane, (start, target) => {
      const centre = this.#centre;
      if (target !== this.#divider && this.#pans) return (now) => this.#pan(centre, start.x - now.x, start.y - now.y);
      this.#divide(start.x);
      return (now) => this.#divide(now.x);
    });
    onArrows(this.#pane, ({ x, y }) => this.#pan(this.#centre, x / 8, y / 8));
    onArrows(this.#divider, ({ x, y }) => this.#divide(this.#split + (x - y) / 20));
    this.#divide(this.#split);
  }

  /**
   * @param {HTMLImageElement} before
   * @param {HTMLImageElement} after
   * @param {Size} size
   */
  show(before, after, size) {
    byId("before").replaceChildren(before);
    byId("after").replaceChildren(after);
    this.#picture = size;
    this.#layOut();
  }

  get #pans() {
    return this.#visible.x < 0.999 || this.#visible.y < 0.999;
  }

  /** @param {number} split */
  #divide(split) {
    this.#split = clamp(split, 0, 1);
    setVariables(this.#pane, { split: this.#split });
    this.#divider.setAttribute("aria-valuenow", String(Math.round(100 * this.#split)));
    this.#divider.setAttribute("aria-valuetext", `${percent(this.#split)} before`);
  }

  /**
   * Moves by fractions of the pane.
   * @param {{x: number, y: number}} from
   * @param {number} across
   * @param {number} down
   */
  #pan(from, across, down) {
    const { x, y } = this.#visible;
    this.#centre = { x: clamp(from.x + across * x, x / 2, 1 - x / 2), y: clamp(from.y + down * y, y / 2, 1 - y / 2) };
    this.#layOut();
  }

  #layOut() {
    const room = this.#room;
    const picture = this.#picture;
    const scale =
      this.#zoom / devicePixelRatio || Math.min(room.width / picture.width, room.height / picture.height, 1);
    if (!scale) return;
    const [width, height] = [picture.width * scale, picture.height * scale];
    const pane = { width: Math.min(width, room.width), height: Math.min(height, room.height) };
    this.#visible = { x: pane.width / width, y: pane.height / height };
    setVariables(this.#pane, {
      "pane-width": `${pane.width}px`,
      "pane-height": `${pane.height}px`,
      width: `${width}px`,
      height: `${height}px`,
      left: `${-Math.round(clamp(this.#centre.x * width - pane.width / 2, 0, width - pane.width))}px`,
      top: `${-Math.round(clamp(this.#centre.y * height - pane.height / 2, 0, height - pane.height))}px`,
    });
    this.#pane.classList.toggle("zoomed", this.#zoom > 0);
    this.#pane.classList.toggle("pans", this.#pans);
    this.#pane.tabIndex = this.#pans ? 0 : -1;
  }
}
