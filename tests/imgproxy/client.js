// The dialect over HTTP, with URLs from imgproxy's own client. The argument is imgcl's path.
import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { generateImageInfoUrl, generateImageUrl } from "@imgproxy/imgproxy-node";

import { bmp, jpeg, turnedJpeg } from "../web/pictures.js";
import { serveWith } from "../web/server.js";

const KEYS = { key: "6e6577", salt: "73616c74" };
const OLD_KEYS = { key: "6f6c64", salt: "706570706572" };
const DATE = "Sun, 06 Nov 1994 08:49:37 GMT";

// White, with a red block of 40 x 20 whose corner is at 20,150.
function framedBmp() {
  const file = Buffer.from(bmp).fill(255, 54);
  for (let row = 30; row < 50; row++) {
    for (let x = 20; x < 60; x++) file.writeUInt16LE(0, 54 + 3 * (row * 300 + x));
  }
  return file;
}

const root = mkdtempSync(join(tmpdir(), "imgcl-imgproxy-"));
const files = { "a.jpg": jpeg, "ä b%.jpg": jpeg, "turned.jpg": turnedJpeg, "framed.bmp": framedBmp() };
for (const [name, bytes] of Object.entries(files)) writeFileSync(join(root, name), bytes);

const asked = [];
const origin = createServer((request, reply) => {
  asked.push(request);
  const [, name] = /^\/([^?]*)/.exec(request.url);
  if (/^\d+$/.test(name)) reply.writeHead(Number(name), { Location: request.url }).end();
  else if (name === "page") reply.writeHead(200, { "Content-Type": "text/html" }).end("<p>hello");
  else if (name === "broken") reply.end(jpeg.subarray(0, jpeg.length - 300));
  else if (name === "large") reply.end(Buffer.concat([jpeg, Buffer.alloc(300000)]));
  else if (name === "short") reply.writeHead(200, { "Content-Length": 9999 }).write(jpeg, () => reply.destroy());
  else if (request.headers["if-none-match"] === '"v1"') reply.writeHead(304, { ETag: '"v1"' }).end();
  else if (name !== "silent") reply.writeHead(200, { ETag: '"v1"', "Last-Modified": DATE, "Cache-Control": "max-age=77" }).end(jpeg);
}).listen(0, "127.0.0.1");
await once(origin, "listening");
const ORIGIN = `http://127.0.0.1:${origin.address().port}`;

const prefixed = (variables) => Object.fromEntries(Object.entries(variables).map(([name, value]) => [`IMGPROXY_${name}`, value]));
const start = (variables, ...flags) => serveWith(prefixed({ LOCAL_FILESYSTEM_ROOT: root, ...variables }), "--api", "imgproxy", ...flags);

const signed = await start(
  {
    KEY: `${KEYS.key},${OLD_KEYS.key}`,
    SALT: `${KEYS.salt},${OLD_KEYS.salt}`,
    ALLOW_LOOPBACK_SOURCE_ADDRESSES: "true",
    ALLOWED_SOURCES: `local://,s3://,${ORIGIN}/`,
    ALLOW_SECURITY_OPTIONS: "true",
    DOWNLOAD_TIMEOUT: "1",
    TIMEOUT: "120",
    MAX_SRC_FILE_SIZE: "250000",
    PRESETS: "thumb=rs:fill:30:30",
    WATERMARK_PATH: join(root, "a.jpg"),
    USE_S3: "true",
    S3_ENDPOINT: ORIGIN,
    S3_DENIED_BUCKETS: "secrets",
    AUTO_JXL: "true",
    NEW_RELIC_KEY: "hunter2",
  },
  "--result-cache",
  "1M",
);
const guarded = await start({
  SECRET: "sesame",
  PATH_PREFIX: "/img",
  HEALTH_CHECK_PATH: "/ping",
  TIMEOUT: "120",
  FALLBACK_IMAGE_DATA: turnedJpeg.toString("base64"),
  FALLBACK_IMAGE_HTTP_CODE: "0",
  FALLBACK_IMAGE_TTL: "5",
  ETAG_BUSTER: "two",
  ENABLE_CLIENT_HINTS: "true",
  ENABLE_DEBUG_HEADERS: "true",
  CACHE_CONTROL_PASSTHROUGH: "true",
  ALLOW_ORIGIN: "*",
  USE_S3: "true",
  S3_ENDPOINT: ORIGIN,
});

