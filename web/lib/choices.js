// A row of buttons of which one is chosen: tabs, or a segmented switch.
import { onArrows } from "./gestures.js";

/**
 * Gives a function that chooses by value, or the first button if there is no such value.
 * @param {HTMLElement} row
 * @param {(value: string) => void} chosen
 */
export function choices(row, chosen) {
  const buttons = [...row.querySelectorAll("button")];
  const state = row.getAttribute("role") === "tablist" ? "aria-selected" : "aria-pressed";
  let current = buttons[0];

  /** @param {string} [value] */
  function choose(value) {
    current = buttons.find((button) => button.value === value) ?? buttons[0];
    for (const button of buttons) {
      button.setAttribute(state, String(button === current));
      button.tabIndex = button === current ? 0 : -1;
    }
    chosen(current.value);
  }

  for (const button of buttons) button.addEventListener("click", () => choose(button.value));
  onArrows(row, ({ x, y }) => {
    choose(buttons.at((buttons.indexOf(current) + x + y) % buttons.length)?.value);
    current.focus();
  });
  return choose;
}
