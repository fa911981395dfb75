// Reading Prometheus's text format.
import { sum } from "../lib/numbers.js";

/** @typedef {{name: string, labels: string, value: number}[]} Metrics */

/** @type {(text: string) => Metrics} */
export const parseMetrics = (text) =>
  [...text.matchAll(/^imgcl_(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name, labels = "", value]) => ({
    name,
    labels,
    value: Number(value),
  }));

/**
 * Over the samples whose labels contain `label`.
 * @type {(metrics: Metrics, name: string, label?: string) => number}
 */
export const total = (metrics, name, label = "") =>
  sum(metrics.filter((sample) => sample.name === name && sample.labels.includes(label)).map((sample) => sample.value));

/**
 * Of the routes that make images: how many requests took at most each time.
 * @param {Metrics} metrics
 */
function buckets(metrics) {
  /** @type {Map<number, number>} */
  const counts = new Map();
  for (const { name, labels, value } of metrics) {
    if (name !== "http_request_duration_seconds_bucket" || !/route="\/v1\/(transform|resize)"/.test(labels)) continue;
    const limit = Number(/\ble="([^"]*)"/.exec(labels)?.[1].replace("+Inf", "Infinity"));
    counts.set(limit, (counts.get(limit) ?? 0) + value);
  }
  return counts;
}

/**
 * Seconds that a fraction of the requests between two readings stayed under, estimated as
 * Prometheus does. NaN if there were none.
 * @type {(before: Metrics, now: Metrics, fraction: number) => number}
 */
export function latency(before, now, fraction) {
  const earlier = buckets(before);
  const recent = [...buckets(now)].map(([limit, count]) => ({ limit, count: count - (earlier.get(limit) ?? 0) }));
  const rank = fraction * (recent.at(-1)?.count ?? 0);
  if (rank <= 0) return NaN;
  const index = recent.findIndex(({ count }) => count >= rank);
  const [low, high] = [recent[index - 1] ?? { limit: 0, count: 0 }, recent[index]];
  if (high.limit === Infinity) return low.limit;
  return low.limit + ((high.limit - low.limit) * (rank - low.count)) / (high.count - low.count);
}
