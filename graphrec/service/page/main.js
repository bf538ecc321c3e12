// The explorer: reads the form, asks the service, and fills the panels.

import { shareBars, weightBars } from "./bars.js";
import { byId, counted, html, nameOf } from "./dom.js";
import { PlaceMap } from "./map.js";
import { drawPaths } from "./paths.js";
import { get, latestOnly } from "./service.js";

const RANKERS = { new_places: "any time", next_new: "here and now", next_any: "with revisits" };
const SOURCES = { history: "from their visits", friends: "from their friends", popular: "popular places" };

const buttons = new Map();
let about, map, framedUser;

const ask = latestOnly(fetchAnswer, showAnswer, (error) => {
  showProblem(error);
  showList([]);
});
const suggest = latestOnly((text) => get("explorer/users", { text }), showUsers, showProblem);
const survey = latestOnly(
  (view) => get("explorer/places", view),
  ({ rows }) => map.showOthers(rows),
  showProblem,
);

async function start() {
  showAbout(await get("explorer/about"));
  map = new PlaceMap(byId("map"), about.tiles, { onPosition, onChoice: choose, onView: survey });
  byId("question").addEventListener("change", ask);
  byId("question").addEventListener("submit", (event) => event.preventDefault());
  for (const field of document.querySelectorAll("[type=search]")) {
    field.addEventListener("input", () => field.value || field.id === "user" || ask());
  }
  byId("user").addEventListener("input", ({ target }) => suggest(target.value.trim()));
  byId("ranker").addEventListener("change", showWeights);
  await suggest("");
  byId("user").value ||= byId("users").options[0]?.value ?? "";
  await ask();
}

function onPosition({ lat, lng }) {
  byId("near").value = `${lat.toFixed(5)},${lng.toFixed(5)}`;
  ask();
}

async function fetchAnswer() {
  const fields = ["user", "at", "near", "within", "category"];
  const asked = Object.fromEntries(fields.map((id) => [id, byId(id).value.trim()]));
  byId("within").disabled = !asked.near;
  if (!asked.near) asked.within = "";
  if (!asked.user) throw new Error("Type part of a user's id, and choose one.");
  asked.revisits = byId("revisits").checked;
  const [list, visits] = await Promise.all([
    get("recommend", { ...asked, explain: true }),
    get("explorer/visits", { user: asked.user, before: asked.at }),
  ]);
  if (list.model !== about.id) showAbout(await get("explorer/about"));
  return { asked, list, visits: visits.rows };
}

function showAnswer({ asked, list, visits }) {
  showProblem(null);
  byId("degraded").hidden = !list.degraded;
  const ranker = asked.revisits ? "next_any" : asked.at || asked.near ? "next_new" : "new_places";
  if (about.weights.some((row) => row.ranker === ranker)) byId("ranker").value = ranker;
  showWeights();
  const [lat, lon] = asked.near.split(",").map(parseFloat);
  map.showPosition(Number.isFinite(lat + lon) ? { lat, lon } : null);
  showVisits(visits);
  if (asked.user !== framedUser || !map.shows(list.rows)) map.frame(list.rows, visits);
  framedUser = asked.user;
  showList(list.rows);
}

function showList(rows) {
  buttons.clear();
  for (const row of rows) {
    const text = html("div", {}, html("b", {}, nameOf(row)), html("small", {}, row.reason));
    const title = [nameOf(row), row.category, row.reason].filter(Boolean).join("\n");
    buttons.set(row, html("button", { title }, html("span", { class: "pin" }, row.rank), text));
    buttons.get(row).addEventListener("click", () => choose(row));
  }
  byId("list").replaceChildren(...[...buttons.values()].map((button) => html("li", {}, button)));
  byId("source").textContent = rows.length ? SOURCES[rows[0].source] : "nothing";
  map.showList(rows);
  choose(rows[0]);
}

function choose(row) {
  for (const [own, button] of buttons) button.setAttribute("aria-pressed", own === row);
  map.choose(row);
  byId("chosen").textContent = row ? nameOf(row) : "a place";
  byId("score").textContent = row ? row.score.toFixed(2) : "";
  byId("paths").replaceChildren(row ? drawPaths(row.instances) : "");
  byId("shares").replaceChildren(...shareBars(row?.shares ?? {}));
}

function showVisits(places) {
  const total = places.reduce((sum, place) => sum + place.visits, 0);
  byId("visit-count").textContent = `${counted(places.length, "place")}, ${counted(total, "visit")}`;
  const items = places.map((place) => {
    const when = `${place.visits}× ${place.last.slice(0, 10)}`;
    return html("li", {}, html("span", {}, nameOf(place)), html("small", {}, when));
  });
  byId("visits").replaceChildren(...items);
  map.showVisits(places);
}

function showAbout(fetched) {
  about = fetched;
  const { users, places, timed_visits, located_places } = about.data;
  const size = `${counted(users, "user")}, ${counted(places, "place")}`;
  byId("about").textContent = `${about.model} · ${size} · trained ${about.trained_at.slice(0, 10)}`;
  byId("synthetic").hidden = !about.synthetic;
  byId("credit").hidden = !about.tiles_credit;
  byId("credit").textContent = about.tiles_credit;
  byId("at").disabled = !timed_visits;
  byId("near").disabled = !located_places;
  byId("no-map").hidden = located_places > 0;
  byId("categories").replaceChildren(...about.categories.map((name) => new Option("", name)));
  const rankers = [...new Set(about.weights.map((row) => row.ranker))];
  byId("ranker").replaceChildren(...rankers.map((name) => new Option(RANKERS[name] ?? name, name)));
  byId("ranker").hidden = !rankers.length;
}

function showWeights() {
  const own = about.weights.filter((row) => row.ranker === byId("ranker").value);
  const dropped = own.filter((row) => !row.kept).map((row) => row.signal);
  byId("weights").replaceChildren(...weightBars(own.filter((row) => row.kept)));
  byId("dropped").textContent = !own.length
    ? "This model serves fixed rules, so it has no learnt weights."
    : dropped.length ? `The lasso removed: ${dropped.join(", ")}.` : "";
}

function showUsers({ rows }) {
  byId("users").replaceChildren(...rows.map((id) => new Option("", id)));
}

function showProblem(error) {
  byId("problem").hidden = !error;
  byId("problem").textContent = error?.message ?? "";
}

start().catch(showProblem);
