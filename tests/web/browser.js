// Chromium, and a page in it that records whatever goes wrong.
import { chromium } from "playwright-core";

/** The tests' second argument is its path. */
export const launch = () =>
  chromium.launch({ executablePath: process.argv[3], args: ["--disable-gpu", "--disable-quic"] });

/** `faults` collects console errors, which include violations of the Content-Security-Policy. */
export async function openPage(browser, settings) {
  const context = await browser.newContext({
    permissions: ["clipboard-read", "clipboard-write"],
    reducedMotion: "reduce",
    ...settings,
  });
  const page = await context.newPage();
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack));
  return { page, faults };
}

/** Waits until the tab in sight shows the result of the last change. */
export const settled = (page) => page.locator(':is(#stage, #many)[aria-busy="false"]:visible').waitFor();

/** Whether a point of an image, in fractions of its sides, is "red" or "blue". */
export const colorAt = (image, x, y) =>
  image.evaluate(
    (element, [across, down]) => {
      const pen = element.ownerDocument.createElement("canvas").getContext("2d");
      pen.drawImage(element, -Math.floor(across * element.naturalWidth), -Math.floor(down * element.naturalHeight));
      const [red, , blue] = pen.getImageData(0, 0, 1, 1).data;
      return red > 200 && blue < 60 ? "red" : blue > 200 && red < 60 ? "blue" : "neither";
    },
    [x, y],
  );

export const sizeOf = (image) => image.evaluate((element) => [element.naturalWidth, element.naturalHeight]);

/** Between two points of an element, in fractions of its sides. */
export async function drag(element, from, to) {
  const { mouse } = element.page();
  const box = await element.boundingBox();
  const place = ([x, y]) => [box.x + x * box.width, box.y + y * box.height];
  await mouse.move(...place(from));
  await mouse.down();
  await mouse.move(...place(to));
  await mouse.up();
}

/** Drops or pastes files, each a name and a buffer. */
export const deliver = (page, how, files) =>
  page.locator("body").evaluate(
    (body, [type, contents]) => {
      const data = new globalThis.DataTransfer();
      for (const [name, bytes] of contents) data.items.add(new File([Uint8Array.from(bytes)], name));
      const Kind = type === "drop" ? globalThis.DragEvent : globalThis.ClipboardEvent;
      body.dispatchEvent(new Kind(type, { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data }));
    },
    [how, files.map(({ name, buffer }) => [name, [...buffer]])],
  );
