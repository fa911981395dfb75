// The server's routes, as functions.
import { loadImage } from "../lib/blobs.js";
import { acceptOf, pathOf } from "./job.js";
import { currentToken, replaceToken } from "./token.js";

/**
 * @typedef {{blob: Blob, format: string, extension: string, width: number, height: number}} Output
 * @typedef {{name: string, milliseconds: number}} Stage
 * @typedef {{outputs: Output[], stages: Stage[], devices: number[]}} Result
 * @typedef {{format: string, width: number, height: number, frames: number, alpha: boolean,
 *            orientation: number}} Info
 * @typedef {{index: number, name: string, platform: string, type: string, enabled: boolean,
 *            units: number, memory: number, memory_used: number, items: number, share: number,
 *            busy_seconds: number}} Device
 */

/** The server's refusal, in its words. */
export class Problem extends Error {
  /** @param {{detail: string, option?: string}} problem */
  constructor({ detail, option }) {
    super(detail);
    this.option = option;
  }
}

/** A proxy's error page is not JSON. @param {Response} reply */
async function problemOf(reply) {
  const ours = reply.headers.get("Content-Type")?.startsWith("application/problem+json");
  return new Problem(ours ? await reply.json() : { detail: `the server answered ${reply.status} ${reply.statusText}` });
}

/** @type {(path: string, init?: RequestInit) => Promise<Response>} */
export async function call(path, init = {}) {
  for (;;) {
    const token = currentToken();
    const headers = new Headers(init.headers);
    if (token) headers.set("Authorization", `Bearer ${token}`);
    const reply = await fetch(path, { ...init, headers }).catch((cause) => {
      throw new Error(`the server cannot be reached${init.body ? ", or the file can no longer be read" : ""}`, {
        cause,
      });
    });
    if (reply.ok) return reply;
    const problem = await problemOf(reply);
    if (reply.status !== 401 || !(await replaceToken(token))) throw problem;
  }
}

/** @type {(blob: Blob, width: unknown, height: unknown) => Output} */
function outputOf(blob, width, height) {
  const format = blob.type.replace("image/", "");
  return { blob, format, extension: format.replace("jpeg", "jpg"), width: Number(width), height: Number(height) };
}

/** @type {(reply: Response) => Promise<Output[]>} */
async function outputsOf(reply) {
  const { headers } = reply;
  if (headers.has("Image-Width"))
    return [outputOf(await reply.blob(), headers.get("Image-Width"), headers.get("Image-Height"))];
  // formData() drops the parts' headers, but their names have the size too.
  const parts = /** @type {File[]} */ ([...(await reply.formData()).values()]);
  return parts.map((part) => {
    const [, width, height] = /(\d+)x(\d+)/.exec(part.name) ?? [];
    return outputOf(part, width, height);
  });
}

/** @param {import("./job.js").Job} job */
function bodyOf({ file, overlay }) {
  if (!overlay) return file;
  const form = new FormData();
  form.append("file", file);
  form.append("overlay", overlay);
  return form;
}

/** @type {(job: import("./job.js").Job, signal?: AbortSignal) => Promise<Result>} */
export async function transform(job, signal) {
  const headers = { Accept: acceptOf(job) || "*/*" };
  const reply = await call(pathOf(job), { method: "POST", body: bodyOf(job), headers, signal });
  const timing = reply.headers.get("Server-Timing") ?? "";
  return {
    outputs: await outputsOf(reply),
    stages: [...timing.matchAll(/(\w+);dur=([\d.]+)/g)].map(([, name, time]) => ({ name, milliseconds: Number(time) })),
    devices: /devices;desc="?([\d,]+)/.exec(timing)?.[1].match(/\d+/g)?.map(Number) ?? [],
  };
}

/**
 * An output, ready to paint. One that this browser cannot read, such as a TIFF, is shown as a PNG.
 * @type {(output: Output, alt: string, signal: AbortSignal) => Promise<HTMLImageElement>}
 */
export const imageOf = ({ blob }, alt, signal) =>
  loadImage(blob, alt).catch(async () => {
    const job = {
      file: new File([blob], "result"),
      options: new Map([
        ["format", "png"],
        ["orient", "false"],
      ]),
    };
    return loadImage((await transform(job, signal)).outputs[0].blob, alt);
  });

/** @type {WeakMap<File, Info>} */
const described = new WeakMap();

/** @type {(file: File, signal: AbortSignal) => Promise<Info>} */
export async function describe(file, signal) {
  const info = described.get(file) ?? (await (await call("v1/info", { method: "POST", body: file, signal })).json());
  described.set(file, info);
  return info;
}

/** @type {() => Promise<Device[]>} */
export const listDevices = async () => (await (await call("v1/devices")).json()).devices;
