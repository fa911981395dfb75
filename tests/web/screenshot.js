// Makes docs/web.webp. The arguments are the paths of imgcl and Chromium.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

import { launch, openPage, settled } from "./browser.js";
import { imgcl, serve } from "./server.js";

const [server, browser] = await Promise.all([serve(), launch()]);
const { page } = await openPage(browser, { viewport: { width: 1360, height: 870 }, deviceScaleFactor: 1.5 });
await page.goto(server.url);
await page.locator("#pictures img").waitFor();
await settled(page);

// The quickest of several, since the browser competes with the server for the processor.
let best = { time: Infinity };
for (let round = 0; round < 12; round++) {
  await page.getByRole("button", { name: "Vivid" }).click();
  await settled(page);
  const shown = await page.locator("#result-time").textContent();
  const time = shown.endsWith("ms") ? parseFloat(shown) : 1000 * parseFloat(shown);
  if (time < best.time) best = { time, picture: await page.screenshot() };
}
const target = fileURLToPath(new URL("../../docs/web.webp", import.meta.url));
execFileSync(imgcl, ["convert", "-", "-o", target, "--quality", "82"], { input: best.picture });
await Promise.all([browser.close(), server.stop()]);
