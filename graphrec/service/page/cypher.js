// A query, coloured, with a button that copies it.

import { caption, html } from "./dom.js";

const KINDS = ["comment", "name", "string", "keyword"];
const TOKENS = /(\/\/.*)|(`[^`]*`)|("(?:[^"\\]|\\.)*"|'[^']*')|\b([A-Z]{2,})\b|\w+|[^]/g;

export function queryBlock({ text, missing }) {
  const tokens = [...text.matchAll(TOKENS)].map(([token, ...groups]) => {
    const kind = KINDS[groups.findIndex(Boolean)];
    return kind ? html("span", { class: kind }, token) : token;
  });
  const code = html("pre", { tabindex: 0 }, ...tokens);
  code.normalize();
  const copy = async ({ target }) => {
    getSelection().selectAllChildren(code);
    // Over plain HTTP, only loopback has a clipboard.
    await navigator.clipboard?.writeText(text);
    target.textContent = navigator.clipboard ? "Copied" : "Selected";
  };
  const note = missing.length
    ? `“graphrec paths cypher” prints it with ${missing.map((name) => `$${name}`).join(" and ")} filled in.`
    : "It runs as it stands in Neo4j Browser.";
  return [html("div", { class: "heading" }, caption(note), html("button", { class: "link", click: copy }, "Copy")), code];
}
