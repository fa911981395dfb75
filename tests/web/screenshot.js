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
// Once more, now that the browser has stopped competing for the processor.
await page.getByRole("button", { name: "Vivid" }).click();
await settled(page);
const target = fileURLToPath(new URL("../../docs/web.webp", import.meta.url));
execFileSync(imgcl, ["convert", "-", "-o", target, "--quality", "82"], { input: await page.screenshot() });
await Promise.all([browser.close(), server.stop()]);
