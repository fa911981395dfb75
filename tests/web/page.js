// The web page in Chromium, against a real server. The tests share one page, and run in order.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";

import { colorAt, deliver, drag, launch, openPage, settled, sizeOf } from "./browser.js";
import { bmp, jpeg, turnedJpeg } from "./pictures.js";
import { imgcl, serve } from "./server.js";

const TOKEN = "open sesame";
const HOSTILE = `-<img src=x onerror=alert(1)>'"$(touch owned);,\\\u001b é.jpg`;

const [server, browser] = await Promise.all([serve("--token", TOKEN), launch()]);
const { page, faults } = await openPage(browser, { viewport: { width: 1100, height: 720 } });
const scratch = mkdtempSync(join(tmpdir(), "imgcl-web-"));
const [before, result] = [page.locator("#before img"), page.locator("#after img")];
page.setDefaultTimeout(120_000); // a first use compiles kernels

after(async () => {
  await Promise.all([browser.close(), server.stop()]);
  rmSync(scratch, { recursive: true });
});

/** Chromium logs each refused request, so a test says which statuses it provokes. */
const scenario = (name, refusals, body) =>
  test(name, async (context) => {
    faults.length = 0;
    await body(context);
    const expected = (fault) => refusals.some((status) => fault.includes(`responded with a status of ${status}`));
    assert.deepEqual(
      faults.filter((fault) => !expected(fault)),
      [],
    );
  });

const tab = (name) => page.getByRole("tab", { name, exact: true }).click();
const press = (name) => page.getByRole("button", { name, exact: true }).click();
const text = (id) => page.locator(`#${id}`).textContent();
const value = (option) => page.inputValue(`#option-${option}`);

/** Sets only these options, and waits for the result. */
async function choose(options) {
  await page.locator("#reset").dispatchEvent("click");
  await page.locator("#controls").evaluate((controls, pairs) => {
    for (const [name, typed] of pairs) {
      const input = Object.assign(controls.querySelector(`#option-${name}`), { value: typed, checked: true });
      input.dispatchEvent(new Event(input.type === "text" ? "input" : "change"));
    }
  }, Object.entries(options));
  await settled(page);
}

const pick = (name, buffer, picker = "#picker") =>
  page.setInputFiles(picker, { name, buffer, mimeType: "application/octet-stream" });

async function download(label) {
  const [file] = await Promise.all([page.waitForEvent("download"), press(label)]);
  return readFileSync(await file.path());
}