const urlOf = (url, options, keys = KEYS) => generateImageUrl({ endpoint: signed.url, url, options, ...keys });
const get = (url, options, headers) => fetch(urlOf(url, options), { headers });
const getGuarded = (url, options, headers) =>
  fetch(generateImageUrl({ endpoint: `${guarded.url}img`, url, options }), { headers: { Authorization: "Bearer sesame", ...headers } });
const bytesOf = async (reply) => Buffer.from(await reply.arrayBuffer());

async function describe(reply) {
  assert.equal(reply.status, 200, reply.headers.get("X-Error-Detail"));
  const info = await (await fetch(`${signed.url}v1/info`, { method: "POST", body: await bytesOf(reply) })).json();
  assert.equal(reply.headers.get("Content-Type"), info.media_type);
  return `${info.format} ${info.width}x${info.height}`;
}

async function assertRefused(pending, status, text) {
  const reply = await pending;
  assert.deepEqual([reply.status, await reply.text(), reply.headers.get("Cache-Control")], [status, text, null]);
  return reply.headers.get("X-Error-Detail");
}

const A = "local:///a.jpg";
const plain = (value) => ({ value, displayAs: "plain" });

await test("every option is read as the client writes it", async () => {
  const cases = [
    [{}, "jpeg 300x200"],
    [{ resize: { resizing_type: "fill", width: 40, height: 50 }, gravity: { type: "noea" } }, "jpeg 40x50"],
    [{ resize: { width: 400, height: 400, extend: { extend: 1, gravity: { type: "so", y_offset: 3 } } }, format: "png" }, "png 400x400"],
    [{ size: { height: 400, enlarge: true }, resizing_type: "force", resizing_algorithm: "lanczos2" }, "jpeg 300x400"],
    [{ width: 50, dpr: 2, zoom: { zoom_x: 1, zoom_y: 2 }, padding: { right: 5 } }, "jpeg 120x133"],
    [{ width: 30, min_width: 20, min_height: 40 }, "jpeg 30x40"],
    [{ width: 90, height: 90, extend_aspect_ratio: { extend: true }, background: { r: 1, g: 2, b: 3 } }, "jpeg 90x90"],
    [{ crop: { width: 0.5, height: 60, gravity: { type: "fp", x: 0.1, y: 1 } }, rotate: 90, flip: { horizontal: true } }, "jpeg 100x60"],
    [{ preset: ["thumb"], gravity: { type: "sm" }, blur: 1, sharpen: 0.5, pixelate: 2, format: "gif" }, "gif 30x30"],
    [{ watermark: { opacity: 0.5, position: "re", scale: 0.2 }, watermark_size: { width: 9 } }, "jpeg 300x200"],
    [{ strip_metadata: false, keep_copyright: false, strip_color_profile: false, enforce_thumbnail: true, preserve_hdr: true }, "jpeg 300x200"],
    [{ quality: 50, format_quality: [{ format: "jpg", quality: 40 }], max_bytes: 10, cachebuster: "x", max_result_dimension: 60 }, "jpeg 60x40"],
    [{ adjust: { contrast: 1.2 }, brightness: 9, saturation: 0.5, monochrome: { intensity: 0.5, color: "f80" } }, "jpeg 300x200"],
    [{ jpeg_options: { progressive: true }, png_options: { quantize: true }, webp_options: "lossy", avif_options: "on", page: 0 }, "jpeg 300x200"],
  ];
  for (const [options, wanted] of cases) assert.equal(await describe(await get(A, options)), wanted, JSON.stringify(options));
  assert.equal(await describe(await get("local:///turned.jpg", { width: 100 })), "jpeg 100x150");
  assert.equal(await describe(await get("local:///turned.jpg", { width: 150, auto_rotate: false })), "jpeg 150x100");
});

await test("sizes start from what a trim leaves", async () => {
  const trimmed = async (trim, more) => describe(await get("local:///framed.bmp", { trim, ...more }));
  assert.equal(await trimmed({ threshold: 10 }), "jpeg 40x20");
  assert.equal(await trimmed({ threshold: 10 }, { rotate: 90, width: 10 }), "jpeg 10x20");
  assert.equal(await trimmed({ threshold: 10, color: "ffffff", equal_hor: true }), "jpeg 260x20");
  assert.equal(await trimmed({ threshold: 10, color: "000000" }), "jpeg 300x200");
});

