// A job as text to take away.
import { isNumeric } from "../app/catalog.js";
import { acceptOf, pathOf, stemOf } from "../app/job.js";
import { formFile, pathWord, shellWord, urlWord } from "./quote.js";

/**
 * @typedef {import("../app/client.js").Output & {name: string}} NamedOutput
 * @typedef {object} Subject
 * @property {import("../app/job.js").Job} job
 * @property {NamedOutput[]} outputs what it last gave
 * @property {import("../app/catalog.js").Option[]} catalog
 * @property {string} base the page's URL
 * @property {boolean} guarded whether the server wants a token
 */

const LINE = 88;

/** Joins a command's pieces into lines of a readable length. @param {(string | false)[]} pieces */
function command(pieces) {
  const lines = [""];
  for (const piece of pieces) {
    if (!piece) continue;
    const line = lines[lines.length - 1];
    if (line && line.length + piece.length > LINE) lines.push(`  ${piece}`);
    else lines[lines.length - 1] = line ? `${line} ${piece}` : piece;
  }
  return lines.join(" \\\n");
}

/** @param {import("../app/job.js").Job} job */
const makesSeveral = ({ options }) => ["width", "height", "format"].some((name) => options.get(name)?.includes(","));

/** @param {Subject} subject */
function curl({ job, outputs, base, guarded }) {
  const several = makesSeveral(job);
  const accept = [several && "application/zip", acceptOf(job)].filter(Boolean).join();
  const part = (/** @type {string} */ name, /** @type {File} */ file) =>
    `-F ${shellWord(`${name}=@${formFile(pathWord(file.name))}`)}`;
  const body = job.overlay
    ? [part("file", job.file), part("overlay", job.overlay)]
    : [`--data-binary ${shellWord(`@${pathWord(job.file.name)}`)}`];
  const target = several ? `${stemOf(job.file)}.zip` : (outputs[0]?.name ?? "result");
  return command([
    "curl -fsS",
    ...body,
    guarded && '-H "Authorization: Bearer $IMGCL_TOKEN"',
    accept && `-H ${shellWord(`Accept: ${accept}`)}`,
    `-o ${shellWord(pathWord(target))}`,
    shellWord(new URL(pathOf(job), base).href),
  ]);
}

/**
 * With the overlay's file as the command and a recipe name it.
 * @param {import("../app/job.js").Job} job
 */
const localOptions = ({ options, overlay }) => (overlay ? [...options, ["overlay", overlay.name]] : [...options]);

/** @type {(subject: Subject, name: string, value: string) => string | number | boolean} */
function typed({ catalog }, name, value) {
  const option = catalog.find((known) => known.name === name);
  if (option?.type === "boolean" && /^(true|false)$/.test(value)) return value === "true";
  return option && isNumeric(option) && Number.isFinite(Number(value)) ? Number(value) : value;
}

/** @param {Subject} subject */
function convert(subject) {
  const { job } = subject;
  return command([
    `imgcl convert ${shellWord(pathWord(job.file.name))}`,
    `-o '{name}-{${makesSeveral(job) ? "output" : "width"}}.{ext}'`,
    ...localOptions(job).map(([name, value]) =>
      typed(subject, name, value) === true ? `--${name}` : `--${name}=${shellWord(value)}`,
    ),
  ]);
}

/** @param {Subject} subject */
function script({ job, base, guarded }) {
  const headers = [guarded && "Authorization: `Bearer ${token}`", acceptOf(job) && `Accept: "${acceptOf(job)}"`].filter(
    Boolean,
  );
  const init = [
    'method: "POST"',
    job.overlay ? "body" : "body: file",
    headers.length && `headers: { ${headers.join(", ")} }`,
  ];
  return [
    ...(job.overlay
      ? ["const body = new FormData();", 'body.append("file", file);', 'body.append("overlay", overlay);']
      : []),
    `const url = ${JSON.stringify(new URL(pathOf(job), base).href)};`,
    `const reply = await fetch(url, { ${init.filter(Boolean).join(", ")} });`,
    "if (!reply.ok) throw new Error((await reply.json()).detail);",
    makesSeveral(job) ? "const images = [...(await reply.formData()).values()];" : "const image = await reply.blob();",
  ].join("\n");
}

/** @param {Subject} subject */
function recipe(subject) {
  const members = localOptions(subject.job).map(
    ([name, value]) => `"${name}": ${JSON.stringify(typed(subject, name, value))}`,
  );
  return `{\n  "version": 1,\n  "outputs": [{${members.join(", ")}}]\n}`;
}

/**
 * A browser takes the first source that it can show, so the newest formats come first.
 * @param {Subject} subject
 */
function picture({ outputs }) {
  const sets = ["avif", "webp", "gif", "png", "jpeg"]
    .map((format) => [
      ...new Map(outputs.filter((output) => output.format === format).map((output) => [output.width, output])).values(),
    ])
    .filter((set) => set.length);
  const fallback = sets.pop();
  if (!fallback) return "<!-- There is no result that browsers show. -->";
  const srcset = (/** @type {NamedOutput[]} */ set) =>
    `srcset="${set.map(({ name, width }) => `${urlWord(name)} ${width}w`).join(", ")}" sizes="100vw"`;
  const { name, width, height } = fallback.reduce((widest, output) => (output.width > widest.width ? output : widest));
  return [
    "<picture>",
    ...sets.map((set) => `  <source type="image/${set[0].format}" ${srcset(set)}>`),
    `  <img src="${urlWord(name)}" width="${width}" height="${height}" alt=""${fallback.length > 1 ? `\n       ${srcset(fallback)}` : ""}>`,
    "</picture>",
  ].join("\n");
}

/** @type {Record<string, (subject: Subject) => string>} */
export const SNIPPETS = { curl, "imgcl convert": convert, fetch: script, recipe, "<picture>": picture };
