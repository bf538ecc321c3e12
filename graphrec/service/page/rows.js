// The rows of a list, and which of them is chosen.

import { html } from "./dom.js";

/** `choose` makes the row a button, and `href` gives it a link to its own page. */
export function row({ mark, name, aside = "", detail = "", choose, href }) {
  if (name.startsWith(`${aside} (`)) aside = ""; // a place with no name goes by its category
  const title = html("span", { class: "name" }, html("b", {}, name), html("small", {}, aside));
  const text = html("span", { class: "text" }, title, detail && html("small", { class: "detail" }, detail));
  const [tag, role] = choose ? ["button", { click: choose }] : href ? ["a", { href }] : ["span", {}];
  const body = html(tag, { class: "row", title: name, ...role }, mark ?? "", text);
  const link = choose && href && html("a", { class: "open", href, "aria-label": `Open ${name}`, title: "Open its page" }, "›");
  return html("li", {}, body, link || "");
}

export const pin = (rank) => html("span", { class: "pin" }, rank);

export const ordinal = (rank) => html("span", { class: "ordinal" }, rank);

export function press(list, index) {
  list.querySelectorAll("button.row").forEach((button, at) => (button.ariaPressed = at === index));
}