await test("old keys work, and others do not", async () => {
  assert.equal((await fetch(urlOf(plain(A), { width: 9 }, OLD_KEYS))).status, 200);
  await assertRefused(fetch(urlOf(A, { width: 9 }, { ...KEYS, salt: OLD_KEYS.salt })), 403, "Forbidden");
  await assertRefused(fetch(urlOf(A, { width: 9 }).replace("w:9", "w:8")), 403, "Forbidden");
  assert.equal((await fetch(`${urlOf(A, { width: 9 }).replace("w:9", "w%3A9")}?any=thing`)).status, 200);
});

await test("replies are named, and may be cached", async () => {
  const { headers } = await get(`${ORIGIN}/photo.v2.jpg?a=b/c`, { format: "png" });
  assert.equal(headers.get("Content-Disposition"), 'inline; filename="photo.v2.png"');
  assert.equal(headers.get("Cache-Control"), "max-age=31536000, public");
  assert.deepEqual([headers.get("ETag"), headers.get("Last-Modified"), headers.get("Vary")], ['"v1"', DATE, null]);
  assert.match(headers.get("Content-Security-Policy"), /sandbox/);
  const before = asked.length;
  assert.equal((await get(`${ORIGIN}/photo.v2.jpg?a=b/c`, { format: "png" })).status, 200);
  assert.equal(asked.length, before);

  const unchanged = await get(`${ORIGIN}/other`, {}, { "If-None-Match": '"v1"' });
  assert.deepEqual([unchanged.status, unchanged.headers.get("ETag"), asked.at(-1).headers["if-none-match"]], [304, '"v1"', '"v1"']);

  const name = Buffer.from('a"\r\nX: y').toString("base64url");
  const expires = Math.floor(Date.now() / 1000) + 500;
  const odd = await get("local:///ä b%.jpg", { filename: { name, encoded: true }, return_attachment: true, expires });
  assert.equal(odd.headers.get("Content-Disposition"), 'attachment; filename="a%22%0D%0AX: y.jpg"');
  assert.match(odd.headers.get("Cache-Control"), /^max-age=(4\d\d|500), public$/);
});

await test("raw and skip_processing send the source", async () => {
  const page = await get(`${ORIGIN}/page`, { raw: true });
  assert.deepEqual([page.headers.get("Content-Type"), await page.text()], ["text/html", "<p>hello"]);
  assert.deepEqual(await bytesOf(await get(A, { width: 9, raw: true })), jpeg);
  assert.deepEqual(await bytesOf(await get("local:///framed.bmp", { width: 9, skip_processing: ["bmp"], format: "bmp" })), files["framed.bmp"]);
  assert.equal(await describe(await get(A, { width: 9, skip_processing: ["jpg"], format: "png" })), "png 9x6");
});

await test("failures have imgproxy's statuses and texts", async () => {
  const UNREACHABLE = "Source is unreachable";
  const cases = [
    [`${ORIGIN}/410`, {}, 410, UNREACHABLE],
    [`${ORIGIN}/500`, {}, 502, UNREACHABLE],
    [`${ORIGIN}/302`, {}, 404, UNREACHABLE],
    [`${ORIGIN}/silent`, {}, 504, UNREACHABLE],
    [`${ORIGIN}/short`, {}, 422, "Source response is incomplete"],
    [`${ORIGIN}/page`, {}, 422, "Invalid source image"],
    [`${ORIGIN}/large`, {}, 422, "Invalid source image"],
    [`${ORIGIN}/broken`, {}, 422, "Broken or unsupported image"],
    [ORIGIN.replace("http:", "https:"), {}, 404, "Invalid source URL"],
    ["s3://secrets/a.jpg", {}, 404, "Invalid source URL"],
    ["local:///../a.jpg", {}, 404, "Invalid source URL"],
    ["local:///absent.jpg", {}, 404, UNREACHABLE],
    [A, { expires: 1 }, 404, "Invalid URL"],
    [A, { format: "jxl" }, 422, "Invalid URL"],
    [A, { format: "bmp", skip_processing: ["bmp"] }, 422, "Invalid URL"],
    [A, { width: 1e6, enlarge: true }, 422, "Invalid source image"],
  ];
  for (const [url, options, status, text] of cases) await assertRefused(get(url, options), status, text);
  assert.match(await assertRefused(get(A, { max_src_resolution: 0.05 }), 422, "Invalid source image"), /IMGPROXY_MAX_SRC_RESOLUTION/);
  assert.match(await assertRefused(get(A, { dpi: 300 }), 404, "Invalid URL"), /dpi:300/);
  assert.equal((await get(A, { max_src_resolution: 0.06 })).status, 200);
});

