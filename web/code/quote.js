// Any text, as one word of another language.

/** @param {string} character */
const hex = (character) =>
  [...new TextEncoder().encode(character)].map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("");

/**
 * For a shell. A control character is spelled out, since a terminal would act on it.
 * @param {string} text
 */
export function shellWord(text) {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(text)) return text;
  if (/\p{Cc}/u.test(text)) return `$'${text.replace(/[\p{Cc}'\\!]/gu, hex)}'`;
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** A file's name that no command takes for a flag or for standard input. @param {string} name */
export const pathWord = (name) => (name.startsWith("-") ? `./${name}` : name);

/** For curl's -F, to which commas and semicolons mean something. @param {string} name */
export const formFile = (name) => (/^[\w./-]+$/.test(name) ? name : `"${name.replace(/["\\]/g, "\\$&")}"`);

/** A file's name as a URL that is safe in an attribute, srcset included. @param {string} name */
export const urlWord = (name) => new URLSearchParams({ "": name }).toString().slice(1).replaceAll("+", "%20");
