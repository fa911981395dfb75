// A ZIP of files that are compressed already. The page has the results, so nothing is made twice.

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
  return value;
});

/** @param {Uint8Array} data */
function crc32(data) {
  let crc = ~0;
  for (let index = 0; index < data.length; index++) crc = (crc >>> 8) ^ CRC_TABLE[(crc ^ data[index]) & 0xff];
  return ~crc >>> 0;
}

/** Little-endian. @type {(value: number, size: number) => number[]} */
const field = (value, size) => Array.from({ length: size }, (_, index) => (value >>> (8 * index)) & 0xff);

const VERSION = field(20, 2);
const UTF8_NAMES = field(0x800, 2);
const STORED = field(0, 2);
const NEW_YEAR_1980 = field(0x210000, 4);

/** @param {{name: string, blob: Blob}[]} files */
export async function zip(files) {
  /** @type {BlobPart[]} */
  const pieces = [];
  /** @type {number[]} */
  const directory = [];
  let offset = 0;
  for (const { name, blob } of files) {
    const path = new TextEncoder().encode(name);
    const crc = crc32(new Uint8Array(await blob.arrayBuffer()));
    const size = field(blob.size, 4);
    const shared = [
      VERSION,
      UTF8_NAMES,
      STORED,
      NEW_YEAR_1980,
      field(crc, 4),
      size,
      size,
      field(path.length, 2),
      field(0, 2),
    ].flat();
    const header = Uint8Array.of(...field(0x04034b50, 4), ...shared, ...path);
    directory.push(...field(0x02014b50, 4), ...VERSION, ...shared, ...field(0, 10), ...field(offset, 4), ...path);
    pieces.push(header, blob);
    offset += header.length + blob.size;
  }
  if (files.length >= 0xffff || offset >= 0xffffffff)
    throw new Error("that is too much for one ZIP; use imgcl convert");
  const count = field(files.length, 2);
  const end = [
    field(0x06054b50, 4),
    field(0, 4),
    count,
    count,
    field(directory.length, 4),
    field(offset, 4),
    field(0, 2),
  ].flat();
  return new Blob([...pieces, Uint8Array.from(directory), Uint8Array.from(end)], { type: "application/zip" });
}
