// Showing and saving files that exist only in this page.
import { html } from "./dom.js";

/**
 * An image that is ready to paint.
 * @type {(blob: Blob, alt?: string) => Promise<HTMLImageElement>}
 */
export async function loadImage(blob, alt = "") {
  const image = html("img", { alt, draggable: "false", src: URL.createObjectURL(blob) });
  try {
    await new Promise((resolve, reject) => {
      image.onload = resolve;
      image.onerror = () => reject(new Error(`this browser cannot show this ${blob.type}`));
    });
    return image;
  } finally {
    URL.revokeObjectURL(image.src);
  }
}

/** @type {(blob: Blob, name: string) => void} */
export function save(blob, name) {
  const link = html("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
