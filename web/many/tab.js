// The second tab: every picture in every size and format of the set.
import { transform } from "../app/client.js";
import { blameControl } from "../app/controls.js";
import { stemOf } from "../app/job.js";
import { save } from "../lib/blobs.js";
import { choices } from "../lib/choices.js";
import { byId, html } from "../lib/dom.js";
import { latest } from "../lib/latest.js";
import { bytes, counted, duration, sum } from "../lib/numbers.js";
import { jobOfSet, startSet } from "./set.js";
import { showSheet } from "./sheet.js";
import { zip } from "./zip.js";

/** @typedef {import("../code/snippets.js").NamedOutput} NamedOutput */

const AT_ONCE = 3;

/** Distinct, even on a disk that ignores case. @param {File[]} files */
function stemsOf(files) {
  const taken = new Set();
  return new Map(
    files.map((file) => {
      let stem = stemOf(file);
      for (let copy = 2; taken.has(stem.toLowerCase()); copy++) stem = `${stemOf(file)} (${copy})`;
      taken.add(stem.toLowerCase());
      return [file, stem];
    }),
  );
}

/** @type {(error: Error, file?: File) => void} */
function report(error, file) {
  const list = byId("many-errors");
  list.append(html("li", {}, file && html("bdi", {}, file.name), error.message));
  list.hidden = false;
}

/** @type {(done: number, total: number, text: string) => void} */
function showProgress(done, total, text) {
  Object.assign(byId("progress"), { max: total, value: done, hidden: done === total });
  byId("many-status").textContent = text;
}

/**
 * Makes the set of every file, the chosen one first. A file that fails is reported, and the rest go on.
 * @param {import("../app/store.js").Store} store
 * @param {AbortSignal} signal
 * @param {(outputs: NamedOutput[]) => Promise<void>} showChosen
 */
async function makeAll(store, signal, showChosen) {
  const { job, labels } = jobOfSet(store);
  const stems = stemsOf(store.files);
  const queue = [job.file, ...store.files.filter((file) => file !== job.file)];
  /** @type {Map<File, NamedOutput[]>} */
  const made = new Map();

  async function work() {
    for (let file; (file = queue.shift());) {
      showProgress(made.size, stems.size, `${made.size} of ${counted(stems.size, "picture")}`);
      const result = await transform({ ...job, file }, signal).catch((/** @type {Error} */ error) => error);
      signal.throwIfAborted();
      const failed = result instanceof Error;
      const stem = stems.get(file);
      const outputs = failed
        ? []
        : result.outputs.map((output, index) => ({ ...output, name: `${stem}-${labels[index]}.${output.extension}` }));
      made.set(file, outputs);
      const blamed = file === job.file && blameControl(failed ? result : undefined);
      if (failed && !blamed) report(result, file);
      if (file === job.file) await showChosen(outputs);
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return [...stems.keys()].map((file) => made.get(file) ?? []).filter((outputs) => outputs.length);
}

/** @type {(store: import("../app/store.js").Store, showCode: import("../code/panel.js").ShowCode) => void} */
export function startMany(store, showCode) {
  const download = byId("zip", HTMLButtonElement);
  /** @type {NamedOutput[]} */
  let chosen = [];
  /** @type {NamedOutput[]} */
  let all = [];

  /** @param {AbortSignal} signal */
  async function render(signal) {
    if (store.tab !== "many") return;
    const [start, formats, total] = [performance.now(), store.formats.length, store.files.length];
    Object.assign(byId("many-errors"), { textContent: "", hidden: true });
    if (!formats || !store.widths.length) {
      showProgress(1, 1, "Choose at least one width and one format.");
      return showSheet([], 1, signal);
    }
    const sets = await makeAll(store, signal, (outputs) => {
      showCode(jobOfSet(store).job, (chosen = outputs));
      return showSheet(outputs, formats, signal);
    });
    all = sets.flat();
    const from = sets.length === total ? counted(total, "picture") : `${sets.length} of ${counted(total, "picture")}`;
    const weight = bytes(sum(all.map((output) => output.blob.size)));
    showProgress(
      1,
      1,
      `${counted(all.length, "file")} from ${from} · ${weight} · ${duration(performance.now() - start)}`,
    );
    download.disabled = !all.length;
  }

  const refresh = latest(render, report, byId("many"));
  startSet(store);
  choices(byId("sheet-zooms"), (zoom) => (byId("sheet").dataset.zoom = zoom))();
  download.addEventListener("click", () => zip(all).then((blob) => save(blob, "images.zip"), report));
  store.watch(() => {
    if (store.tab === "many") showCode(jobOfSet(store).job, chosen);
    download.disabled = true;
    refresh();
  });
}
