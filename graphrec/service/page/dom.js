// Elements are built from nodes and never from markup, so that a name stays text.

export const byId = (id) => document.getElementById(id);

/** An attribute whose value is a function is the listener for that event. */
export const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replace what the elements with these ids hold. */
export function fill(contents) {
  for (const [id, children] of Object.entries(contents)) byId(id).replaceChildren(...[children].flat());
}

export const empty = (...ids) => ids.forEach((id) => byId(id).replaceChildren());

export const caption = (text) => html("p", { class: "caption" }, text);

export const notice = (...children) => html("div", { class: "notice" }, ...children);

export const failure = (error) => html("div", { class: "notice error", role: "alert" }, error.message);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value instanceof Function) element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}
