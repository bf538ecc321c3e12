// A field that offers matches as one types. Enter without a match takes the text as it stands.

import { html } from "./dom.js";
import { latestOnly } from "./service.js";

const PAUSE_MS = 150;

export class SearchField {
  #field;
  #list;
  #matches = [];
  #active = -1;
  #node = null;
  #timer;

  /** `find(text, signal)` gives rows of `id, name` and perhaps `category`. */
  constructor(field, find) {
    this.#field = field;
    this.#list = html("ul", { id: `${field.name}-matches`, class: "matches", role: "listbox", tabindex: -1 });
    this.#list.ariaLabel = "Matches";
    // Inside the label, the matches would become part of the field's name.
    const label = field.parentElement, box = html("div", { class: "search" });
    label.replaceWith(box);
    box.append(label, this.#list);
    Object.assign(field, { role: "combobox", ariaAutoComplete: "list" });
    field.setAttribute("aria-controls", this.#list.id);
    this.#close();

    this.search = latestOnly(
      async (signal, text) => this.#open(await find(text, signal)),
      (error) => this.#open([], error.message),
    );
    field.addEventListener("input", () => this.#searchSoon(this.value));
    field.addEventListener("focus", () => field.select());
    field.addEventListener("click", () => this.#list.hidden && this.#searchAnew());
    field.addEventListener("keydown", (event) => this.#onKey(event));
    field.addEventListener("blur", () => this.#close());
    field.form.addEventListener("submit", () => this.#close());
    this.#list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus
  }

  /** The id of the node on show, or else what was typed. */
  get value() {
    return this.#node?.name === this.#field.value ? this.#node.id : this.#field.value.trim();
  }

  show(id, name = id) {
    this.#node = { id, name };
    this.#field.value = name;
  }

  #searchAnew() {
    this.#searchSoon(this.#node?.name === this.#field.value ? "" : this.value);
  }

  #searchSoon(text) {
    clearTimeout(this.#timer);
    this.#activate(-1);
    this.#timer = setTimeout(() => this.search(text), PAUSE_MS);
  }

  #onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key], count = this.#matches.length;
    if (step && this.#list.hidden) this.#searchAnew();
    else if (step && count) this.#activate((Math.max(this.#active, -(step > 0)) + step + count) % count);
    else if (event.key === "Enter" && this.#active >= 0) this.#choose(this.#matches[this.#active]);
    else if (event.key === "Escape") this.#close();
    else return;
    event.preventDefault();
  }

  #choose({ id, name }) {
    this.show(id, name);
    this.#field.form.requestSubmit();
  }

  #activate(index) {
    this.#active = index;
    [...this.#list.children].forEach((option, at) => (option.ariaSelected = at === index));
    this.#field.setAttribute("aria-activedescendant", this.#list.children[index]?.id ?? "");
  }

  #open(matches, otherwise = "Nothing matches.") {
    const options = matches.map((match, at) =>
      html(
        "li",
        { id: `${this.#list.id}-${at}`, role: "option", click: () => this.#choose(match) },
        html("span", {}, match.name),
        html("small", {}, match.category ?? ""),
      ),
    );
    const none = html("li", { class: "caption", role: "option", "aria-disabled": true }, otherwise);
    this.#matches = matches;
    this.#list.replaceChildren(...(options.length ? options : [none]));
    this.#list.hidden = false;
    this.#field.ariaExpanded = true;
    this.#activate(-1);
  }

  #close() {
    clearTimeout(this.#timer);
    this.search?.abort();
    this.#activate(-1);
    this.#list.hidden = true;
    this.#field.ariaExpanded = false;
  }
}
