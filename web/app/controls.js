// The panel of options, built from the server's table, and the errors that belong in it.
import { button, byId, html, say } from "../lib/dom.js";
import { groupsOf } from "./catalog.js";
import { Problem } from "./client.js";
import { fieldFor, overlayField } from "./fields.js";

/** @typedef {import("./store.js").Store} Store */
/** @typedef {import("./catalog.js").Option} Option */

/** @type {(name: string, store: Store) => boolean} */
const isSet = (name, store) => store.options.has(name) || (name === "overlay" && store.overlay !== undefined);

/** @type {(option: Option, store: Store) => HTMLElement} */
function makeRow(option, store) {
  const { name } = option;
  const field =
    name === "overlay" ? overlayField(option, store) : fieldFor(option, (value) => store.set({ [name]: value }));
  field.input.id = `option-${name}`;
  field.input.setAttribute("aria-describedby", `error-${name} help-${name}`);
  const reset = button({ class: "reset", "aria-label": `Reset ${name}` }, "×", () => {
    if (name === "overlay") store.overlay = undefined;
    store.set({ [name]: "" });
    field.input.focus();
  });
  const row = html(
    "div",
    { class: "control", id: `control-${name}` },
    html("label", { for: field.input.id }, name),
    html("div", { class: "field" }, ...field.parts),
    reset,
    html("p", { id: `help-${name}`, hidden: true }, `${option.help}. Takes ${option.values}.`),
    html("p", { id: `error-${name}`, class: "error", role: "alert", hidden: true }),
  );

  const explain = () => byId("hint").replaceChildren(html("strong", {}, option.help), option.values);
  row.addEventListener("pointermove", explain);
  row.addEventListener("focusin", explain);
  store.watch(() => {
    field.show(store.options.get(name) ?? "");
    row.classList.toggle("changed", isSet(name, store));
  });
  return row;
}

/** @type {(name: string, members: Option[], store: Store) => HTMLElement} */
function makeGroup(name, members, store) {
  const count = html("span", { class: "count" });
  store.watch(() => say(count, String(members.filter((option) => isSet(option.name, store)).length || "")));
  return html("details", {}, html("summary", {}, name, count), ...members.map((option) => makeRow(option, store)));
}

/** @param {Store} store */
export function startControls(store) {
  const common = store.catalog.filter((option) => option.common);
  const groups = groupsOf(store.catalog.filter((option) => !option.common));
  byId("controls").append(
    html("div", { class: "common" }, ...common.map((option) => makeRow(option, store))),
    ...groups.map(({ name, members }) => makeGroup(name, members, store)),
  );
  byId("reset").addEventListener("click", () => store.update({ options: new Map(), overlay: undefined }));
}

/**
 * Puts an error under the control that caused it, and takes away any other. Returns false if it
 * belongs to no control in sight.
 * @param {Error} [error]
 */
export function blameControl(error) {
  const name = error instanceof Problem ? error.option : undefined;
  let placed = false;
  for (const row of byId("controls").querySelectorAll(".control")) {
    const own = row.id.replace("control-", "");
    const guilty = own === name && getComputedStyle(row).display !== "none";
    say(byId(`error-${own}`), guilty ? error?.message : "");
    byId(`option-${own}`).setAttribute("aria-invalid", String(guilty));
    if (!guilty) continue;
    placed = true;
    row.closest("details")?.setAttribute("open", "");
    row.scrollIntoView({ block: "nearest" });
  }
  return placed;
}
