// The server's devices by name, in the top bar and beside each result.
import { byId, say } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { listDevices } from "./client.js";

/** @type {import("./client.js").Device[] | undefined} */
let known;

/** @param {number[]} indexes */
export async function nameDevices(indexes) {
  const devices = (known ??= await listDevices());
  const types = [...new Set(devices.map((device) => device.type))];
  const kinds = types.map((type) =>
    counted(devices.filter((device) => device.type === type).length, `${type.toUpperCase()} device`),
  );
  say(byId("hardware"), kinds.join(", "));
  return devices.filter((device) => indexes.includes(device.index)).map((device) => device.name);
}
