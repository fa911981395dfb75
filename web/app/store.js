// What the user has chosen, and its copy in the page's URL.
import { formatsOf } from "./catalog.js";
import { queryOf } from "./job.js";

const DEFAULT_WIDTHS = "320,640,1280";
const DEFAULT_FORMATS = "webp,jpeg";

export class Store {
  /** @type {Map<string, string>} */
  options = new Map();
  /** @type {File | undefined} */
  overlay;
  tab = "";
  /** @type {(() => void)[]} */
  #watchers = [];
  #timer = 0;

  /**
   * @param {import("./catalog.js").Option[]} catalog
   * @param {File} sample
   * @param {Record<string, string>} opening the options for a URL that has none
   */
  constructor(catalog, sample, opening) {
    const query = new URLSearchParams(location.search || opening);
    this.opensPlain = !location.search;
    this.catalog = catalog;
    this.files = [sample];
    this.file = sample;
    this.widths = [...new Set((query.get("widths") ?? DEFAULT_WIDTHS).match(/[1-9]\d*/g)?.map(Number))];
    const formats = (query.get("formats") ?? DEFAULT_FORMATS).split(",");
    this.formats = formatsOf(catalog).filter((format) => formats.includes(format));
    // In a URL, a bare name means true.
    this.replace(Object.fromEntries([...query].map(([name, value]) => [name, value || "true"])));
  }

  /** @returns {import("./job.js").Job} */
  get job() {
    return { file: this.file, overlay: this.overlay, options: this.options };
  }

  /** Calls it now, and after every change. @param {() => void} watcher */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher();
  }

  /** @param {Partial<Pick<Store, "options" | "overlay" | "tab" | "files" | "file" | "widths" | "formats">>} changes */
  update(changes) {
    Object.assign(this, changes);
    for (const watcher of this.#watchers) watcher();
    // Browsers limit how often the URL may change.
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => history.replaceState(null, "", this.#url()), 150);
  }

  /**
   * Unknown names, empty values and defaults are left out.
   * @param {Record<string, string>} values
   */
  replace(values) {
    const given = this.catalog.filter((option) => values[option.name] && values[option.name] !== option.default);
    this.update({ options: new Map(given.map(({ name }) => [name, values[name]])) });
  }

  /** @param {Record<string, string>} values */
  set(values) {
    this.replace({ ...Object.fromEntries(this.options), ...values });
  }

  #url() {
    const pairs = new Map(this.options);
    if (this.tab === "many") pairs.set("widths", this.widths.join()).set("formats", this.formats.join());
    return `${location.pathname}${pairs.size ? "?" : ""}${queryOf(pairs)}${this.tab === "try" ? "" : `#${this.tab}`}`;
  }
}
