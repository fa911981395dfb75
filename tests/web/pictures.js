// Pictures of 300 x 200 stored pixels: red on the left, and blue on the right.
import { execFileSync } from "node:child_process";

import { imgcl } from "./server.js";

const [WIDTH, HEIGHT] = [300, 200];

function makeBmp() {
  const file = Buffer.alloc(54 + 3 * WIDTH * HEIGHT);
  file.write("BM");
  const fields = { 2: file.length, 10: 54, 14: 40, 18: WIDTH, 22: HEIGHT, 26: 1 | (24 << 16) };
  for (const [offset, value] of Object.entries(fields)) file.writeUInt32LE(value, Number(offset));
  for (let pixel = 0; pixel < WIDTH * HEIGHT; pixel++) file[54 + 3 * pixel + (pixel % WIDTH < WIDTH / 2 ? 2 : 0)] = 255;
  return file;
}

export const bmp = makeBmp();

export const jpeg = execFileSync(imgcl, ["convert", "-", "-o", "-", "--format", "jpeg"], { input: bmp });

/** With an EXIF orientation of 6, so it is shown 200 x 300, red on top. */
export const turnedJpeg = Buffer.concat([
  jpeg.subarray(0, 2),
  Buffer.from(
    "ffe10022" + "457869660000" + "4d4d002a00000008" + "0001" + "011200030000000100060000" + "00000000",
    "hex",
  ),
  jpeg.subarray(2),
]);
