import { showReference } from "./api/reference.js";
import { optionsOf } from "./app/catalog.js";
import { call } from "./app/client.js";
import { startControls } from "./app/controls.js";
import { OPENING, startExamples } from "./app/examples.js";
import { startPictures } from "./app/pictures.js";
import { drawSample } from "./app/sample.js";
import { Store } from "./app/store.js";
import { startTokenDialog } from "./app/token.js";
import { startCodePanel } from "./code/panel.js";
import { startDevices } from "./devices/tab.js";
import { choices } from "./lib/choices.js";
import { byId, say } from "./lib/dom.js";
import { startMany } from "./many/tab.js";
import { startTry } from "./try/tab.js";

/** @param {Store} store */
function startTabs(store) {
  const choose = choices(byId("tabs"), (tab) => {
    for (const panel of ["try", "many", "devices", "api"]) byId(panel).hidden = panel !== tab;
    byId("sidebar").hidden = byId("code").hidden = tab !== "try" && tab !== "many";
    byId("main").dataset.tab = tab;
    store.update({ tab });
  });
  const follow = () => choose(location.hash.slice(1));
  addEventListener("hashchange", follow);
  follow();
}

async function start() {
  const [reply, sample] = await Promise.all([call("openapi.json"), drawSample()]);
  /** @type {import("./app/catalog.js").Api} */
  const api = await reply.json();
  const store = new Store(optionsOf(api), sample, OPENING);
  const showCode = startCodePanel(store.catalog);

  byId("version").textContent = api.info.version;
  startTokenDialog(() => store.update({ files: [...store.files] }));
  startTabs(store);
  startControls(store);
  startExamples(store);
  startTry(store, showCode);
  startMany(store, showCode);
  startDevices(store);
  startPictures(store);
  showReference(api);
}

start().catch((error) => say(byId("failure"), `The page could not start: ${error.message}`));
