// The server's token, and the dialog that asks for it.
import { byId } from "../lib/dom.js";

const KEY = "imgcl-token";
const dialog = byId("token-dialog", HTMLDialogElement);
const field = byId("token", HTMLInputElement);
const opener = byId("token-open");

/** Browsers that block site data throw here; the token then lasts until a reload. */
function storage() {
  try {
    return sessionStorage;
  } catch {
    return undefined;
  }
}

let token = storage()?.getItem(KEY) ?? "";
let declined = false;
/** @type {Promise<boolean> | undefined} */
let question;

export const currentToken = () => token;

/** Whether a token was given. @param {boolean} refused */
function ask(refused) {
  question ??= new Promise((resolve) => {
    byId("token-error").hidden = !refused;
    opener.hidden = false;
    dialog.returnValue = field.value = "";
    dialog.showModal();
    dialog.onclose = () => {
      question = undefined;
      declined = dialog.returnValue !== "given";
      if (!declined) token = field.value.trim();
      storage()?.setItem(KEY, token);
      resolve(!declined);
    };
  });
  return question;
}

/**
 * After a 401, whether there is another token to try. Requests share one dialog, and someone who
 * has declined is not asked again.
 * @param {string} refused
 */
export async function replaceToken(refused) {
  return token !== refused || (!declined && ask(refused !== ""));
}

/** @param {() => void} changed */
export function startTokenDialog(changed) {
  opener.hidden = !token;
  opener.addEventListener("click", async () => (await ask(false)) && changed());
  byId("token-cancel").addEventListener("click", () => dialog.close());
}
