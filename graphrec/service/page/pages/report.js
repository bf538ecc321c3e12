// A venue's report, as totals and charts.

import { labelledBars, monthColumns } from "../bars.js";
import { caption, html } from "../dom.js";
import { number, percent, spoken } from "../text.js";

export function totals({ visitors, visits, loyalty }) {
  if (!visitors) return [];
  const once = loyalty.find(({ returns }) => returns === "once");
  const figures = {
    Visitors: number(visitors),
    Visits: number(visits),
    "Visits each": (visits / visitors).toFixed(1),
    ...(once && { "Came back": percent(1 - once.visitors / visitors) }),
  };
  return Object.entries(figures).map(([name, figure]) => html("div", {}, html("dt", {}, name), html("dd", {}, figure)));
}

export function charts(report) {
  const chart = (title, unit, rows, draw) =>
    rows.length ? html("section", { class: "chart" }, heading(title, unit), draw(rows)) : "";
  const by = (label, value, format) => (rows) => labelledBars(rows, label, value, format);
  const drawn = [
    chart("When they come", "visits", report.slots, by("slot", "visits")),
    chart("By month", "visits", report.months, monthColumns),
    chart("How far they come", "visitors", report.distances, by("distance", "visitors")),
    chart("How often they come", "visitors", report.loyalty, by("returns", "visitors")),
    chart("Where else they go", "of the visitors", report.tastes, by("category", "share", percent)),
    ...Object.entries(report.attributes).map(([name, rows]) => chart(spoken(name), "visitors", rows, by("value", "visitors"))),
  ];
  return [...report.notes.map(caption), html("div", { class: "charts" }, ...drawn)];
}

const heading = (title, unit) => html("div", { class: "heading" }, html("h2", {}, title), html("small", {}, unit));
