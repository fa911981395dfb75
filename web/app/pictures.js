// The user's files: picking, dropping and pasting them, and the strip that chooses among them.
import { loadImage, save } from "../lib/blobs.js";
import { button, byId } from "../lib/dom.js";
import { transform } from "./client.js";

const THUMBNAIL = new Map(Object.entries({ frame: "0", width: "112", height: "112", fit: "cover", format: "png" }));

/** @param {(files: FileList | null | undefined) => void} open */
function listenForFiles(open) {
  const picker = byId("picker", HTMLInputElement);
  byId("pick").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    open(picker.files);
    picker.value = "";
  });
  document.addEventListener("paste", (event) => open(event.clipboardData?.files));

  const veil = byId("drop");
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    veil.hidden = false;
  });
  veil.addEventListener("dragleave", () => (veil.hidden = true));
  document.addEventListener("drop", (event) => {
    veil.hidden = true;
    if (event.dataTransfer?.files.length) event.preventDefault();
    open(event.dataTransfer?.files);
  });
}

/**
 * The server draws them, since it reads formats that browsers do not. One that it refuses keeps its
 * question mark, and choosing it shows why.
 * @param {File[]} files
 * @param {HTMLElement[]} tiles
 */
async function drawThumbnails(files, tiles) {
  for (const [index, tile] of tiles.entries()) {
    if (!tile.isConnected) return;
    try {
      const { outputs } = await transform({ file: files[index], options: THUMBNAIL });
      tile.replaceChildren(await loadImage(outputs[0].blob));
    } catch {
      tile.textContent = "?";
    }
  }
}

/** @param {import("./store.js").Store} store */
export function startPictures(store) {
  const strip = byId("pictures");
  const sample = store.file;
  /** @type {File[]} */
  let shown = [];

  listenForFiles((list) => {
    if (list?.length) store.update({ files: [...list], file: list[0] });
  });
  byId("source-save").addEventListener("click", () => save(sample, sample.name));

  store.watch(() => {
    if (shown !== store.files) {
      shown = store.files;
      const tiles = shown.map((file) =>
        button({ class: "tile", title: file.name, "aria-label": file.name }, "", () => store.update({ file })),
      );
      strip.replaceChildren(...tiles);
      drawThumbnails(shown, tiles);
    }
    shown.forEach((file, index) => strip.children[index].setAttribute("aria-pressed", String(file === store.file)));
    byId("source-name").textContent = store.file.name;
    byId("source-save").hidden = store.file !== sample;
  });
}
