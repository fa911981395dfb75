// The inputs for each type of option.
import { button, html } from "../lib/dom.js";
import { isNumeric, isOn } from "./catalog.js";

/**
 * @typedef {import("./catalog.js").Option} Option
 * @typedef {object} Field
 * @property {HTMLElement} input takes the label and the error
 * @property {HTMLElement[]} parts
 * @property {(value: string) => void} show with "" for the default
 * @typedef {(option: Option, set: (value: string) => void) => Field} Maker
 */

/** @type {Record<string, string | undefined>} */
const PLACEHOLDERS = { rectangle: "x, y, width, height", numbers: "numbers, by rows", text: "none" };

/** @type {Maker} */
function text(option, set) {
  const placeholder = option.default ?? PLACEHOLDERS[option.type] ?? "auto";
  const input = html("input", {
    type: "text",
    placeholder,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  input.addEventListener("input", () => set(input.value.trim()));
  return {
    input,
    parts: [input],
    show(value) {
      // Typing "1.5" passes through a default of "1", which must not empty the field.
      const typed = input.value.trim();
      if (typed !== value && (value || typed !== option.default || document.activeElement !== input))
        input.value = value;
    },
  };
}

/**
 * A text field, with an input beside it that is quicker but cannot say everything.
 * @type {(field: Field, helper: HTMLElement, show: (value: string) => void) => Field}
 */
const assisted = (field, helper, show) => ({
  input: field.input,
  parts: [helper, ...field.parts],
  show(value) {
    field.show(value);
    show(value);
  },
});

/** @type {Maker} */
function slider(option, set) {
  const [min, max] = option.slider ?? [0, 1];
  const step = option.type === "odd" ? 2 : option.type === "real" && max - min <= 20 ? 0.05 : 1;
  const range = html("input", { type: "range", min, max, step, "aria-label": `${option.name} slider` });
  range.addEventListener("input", () => set(range.value));
  // The text for people starts with the default, even where that depends on the format.
  return assisted(text(option, set), range, (value) => (range.value = String(parseFloat(value || option.values) || 0)));
}

/** @type {Maker} */
function color(option, set) {
  const well = html("input", { type: "color", "aria-label": `${option.name} picker` });
  well.addEventListener("input", () => set(well.value.slice(1)));
  return assisted(text(option, set), well, (value) => {
    const digits = /^#?([\da-f]{6})/i.exec(value)?.[1];
    well.classList.toggle("unknown", !digits);
    if (digits) well.value = `#${digits}`;
  });
}

/** @type {Maker} */
function toggle(option, set) {
  const input = html("input", { type: "checkbox", role: "switch" });
  input.addEventListener("change", () => set(String(input.checked)));
  return { input, parts: [input], show: (value) => (input.checked = isOn(value || (option.default ?? "false"))) };
}

/** @type {Maker} */
function menu(option, set) {
  const words = option.default ? option.words : ["", ...option.words];
  const other = html("option"); // for what came from the URL or the picture, such as "0.3,0.6"
  const input = html("select", {}, ...words.map((word) => html("option", { value: word }, word || "as the input")));
  input.addEventListener("change", () => set(input.value));
  return {
    input,
    parts: [input],
    show(value) {
      const shown = value || (option.default ?? "");
      other.value = other.textContent = shown;
      if (words.includes(shown)) other.remove();
      else input.append(other);
      input.value = shown;
    },
  };
}

/** @type {Maker} */
export function fieldFor(option, set) {
  if (option.type === "boolean") return toggle(option, set);
  if (option.type === "choice" || option.type === "point") return menu(option, set);
  if (option.type === "color") return color(option, set);
  return isNumeric(option) && option.slider ? slider(option, set) : text(option, set);
}

/**
 * An overlay is the name of one of the server's, or a file to send.
 * @type {(option: Option, store: import("./store.js").Store) => Field}
 */
export function overlayField(option, store) {
  const picker = html("input", { type: "file", id: "overlay-picker", hidden: true });
  picker.addEventListener("change", () => {
    store.update({ overlay: picker.files?.[0] });
    store.set({ overlay: "" });
    picker.value = "";
  });
  const field = text(option, (overlay) => {
    store.overlay = undefined;
    store.set({ overlay });
  });
  const pick = button({ class: "button" }, "File", () => picker.click());
  return assisted({ ...field, parts: [...field.parts, picker] }, pick, () =>
    field.input.setAttribute("placeholder", store.overlay?.name ?? "or a name"),
  );
}
