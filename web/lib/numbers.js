// Numbers for people.

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @type {(values: number[]) => number} */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** With a decimal place only where it matters. @type {(value: number) => string} */
export const rounded = (value) => value.toLocaleString("en", { maximumFractionDigits: value < 100 ? 1 : 0 });

/** In powers of 1024, as the server's settings are. @type {(count: number) => string} */
export function bytes(count) {
  const units = ["B", "KB", "MB", "GB", "TB"];
  const power = clamp(Math.floor(Math.log2(count) / 10), 0, units.length - 1);
  return `${rounded(count / 1024 ** power)} ${units[power]}`;
}

/** @type {(milliseconds: number) => string} */
export const duration = (milliseconds) =>
  milliseconds < 1000 ? `${rounded(milliseconds)} ms` : `${rounded(milliseconds / 1000)} s`;

/** @type {(fraction: number) => string} */
export const percent = (fraction) => `${Math.round(100 * fraction)}%`;

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(size: {width: number, height: number}) => string} */
export const pixels = ({ width, height }) => `${width} × ${height}`;
