// One request to /v1/transform, as both the page and its snippets send it.

/**
 * @typedef {object} Job
 * @property {File} file
 * @property {File} [overlay]
 * @property {Map<string, string>} options
 */

/**
 * Commas stay, since lists are easier to read with them.
 * @param {Iterable<[string, string]>} pairs
 */
export const queryOf = (pairs) => new URLSearchParams([...pairs]).toString().replaceAll("%2C", ",");

/** Relative, so that the page works behind a proxy that adds a prefix. @param {Job} job */
export const pathOf = ({ options }) => `v1/transform${options.size ? "?" : ""}${queryOf(options)}`;

/** What format=auto may choose from, if the job has it. @param {Job} job */
export const acceptOf = ({ options }) => (/auto/i.test(options.get("format") ?? "") ? "image/avif,image/webp" : "");

/**
 * The job with only some of its options, and then others. Keeping "trim" keeps "trim-color".
 * @type {(job: Job, kept: string[], added: Record<string, string>) => Job}
 */
export const variantOf = ({ file, options }, kept, added) => ({
  file,
  options: new Map([...[...options].filter(([name]) => kept.includes(name.split("-")[0])), ...Object.entries(added)]),
});

/**
 * A file's name without its extension, and without what a disk or a ZIP would take amiss.
 * @param {File} file
 */
export const stemOf = (file) =>
  file.name.replace(/\.\w{1,5}$/, "").replace(/[\p{Cc}\p{Bidi_Control}/\\:*?"<>|]|^\./gu, "_") || "image";
