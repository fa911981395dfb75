// The last tab: the OpenAPI document, for reading.
import { groupsOf, optionsOf } from "../app/catalog.js";
import { button, byId, html } from "../lib/dom.js";

/**
 * @typedef {import("../app/catalog.js").Api} Api
 * @typedef {import("../app/catalog.js").Message} Message
 * @typedef {import("../app/catalog.js").Schema} Schema
 * @typedef {import("../lib/dom.js").Child} Child
 */

/**
 * @template {{$ref?: string}} T
 * @param {Api} api
 * @param {T} item
 * @returns {T}
 */
function resolve(api, item) {
  if (!item.$ref) return item;
  return {
    ...item.$ref
      .split("/")
      .slice(1)
      .reduce((node, key) => node[key], /** @type {any} */ (api)),
    ...item,
  };
}

/** Of Markdown, the document uses only backticks. @type {(text?: string) => Child[]} */
const prose = (text = "") => text.split("`").map((piece, index) => (index % 2 ? html("code", {}, piece) : piece));

/** @type {(term: Child, ...about: Child[]) => HTMLElement} */
const row = (term, ...about) => html("div", {}, html("dt", {}, term), html("dd", {}, ...about));

/** @type {(title: string, rows: HTMLElement[]) => Child} */
const table = (title, rows) =>
  rows.length > 0 && html("div", {}, title && html("h4", {}, title), html("dl", {}, ...rows));

/** @type {(...children: Child[]) => HTMLElement} */
const aside = (...children) => html("small", {}, ...children);

/** @type {(schema: Schema) => string} */
function typeName({ $ref, type = [], items, enum: words }) {
  if (items) return `array of ${typeName(items)}`;
  return $ref?.split("/").at(-1) ?? words?.join(", ") ?? [type].flat().join(" or ");
}

/** @param {Message} message */
const mediaTypes = ({ content = {} }) =>
  Object.entries(content)
    .map(([type, { schema }]) => (schema?.$ref ? `${type} (${typeName(schema)})` : type))
    .join(" · ");

/** @type {(api: Api, status: string, reply: Message) => HTMLElement} */
function replyRow(api, status, reply) {
  const headers = Object.entries(reply.headers ?? {}).map(([name, header]) =>
    aside(html("code", {}, name), " ", ...prose(resolve(api, header).description)),
  );
  const good = Number(status) < 400;
  return row(
    html("span", { class: good ? "status good" : "status" }, status),
    ...prose(reply.description),
    good && aside(mediaTypes(reply)),
    ...headers,
  );
}

/** @type {(api: Api, operation: import("../app/catalog.js").Operation) => Child[]} */
function describeOperation(api, { description, parameters = [], requestBody, responses }) {
  const all = parameters.map((parameter) => resolve(api, parameter));
  const own = all.filter((parameter) => !parameter["x-imgcl"]);
  const rows = own.map((parameter) =>
    row(parameter.name, ...prose(parameter.description), parameter.in !== "query" && aside(`In the ${parameter.in}`)),
  );
  if (own.length < all.length) rows.unshift(row("width, …", `Any of the ${all.length - own.length} options below.`));
  const body = requestBody && resolve(api, requestBody);
  return [
    description && html("p", {}, ...prose(description)),
    table("Request", body ? [...rows, row("(body)", ...prose(body.description), aside(mediaTypes(body)))] : rows),
    table(
      "Replies",
      Object.entries(responses).map(([status, reply]) => replyRow(api, status, resolve(api, reply))),
    ),
  ];
}

/** @typedef {{label: () => Child[], summary?: string, body: Child[]}} Entry */

/** @type {(api: Api) => Record<string, Entry[]>} */
const chaptersOf = (api) => ({
  // POST comes before GET, which needs settings.
  Routes: Object.entries(api.paths).flatMap(([path, methods]) =>
    Object.entries(methods)
      .sort(([a], [b]) => b.localeCompare(a))
      .map(([method, operation]) => ({
        label: () => [
          html("span", { class: `method ${method}` }, method.toUpperCase()),
          html("span", { class: "path" }, path),
        ],
        summary: operation.summary,
        body: describeOperation(api, operation),
      })),
  ),
  Options: groupsOf(optionsOf(api)).map(({ name, members }) => ({
    label: () => [name],
    body: [
      table(
        "",
        members.map((option) => row(option.name, option.help, aside(option.values))),
      ),
    ],
  })),
  Objects: Object.entries(api.components.schemas).map(([name, { description, properties = {} }]) => ({
    label: () => [name],
    summary: description,
    body: [
      table(
        "",
        Object.entries(properties).map(([key, member]) =>
          row(key, ...prose(member.description), aside(typeName(member))),
        ),
      ),
    ],
  })),
});

/** @param {Api} api */
export function showReference(api) {
  const index = html("nav", { "aria-label": "Contents" });
  const text = html(
    "div",
    { class: "reference" },
    html(
      "div",
      { class: "page-head" },
      html("div", {}, html("h2", {}, "API"), html("p", {}, ...prose(api.info.description))),
      html("a", { class: "button", href: "openapi.json" }, "openapi.json"),
    ),
  );
  for (const [title, entries] of Object.entries(chaptersOf(api))) {
    index.append(html("h2", {}, title));
    if (title !== "Routes") text.append(html("h2", {}, title));
    for (const { label, summary, body } of entries) {
      const heading = html("h3", { tabindex: -1 }, ...label(), summary && html("span", { class: "summary" }, summary));
      const card = html("article", { class: "card" }, heading, ...body);
      text.append(card);
      index.append(
        button({}, html("span", {}, ...label()), () => {
          card.scrollIntoView();
          heading.focus({ preventScroll: true });
        }),
      );
    }
  }
  byId("api").append(index, text);
}
