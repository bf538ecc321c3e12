// A score's shares and the model's path weights, as rows of bars.

import { html } from "./dom.js";

const SHARES_SHOWN = 6;

/** The largest shares and the rest, so that the rows add up to the score. */
export function shareBars(shares) {
  const sorted = Object.entries(shares).toSorted((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const rest = sorted.splice(SHARES_SHOWN);
  if (rest.length) sorted.push([`${rest.length} others`, rest.reduce((sum, it) => sum + it[1], 0)]);
  const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
  return bars(sorted.map(([name, value]) => ({ name, value, path: "" })), signed);
}

export function weightBars(weights) {
  const rows = weights.map(({ signal, path, importance }) => ({ name: signal, path, value: importance }));
  return bars(rows, (value) => `${(100 * value).toFixed(1)}%`);
}

function bars(rows, format) {
  const largest = Math.max(...rows.map(({ value }) => Math.abs(value))) || 1;
  return rows.map(({ name, path, value }) => {
    const bar = html("i", { class: value < 0 ? "negative" : "" });
    bar.style.width = `${(100 * Math.abs(value)) / largest}%`;
    const title = html("span", { title: `${name} ${path}` }, name, html("code", {}, path));
    return html("li", {}, title, html("data", { value }, format(value)), bar);
  });
}
