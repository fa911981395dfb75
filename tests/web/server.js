// An imgcl on a free loopback port. The tests' argument is its path.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";

export const imgcl = resolve(process.argv[2]);

export const serve = (...flags) => serveWith({}, ...flags);

export async function serveWith(variables, ...flags) {
  const child = spawn(imgcl, ["serve", "--listen", "127.0.0.1:0", "--no-access-log", ...flags], {
    env: { ...process.env, ...variables },
    stdio: ["ignore", "ignore", "pipe"],
  });
  process.on("exit", () => child.kill());
  let log = "";
  const url = await new Promise((ready, failed) => {
    child.on("error", failed);
    child.on("exit", () => failed(new Error(`imgcl stopped: ${log}`)));
    child.stderr.on("data", (text) => /ready after/.test((log += text)) && ready(`${/http:\/\/\S+/.exec(log)}/`));
  });
  async function stop() {
    assert.ok(child.kill(), log);
    const [status] = await once(child, "close");
    assert.equal(status, 0, log); // a sanitizer's report fails it
  }
  return { url, log, stop };
}