await test("/info describes the source", async () => {
  const info = async (options) => (await fetch(generateImageInfoUrl({ endpoint: signed.url, url: "local:///turned.jpg", options, ...KEYS }))).json();
  assert.deepEqual(await info(), { format: "jpeg", mime_type: "image/jpeg", width: 200, height: 300, orientation: 6, size: turnedJpeg.length });
  assert.deepEqual(await info({ size: false, format: false, dimensions: false, exif: false, pages_number: true }), { pages_number: 1 });
  await assertRefused(fetch(`${signed.url}info/insecure/plain/${A}`), 403, "Forbidden");
});

await test("the other routes lie under the prefix, and the secret guards images", async () => {
  const status = async (path, method) => (await fetch(guarded.url + path, { method })).status;
  assert.equal(await (await fetch(`${guarded.url}img/health`)).text(), "imgproxy is running");
  const paths = ["img/ping", "img", "readyz", "health", "imgs/health", "img/favicon.ico", "v1/devices"];
  assert.deepEqual(await Promise.all(paths.map((path) => status(path))), [200, 200, 200, 404, 404, 404, 401]);
  assert.deepEqual([await status("img/a/b", "HEAD"), await status("img/a/b", "OPTIONS"), await status("img/a/b", "POST")], [200, 200, 404]);
  await assertRefused(getGuarded(A, {}, { Authorization: "Bearer barley" }), 403, "Forbidden");
});

await test("the fallback image stands in, and loopback is refused by default", async () => {
  const before = asked.length;
  const { status, headers } = await getGuarded(`${ORIGIN}/a.jpg`, { width: 20 });
  assert.equal(asked.length, before);
  assert.deepEqual([status, headers.get("X-Result-Height"), headers.get("Cache-Control"), headers.get("ETag")], [404, "30", "max-age=5, public", null]);
});

await test("hints, busted tags and the origin's lifetime apply, here to S3", async () => {
  const { headers } = await getGuarded("s3://photos/a b.jpg?7", {}, { "Sec-CH-DPR": "2", Width: "61" });
  assert.equal(asked.at(-1).url, "/photos/a%20b.jpg?versionId=7");
  assert.deepEqual([headers.get("X-Origin-Width"), headers.get("X-Result-Width")], ["300", "62"]);
  assert.deepEqual([headers.get("Cache-Control"), headers.get("Access-Control-Allow-Origin")], ["max-age=77", "*"]);
  assert.match(headers.get("Vary"), /Sec-CH-DPR/);
  const statusFor = async (tag) => (await getGuarded("s3://photos/a.jpg", {}, { "If-None-Match": tag })).status;
  const tag = headers.get("ETag");
  assert.deepEqual([await statusFor(tag), await statusFor(tag.replace("two", "one")), await statusFor('"v1"')], [304, 200, 200]);
});

await test("the queue and the timeout are imgproxy's settings", async () => {
  const busy = await start({ WORKERS: "1", REQUESTS_QUEUE_SIZE: "1", TIMEOUT: "2", ALLOW_LOOPBACK_SOURCE_ADDRESSES: "1" });
  const ask = (tag) => fetch(generateImageUrl({ endpoint: busy.url, url: `${ORIGIN}/silent?${tag}` }));
  const waiting = [];
  for (const tag of [1, 2]) {
    waiting.push(ask(tag));
    await once(origin, "request");
  }
  await assertRefused(ask(3), 429, "Too many requests");
  for (const pending of waiting) await assertRefused(pending, 503, "Timeout");
  await busy.stop();
});

await test("settings without effect are named, without their values", () => {
  assert.deepEqual(signed.log.match(/IMGPROXY_\w+(?= has no effect)/g), ["IMGPROXY_AUTO_JXL", "IMGPROXY_NEW_RELIC_KEY"]);
  assert.doesNotMatch(signed.log, /hunter2/);
});

origin.closeAllConnections();
origin.close();
rmSync(root, { recursive: true });
await signed.stop();
await guarded.stop();
