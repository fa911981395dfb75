// Dragging, and the arrow keys that do the same.

/** @typedef {{x: number, y: number}} Point */

/**
 * `begin` gives the function that follows the pointer. Points are fractions of the element.
 * @param {HTMLElement} element
 * @param {(start: Point, target: HTMLElement) => (now: Point) => void} begin
 */
export function onDrag(element, begin) {
  element.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    const box = element.getBoundingClientRect();
    /** @param {PointerEvent} event */
    const place = (event) => ({ x: (event.clientX - box.x) / box.width, y: (event.clientY - box.y) / box.height });
    const follow = begin(place(down), /** @type {HTMLElement} */ (down.target));
    const drag = new AbortController();
    element.setPointerCapture(down.pointerId);
    element.addEventListener("pointermove", (event) => follow(place(event)), { signal: drag.signal });
    element.addEventListener("lostpointercapture", () => drag.abort(), { once: true });
  });
}

/** @type {Record<string, Point | undefined>} */
const ARROWS = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

/** @type {(element: HTMLElement, move: (step: Point, shift: boolean) => void) => void} */
export function onArrows(element, move) {
  element.addEventListener("keydown", (event) => {
    const step = ARROWS[event.key];
    if (!step || event.altKey || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    event.stopPropagation();
    move(step, event.shiftKey);
  });
}
