// The OpenAPI document against a validator and against the server, and who gets the page.
import assert from "node:assert/strict";
import { after, test } from "node:test";

import { Validator } from "@seriousme/openapi-schema-validator";

import { bmp } from "./pictures.js";
import { serve } from "./server.js";

const [server, bare] = await Promise.all([serve(), serve("--no-web")]);
after(() => Promise.all([server.stop(), bare.stop()]));

const get = (path, init, { url } = server) => fetch(url + path, init);
const post = (path) => get(path, { method: "POST", body: bmp });
const BROWSER = { headers: { Accept: "text/html,*/*;q=0.8" } };
const api = await (await get("openapi.json")).json();
const index = await (await get("")).text();

test("the document is valid OpenAPI 3.1, and its references resolve", async () => {
  const validator = new Validator();
  assert.deepEqual(await validator.validate(structuredClone(api)), { valid: true });
  assert.equal(validator.version, "3.1");
  validator.resolveRefs();
});

test("it has the routes and the options of the server's tables", () => {
  const operations = Object.entries(api.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  const routes = [...index.matchAll(/^([A-Z]+) +(\/\S*)/gm)].map(([, method, path]) => `${method} ${path}`);
  assert.deepEqual(operations.sort(), routes.sort());

  const options = index.split("\n\n")[3].match(/^[a-z-]+/gm);
  const parameters = api.paths["/v1/transform"].post.parameters.map(({ $ref }) => $ref.split("/").at(-1));
  assert.deepEqual(
    options.filter((option) => !parameters.includes(option)),
    [],
  );
  assert.ok(options.length > 40);
  assert.deepEqual(api.components.parameters.quality.schema, { type: "integer", minimum: 1, maximum: 100 });
});

test("each route's answer to a bare request is one that it declares", async () => {
  for (const [path, methods] of Object.entries(api.paths)) {
    for (const [method, { responses }] of Object.entries(methods)) {
      const reply = await get(path.slice(1), { method });
      const declared = responses[reply.status];
      assert.ok(declared, `${method} ${path} gave ${reply.status}`);
      const { content } = api.components.responses[declared.$ref?.split("/").at(-1)] ?? declared;
      assert.ok(reply.headers.get("Content-Type").split(";")[0] in content, `${method} ${path}`);
    }
  }
});

test("its objects have the members that the server's have", async () => {
  const objects = {
    Info: await (await post("v1/info?with=blurhash,thumbhash,color")).json(),
    Device: (await (await get("v1/devices")).json()).devices[0],
    Problem: await (await post("v1/transform?crop=900,0,5,5")).json(),
  };
  for (const [name, object] of Object.entries(objects)) {
    assert.deepEqual(Object.keys(api.components.schemas[name].properties).sort(), Object.keys(object).sort());
  }
  assert.equal(objects.Problem.option, "crop");
  assert.equal((await (await post("v1/transform?widht=5")).json()).option, undefined);
});

test("a browser gets the page under its policy, and nothing outside web/", async () => {
  const { headers } = await get("", BROWSER);
  assert.match(headers.get("Content-Type"), /^text\/html/);
  assert.match(headers.get("Content-Security-Policy"), /^default-src 'none'; script-src 'self'; style-src 'self';/);
  assert.match(headers.get("Vary"), /Accept/);
  assert.equal((await get("web/main.js?1")).status, 200);
  for (const path of ["web/", "web/main", "web/..%2Fserver/native/openapi.json", "server/native/openapi.json"])
    assert.equal((await get(path)).status, 404, path);
});

test("--no-web leaves the list of routes and the document", async () => {
  assert.equal(await (await get("", BROWSER, bare)).text(), index);
  assert.equal((await get("web/main.js", {}, bare)).status, 404);
  assert.equal((await get("openapi.json", {}, bare)).status, 200);
});
