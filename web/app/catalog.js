// The OpenAPI document, and the server's table of options within it.

/**
 * A parameter's "x-imgcl" member, with its name.
 * @typedef {object} Option
 * @property {string} name
 * @property {string} help
 * @property {string} type
 * @property {string} values for people
 * @property {string} group
 * @property {boolean} common
 * @property {string[]} words
 * @property {string} [default]
 * @property {[number, number]} [slider]
 *
 * @typedef {{$ref?: string, type?: string | string[], description?: string, enum?: string[], items?: Schema,
 *            properties?: Record<string, Schema>, contentMediaType?: string}} Schema
 * @typedef {{$ref?: string, name: string, in: string, description: string,
 *            "x-imgcl"?: Omit<Option, "name">}} Parameter
 * @typedef {{$ref?: string, description: string, content?: Record<string, {schema?: Schema}>,
 *            headers?: Record<string, {$ref?: string, description: string}>}} Message
 * @typedef {{operationId: string, summary: string, description?: string, parameters?: Parameter[],
 *            requestBody?: Message, responses: Record<string, Message>}} Operation
 * @typedef {{info: {version: string, description: string}, paths: Record<string, Record<string, Operation>>,
 *            components: {parameters: Record<string, Parameter>, schemas: Record<string, Schema>}}} Api
 */

/** In the order that they apply. @type {(api: Api) => Option[]} */
export const optionsOf = (api) =>
  Object.values(api.components.parameters).flatMap(({ name, "x-imgcl": rest }) => (rest ? [{ name, ...rest }] : []));

/** @param {Option[]} options */
export function groupsOf(options) {
  const names = [...new Set(options.map((option) => option.group))];
  return names.map((name) => ({ name, members: options.filter((option) => option.group === name) }));
}

/** Those that this build writes. @param {Option[]} options */
export const formatsOf = (options) =>
  options.find((option) => option.name === "format")?.words.filter((word) => word !== "auto") ?? [];

/** @param {Option} option */
export const isNumeric = (option) => ["whole", "odd", "real"].includes(option.type);

/** @param {string} value of a boolean, in any spelling */
export const isOn = (value) => !/^(false|no|off|0)$/i.test(value);

/** @param {string} format */
export const formatName = (format) => format.toUpperCase().replace("WEBP", "WebP");
