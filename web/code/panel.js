// The current request as code, with a button to copy it.
import { currentToken } from "../app/token.js";
import { choices } from "../lib/choices.js";
import { byId, html } from "../lib/dom.js";
import { SNIPPETS } from "./snippets.js";

/** @typedef {(job: import("../app/job.js").Job, outputs: import("./snippets.js").NamedOutput[]) => void} ShowCode */

const TOKENS =
  /('[^']*'|"(?:[^"\\]|\\.)*")|((?<=\s)--?[a-zA-Z][\w-]*|<\/?[a-z]+|\b(?:const|await|if|throw|new)\b|^curl|^imgcl convert)|[^]/g;

/** @param {string} text */
const highlighted = (text) =>
  [...text.matchAll(TOKENS)].map(([all, string, word]) =>
    string || word ? html("span", { class: string ? "string" : "word" }, all) : all,
  );

/** The clipboard's API exists only on https and localhost. @param {HTMLElement} element */
async function copy(element) {
  try {
    await navigator.clipboard.writeText(element.textContent ?? "");
    return true;
  } catch {
    getSelection()?.selectAllChildren(element);
    return document.execCommand("copy");
  }
}

/** @type {(catalog: import("../app/catalog.js").Option[]) => ShowCode} */
export function startCodePanel(catalog) {
  const snippet = byId("snippet");
  const copier = byId("copy");
  let language = "";
  /** @type {import("./snippets.js").Subject | undefined} */
  let subject;

  function draw() {
    const text = subject ? SNIPPETS[language](subject) : "";
    if (text === snippet.textContent) return;
    snippet.replaceChildren(...highlighted(text));
    snippet.normalize();
    copier.textContent = "Copy";
  }

  byId("languages").append(
    ...Object.keys(SNIPPETS).map((value) => html("button", { role: "tab", value, "aria-controls": "snippet" }, value)),
  );
  choices(byId("languages"), (chosen) => {
    language = chosen;
    draw();
  })();
  copier.addEventListener(
    "click",
    async () => (copier.textContent = (await copy(snippet)) ? "Copied" : "Press Ctrl+C"),
  );

  return (job, outputs) => {
    subject = { job, outputs, catalog, base: location.href, guarded: currentToken() !== "" };
    draw();
  };
}
