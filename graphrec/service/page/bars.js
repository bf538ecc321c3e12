// Figures as rows and columns of bars.

import { html } from "./dom.js";
import { counted, number, percent, spoken } from "./text.js";

const SHARES_SHOWN = 7, FEWEST_COLUMNS = 5;

/** The largest shares and the rest, so that the rows add up to the score. */
export function shareBars(shares) {
  const sorted = Object.entries(shares).toSorted((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const rest = sorted.length > SHARES_SHOWN + 1 ? sorted.splice(SHARES_SHOWN) : [];
  if (rest.length) sorted.push([`${rest.length} others`, rest.reduce((sum, it) => sum + it[1], 0)]);
  const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
  return bars(sorted.map(([name, value]) => ({ name, value })), signed);
}

export function weightBars(weights) {
  const rows = weights.map(({ signal, path, importance }) => ({ name: signal, path, value: importance }));
  return bars(rows, (value) => percent(value, 1));
}

export function bars(rows, format = number) {
  const largest = Math.max(...rows.map(({ value }) => Math.abs(value)));
  return rows.map(({ name, path = "", value }) =>
    html(
      "li",
      {},
      html("span", { title: `${name} ${path}` }, name, path && html("code", {}, path)),
      html("data", { value }, format(value)),
      meter(value, largest),
    ),
  );
}

export const meter = (value, largest) =>
  sized(html("i", { class: value < 0 ? "meter negative" : "meter" }), Math.abs(value) / largest);

/** Visits by month. A month that the report does not give has no column. */
export function monthColumns(rows) {
  const indexOf = (month) => 12 * Number(month.slice(0, 4)) + Number(month.slice(5)) - 1;
  const months = rows.filter(({ month }) => month !== "other");
  if (months.length < FEWEST_COLUMNS) return labelledBars(rows, "month", "visits");
  const largest = Math.max(...months.map(({ visits }) => visits)), first = indexOf(months[0].month);
  const columns = months.map(({ month, visits }) => {
    const title = `${month}: ${counted(visits, "visit")}`;
    const column = sized(html("li", { title, "aria-label": title }), visits / largest);
    column.style.gridColumn = indexOf(month) - first + 1;
    return column;
  });
  const axis = [months[0].month, `peak ${number(largest)}`, months.at(-1).month];
  const other = rows.find(({ month }) => month === "other");
  return html(
    "div",
    {},
    html("ol", { class: "columns" }, ...columns),
    html("p", { class: "axis" }, ...axis.map((text) => html("span", {}, text))),
    other ? html("p", { class: "axis" }, `${counted(other.visits, "visit")} in other months`) : "",
  );
}

export const labelledBars = (rows, label, value, format) =>
  html("ul", { class: "bars level" }, ...bars(rows.map((it) => ({ name: spoken(it[label]), value: it[value] })), format));

function sized(element, part) {
  element.style.setProperty("--part", part || 0);
  return element;
}
