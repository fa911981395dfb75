// Work of which only the newest result matters.

/** A run gets this long before a newer one aborts it, so that a dragged slider shows its way. */
const GRACE_MS = 300;

/**
 * Gives a function that asks for a run. No two runs are ever live: the task must change nothing
 * once its signal is aborted.
 * @param {(signal: AbortSignal) => Promise<void>} task
 * @param {(error: Error) => void} failed
 * @param {HTMLElement} region is aria-busy until the last run that was asked for has ended
 */
export function latest(task, failed, region) {
  let controller = new AbortController();
  let grace = Promise.resolve();
  let waiting = false;

  /** @param {AbortSignal} signal */
  async function run(signal) {
    try {
      await task(signal);
    } catch (error) {
      if (!signal.aborted) failed(/** @type {Error} */ (error));
    }
    if (!signal.aborted && !waiting) region.setAttribute("aria-busy", "false");
  }

  return async () => {
    if (waiting) return;
    waiting = true;
    region.setAttribute("aria-busy", "true");
    await grace;
    waiting = false;
    controller.abort();
    controller = new AbortController();
    grace = Promise.race([run(controller.signal), new Promise((resolve) => setTimeout(resolve, GRACE_MS))]);
  };
}
