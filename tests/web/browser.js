// The Chromium that is on PATH, or that CHROMIUM names.
import { execFileSync } from "node:child_process";

import { chromium } from "playwright-core";

export function launch() {
  const found = () => execFileSync("sh", ["-c", "command -v chromium || command -v chromium-browser"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath: process.env.CHROMIUM || found(), args: ["--disable-gpu", "--disable-quic"] });
}

/** Waits until the tab in sight shows the result of the last change. */
export const settled = (page) => page.locator(':is(#stage, #many)[aria-busy="false"]:visible').waitFor();