async function copy(language) {
  await tab(language);
  await page.click("#copy");
  await page.locator("#copy").getByText("Copied").waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

/** Runs a command line among `inputs`, and gives the files that it made. */
function run(line, inputs) {
  const cwd = join(scratch, String(readdirSync(scratch).length));
  mkdirSync(cwd);
  for (const [name, bytes] of Object.entries(inputs)) writeFileSync(join(cwd, name), bytes);
  const env = {
    ...process.env,
    IMGCL_TOKEN: TOKEN,
    LC_ALL: "C.UTF-8",
    PATH: `${dirname(imgcl)}:${process.env.PATH}`,
    no_proxy: "*",
  };
  execFileSync("bash", ["-c", line], { cwd, env });
  const made = readdirSync(cwd).filter((name) => !(name in inputs));
  return Object.fromEntries(made.map((name) => [name, readFileSync(join(cwd, name))]));
}

scenario("it asks for the token until it is right, then shows its sample", [401], async () => {
  await page.goto(server.url);
  await press("Not now");
  await settled(page);
  assert.match(await text("try-error"), /token/);
  await press("Token");
  await page.fill("#token", "wrong");
  await page.keyboard.press("Enter");
  await page.getByText("The server refused that token.").waitFor();
  await page.fill("#token", TOKEN);
  await page.keyboard.press("Enter");
  await result.waitFor();
  assert.deepEqual(await sizeOf(result), [1280, 683]);
  assert.match(await text("stage-legend"), /decode.*kernels.*encode/);
  assert.notEqual(await text("result-devices"), "the server");
  assert.doesNotMatch((await text("snippet")) + page.url(), /sesame/);
});

scenario("an upload follows its options, which the URL keeps", [], async () => {
  await pick("photo.jpg", jpeg);
  assert.equal(await value("saturation"), "");
  await page.fill("#option-width", "150");
  await page.selectOption("#option-format", "png");
  await page.locator("#option-saturation").pressSequentially("1.5");
  await settled(page);
  assert.deepEqual(await sizeOf(result), [150, 100]);
  assert.equal(await text("result-size"), "150 × 100");
  await page.waitForURL(`${server.url}?width=150&saturation=1.5&format=png`);

  await page.goto(`${page.url()}&grayscale&utm_source=x`);
  await settled(page);
  assert.deepEqual(await sizeOf(result), [150, 80]);
  assert.ok(await page.isChecked("#option-grayscale"));
});

scenario("every snippet gives the bytes shown, whatever the file is called", [], async () => {
  await pick(HOSTILE, jpeg);
  await choose({ rotate: "-90", width: "120", invert: "true", tint: "#ff880080", format: "auto" });
  assert.equal(await text("source-name"), HOSTILE);
  assert.equal(await page.locator('img[src="x"]').count(), 0);
  const shown = await download("Download");
  const inputs = { [HOSTILE]: jpeg };
  assert.deepEqual(Object.values(run(await copy("curl"), inputs)), [shown]);
  assert.deepEqual(Object.values(run(await copy("imgcl convert"), inputs)), [shown]);

  const AsyncFunction = (async () => {}).constructor;
  const fetched = await AsyncFunction("file", "token", `${await copy("fetch")} return image;`)(jpeg, TOKEN);
  assert.deepEqual(Buffer.from(await fetched.arrayBuffer()), shown);
  const query = new URLSearchParams({ recipe: await copy("recipe") });
  const headers = { Authorization: `Bearer ${TOKEN}`, Accept: "image/avif,image/webp" };
  const cooked = await fetch(`${server.url}v1/transform?${query}`, { method: "POST", body: jpeg, headers });
  assert.deepEqual(Buffer.from(await cooked.arrayBuffer()), shown);
  assert.match(
    await copy("<picture>"),
    /^<picture>\n {2}<img src="[\w%.-]+" width="120" height="180" alt="">\n<\/picture>$/,
  );

  await choose({ "overlay-scale": "0.3" });
  await pick('mark";1.bmp', bmp, "#overlay-picker");
  await settled(page);
  assert.deepEqual(Object.values(run(await copy("curl"), { ...inputs, 'mark";1.bmp': bmp })), [
    await download("Download"),
  ]);
});

scenario("an error appears beside its control, until it is mended", [400, 415], async () => {
  await choose({ blur: "<b>much</b>" });
  assert.ok(await page.isVisible("#error-blur"));
  assert.match(await text("error-blur"), /blur cannot be "<b>much<\/b>"/);
  assert.ok(await page.isDisabled("#download"));
  await choose({ lossless: "true" });
  assert.match(await text("error-lossless"), /jpeg cannot be lossless/);
  assert.equal(await page.locator("#controls .error:visible").count(), 1);
  await press("Reset lossless");
  await settled(page);
  assert.equal(await page.locator("[role=alert]:visible").count(), 0);

  await deliver(page, "paste", [{ name: "notes.txt", buffer: Buffer.from("no picture") }]);
  await settled(page);
  assert.ok(await page.isVisible("#try-error"));
});

scenario("a turned photo is upright, and is cropped as it is seen", [], async () => {
  await deliver(page, "drop", [{ name: "turned.jpg", buffer: turnedJpeg }]);
  await settled(page);
  for (const image of [before, result]) {
    assert.deepEqual(await sizeOf(image), [200, 300]);
    assert.equal(await colorAt(image, 0.9, 0.1), "red");
  }

  await press("Crop");
  await settled(page);
  await drag(page.locator("#framing"), [0.2, 0.6], [0.7, 0.9]);
  assert.equal(await value("crop"), "40,180,100,90");
  await settled(page);
  assert.equal(await colorAt(page.locator("#inset img"), 0.5, 0.1), "blue");
  await page.locator("#crop").press("ArrowLeft");
  await page.keyboard.press("Shift+ArrowUp");
  assert.equal(await value("crop"), "36,180,100,84");

  await press("Focus");
  await choose({ width: "100", height: "50" });
  await drag(page.locator("#framing"), [0.5, 0.5], [0.5, 0.2]);
  await page.locator("#focus").press("ArrowUp");
  assert.deepEqual([await value("fit"), await value("gravity")], ["cover", "0.5,0.18"]);
  await press("Compare");
  await settled(page);
  assert.deepEqual([await colorAt(before, 0.5, 0.9), await colorAt(result, 0.5, 0.9)], ["red", "red"]);
});

scenario("it shows TIFF, which the browser cannot read, going in and coming out", [], async (context) => {
  if (!(await page.locator("#option-format [value=tiff]").count())) return context.skip("this build has no TIFF");
  await pick("photo.bmp", bmp);
  await choose({ format: "tiff" });
  await pick("scan.tif", await download("Download"));
  await choose({ width: "60", format: "tiff" });
  assert.match(await text("result-format"), /^TIFF, from 300 × 200/);
  for (const image of [before, result])
    assert.deepEqual([await sizeOf(image), await colorAt(image, 0.9, 0.5)], [[60, 40], "blue"]);
});

scenario("a slow reply does not replace a newer one", [], async () => {
  await pick("photo.jpg", jpeg);
  await choose({});
  const held = new Promise((resolve) => page.route(/width=90$/, resolve));
  const ended = new Promise((resolve) => {
    for (const event of ["requestfailed", "requestfinished"])
      page.on(event, (request) => request.url().endsWith("width=90") && resolve());
  });
  await page.fill("#option-width", "90");
  const route = await held;
  await page.fill("#option-width", "30");
  await settled(page);
  await route.continue();
  await ended;
  await page.waitForTimeout(400); // time for a wrong picture to appear
  await page.unrouteAll();
  assert.deepEqual([await sizeOf(result), await text("result-size")], [[30, 20], "30 × 20"]);
});

scenario("the keyboard works the divider, the zoom and the tabs", [], async () => {
  await choose({});
  await page.getByRole("button", { name: "Fit", exact: true }).first().focus();
  await page.keyboard.press("ArrowLeft");
  assert.equal((await result.boundingBox()).width, 4 * 300);
  const { x } = await result.boundingBox();
  for (const key of ["Tab", "ArrowRight", "Tab", "ArrowRight"]) await page.keyboard.press(key);
  assert.ok((await result.boundingBox()).x < x);
  assert.equal(await page.getAttribute("#divider", "aria-valuenow"), "55");
  await page.getByRole("tab", { name: "Try" }).press("ArrowRight");
  assert.ok(await page.isVisible("#many"));
});

scenario("many files give a ZIP of every output, as the command does", [415], async () => {
  const files = [
    ["a.jpg", jpeg],
    ["<i>.txt", Buffer.from("no picture")],
    ["A.bmp", bmp],
  ];
  for (const label of ["320", "640", "1280", "160", "PNG"]) await press(label);
  if (await page.isVisible('#formats :text("WebP")')) await press("WebP");
  await page.getByLabel("Add a width").fill("80");
  await page.keyboard.press("Enter");
  await deliver(
    page,
    "drop",
    files.map(([name, buffer]) => ({ name, buffer })),
  );
  await settled(page);
  assert.match(await text("many-status"), /^8 files from 2 of 3 pictures/);
  assert.match(await text("many-errors"), /^<i>\.txt/);
  assert.deepEqual(await Promise.all((await page.locator("#sheet img").all()).map(sizeOf)), [
    [80, 53],
    [80, 53],
    [160, 107],
    [160, 107],
  ]);

  const unpacked = run("cmake -E tar xf all.zip", { "all.zip": await download("Download ZIP") });
  const converted = run(await copy("imgcl convert"), { "a.jpg": jpeg });
  const names = ["160.jpg", "160.png", "80.jpg", "80.png"];
  assert.deepEqual(
    Object.keys(unpacked).sort(),
    ["A (2)", "a"].flatMap((stem) => names.map((name) => `${stem}-${name}`)),
  );
  for (const name of names) assert.deepEqual(unpacked[`a-${name}`], converted[`a-${name}`]);
  assert.match(await copy("<picture>"), /<source type="image\/png" srcset="a-80.png 80w, a-160.png 160w"/);
});

scenario("the charts follow the server's work", [], async () => {
  await tab("Devices");
  await page.click("#load");
  for (const title of ["Throughput", "Latency"])
    await page.locator(`#charts .chart:has(h3:text("${title}")) .figure`).getByText(/[1-9]/).waitFor();
  await press("Stop");
  assert.match(await text("charts"), /of [\d.]+ [MGT]B/);
  const { devices } = await (
    await fetch(`${server.url}v1/devices`, { headers: { Authorization: `Bearer ${TOKEN}` } })
  ).json();
  assert.equal(await page.locator(".device").count(), devices.length);
  assert.ok((await text("device-cards")).includes(devices[0].name));
});

scenario("the reference has every route, and no tab overflows a phone", [415], async () => {
  const { paths } = await (await fetch(`${server.url}openapi.json`)).json();
  assert.deepEqual([...new Set(await page.locator(".reference .path").allTextContents())], Object.keys(paths));
  await page.setViewportSize({ width: 360, height: 700 });
  for (const name of ["Devices", "API", "Try", "Many outputs"]) {
    await tab(name);
    assert.equal(await page.locator("html").evaluate((root) => root.scrollWidth - root.clientWidth), 0, name);
  }
});

test("the policy stops markup from being written", async () => {
  await assert.rejects(
    page.locator("body").evaluate((body) => (body.innerHTML = "<b>")),
    /TrustedHTML/,
  );
});
