// A result's size, bytes and time.
import { formatName } from "../app/catalog.js";
import { byId, html, setVariables } from "../lib/dom.js";
import { bytes, duration, pixels, rounded, sum } from "../lib/numbers.js";

/** @type {(after: number, before: number) => string} */
function saving(after, before) {
  const change = after < before ? Math.floor(100 - (100 * after) / before) : Math.round((100 * after) / before - 100);
  return `${change}% ${after < before ? "less" : "more"} than ${bytes(before)}`;
}

/**
 * @type {(result: import("../app/client.js").Result, file: File, info: import("../app/client.js").Info, devices:
 *   string[]) => void}
 */
export function showFigures({ outputs, stages }, file, info, devices) {
  const [output] = outputs;
  const more = outputs.length > 1 ? `, first of ${outputs.length}` : "";
  byId("result-size").textContent = pixels(output);
  byId("result-format").textContent = `${formatName(output.format)}${more}, from ${pixels(info)}`;
  byId("result-bytes").textContent = bytes(output.blob.size);
  byId("result-saving").textContent = saving(output.blob.size, file.size);
  byId("result-time").textContent = duration(sum(stages.map((stage) => stage.milliseconds)));
  byId("result-devices").textContent = byId("result-devices").title = devices.join(" and ") || "the server";

  const colors = stages.map((_, index) => `var(--series-${index})`);
  byId("stage-bar").replaceChildren(
    ...stages.map(({ milliseconds }, index) =>
      setVariables(html("i"), { color: colors[index], weight: 1000 * milliseconds }),
    ),
  );
  byId("stage-legend").replaceChildren(
    ...stages.map(({ name, milliseconds }, index) =>
      setVariables(html("span", {}, `${name} `, html("b", {}, rounded(milliseconds))), { color: colors[index] }),
    ),
  );
}
