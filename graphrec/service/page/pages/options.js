// The form of a user's page. Its further fields come from the options that the service declares.

import { byId, fill, html } from "../dom.js";
import { spoken } from "../text.js";

const K = { name: "k", type: "int", help: "How many places to list.", example: "10" };
/** The page always explains, and it asks about one user. */
const SET_BY_PAGE = ["reasons", "explain", "together"];

export class OptionsForm {
  #form;
  #about = null;

  constructor(form) {
    this.#form = form;
  }

  /** Offer what this model can answer, and say what its data lacks. */
  fit(about) {
    if (about === this.#about) return;
    this.#about = about;
    const { at, near, category, screen } = this.#form.elements, { data } = about;
    const offer = (field, has, example, lack) => Object.assign(field, { disabled: !has, placeholder: has ? example : lack });
    offer(at, data.timed_visits, "2024-07-05 19:30, or now", "The visits have no times");
    offer(near, data.located_places, "LAT,LON, or click the map", "The places have no coordinates");
    offer(category, about.categories.length, "Any", "The places have no categories");
    screen.replaceChildren(new Option("None", ""), ...about.screens.map((name) => new Option(name)));
    byId("screen-field").hidden = !about.screens.length;
    fill({ categories: about.categories.map((name) => new Option("", name)), options: [] });
    const isFurther = ({ name }) => !SET_BY_PAGE.includes(name) && !this.#form.elements[name];
    fill({ options: [K, ...about.options].filter(isFurther).map(furtherField) });
  }

  write(asked) {
    for (const field of this.#fields()) {
      if (field.type === "checkbox") field.checked = asked.get(field.name) === "true";
      else field.value = asked.getAll(field.name).join("\n");
    }
    this.#form.elements.within.disabled = !asked.get("near");
    const further = this.#fields().filter((field) => byId("options").contains(field) && asked.has(field.name));
    byId("option-count").textContent = further.length || "";
  }

  /** A text area holds one value on each line. */
  read() {
    const pairs = [...new FormData(this.#form)].flatMap(([name, text]) =>
      text.split("\n").map((value) => [name, value.trim()]),
    );
    const asked = new URLSearchParams(pairs.filter(([, value]) => value));
    if (!asked.has("near")) asked.delete("within");
    return asked;
  }

  #fields() {
    return [...this.#form.elements].filter((field) => field.name);
  }
}

function furtherField({ name, type, help, example }) {
  const shared = { name, id: `option-${name}`, "aria-describedby": `help-${name}`, spellcheck: false };
  const field = {
    bool: () => html("input", { ...shared, type: "checkbox", value: "true" }),
    list: () => html("textarea", { ...shared, rows: 1, placeholder: `${example ?? "POI"}, one on each line` }),
  }[type]?.() ?? html("input", { ...shared, placeholder: example ?? "" });
  const words = help.split("`").map((part, at) => (at % 2 ? html("code", {}, part) : part));
  return html("div", {}, html("label", { for: field.id }, spoken(name)), field, html("small", { id: `help-${name}` }, ...words));
}
