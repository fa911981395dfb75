// A few sets of options to start from.
import { button, byId } from "../lib/dom.js";

export const OPENING = { width: "1280", contrast: "1.1", saturation: "1.6" };

/** @type {Record<string, Record<string, string>>} */
const EXAMPLES = {
  Vivid: OPENING,
  Avatar: { width: "480", height: "480", fit: "cover", gravity: "smart", radius: "240", format: "png" },
  Banner: { width: "1500", height: "500", fit: "cover", gravity: "smart", sharpen: "0.6" },
  Noir: { width: "1280", contrast: "1.3", grayscale: "true" },
  "20 KB": { width: "1280", "max-bytes": "20K" },
};

/** @param {import("./store.js").Store} store */
export function startExamples(store) {
  // The opening's colours suit the sample. Someone who chose nothing gets their own picture only resized.
  const { file: sample, options: opening } = store;
  if (store.opensPlain)
    store.watch(() => store.file !== sample && store.options === opening && store.replace({ width: OPENING.width }));

  for (const [name, values] of Object.entries(EXAMPLES)) {
    const chip = button({ class: "chip" }, name, () => store.replace(values));
    const pairs = Object.entries(values);
    byId("examples").append(chip);
    store.watch(() => {
      const same =
        pairs.length === store.options.size && pairs.every(([key, value]) => store.options.get(key) === value);
      chip.setAttribute("aria-pressed", String(same));
    });
  }
}
