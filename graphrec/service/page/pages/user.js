// A user's page: their list, their visits, and why each place is listed.

import { changed, current, go, placeAddress, remember, userAddress } from "../address.js";
import { shareBars, weightBars } from "../bars.js";
import { byId, empty, failure, fill, html, notice } from "../dom.js";
import { drawLanes } from "../lanes.js";
import { PlaceMap } from "../map.js";
import { pin, press, row } from "../rows.js";
import { SearchField } from "../search.js";
import { get } from "../service.js";
import { counted, joined, number } from "../text.js";
import { OptionsForm } from "./options.js";

const RANKERS = { new_places: "at any time", next_new: "here and now", next_any: "with revisits" };
const SOURCES = {
  history: "From their visits", friends: "From their friends", popular: "Popular places",
  taste: "From the tastes picked", like: "Like the place named",
};
const KEY = { target: "Recommended", visited: "Visited", other: "Other places", position: "Position" };
/** These parts of the question leave no place out. */
const NOT_FILTERS = ["user", "k", "revisits", "raw", "rotate", "boost"];

export function userPage(about) {
  const form = byId("user-form"), options = new OptionsForm(form);
  const matching = async (text, signal) => (await get("explorer/users", { text }, signal)).rows;
  new SearchField(form.elements.user, async (...typed) => (await matching(...typed)).map((id) => ({ id, name: id })));
  const askWith = (values) => go("user", changed(options.read(), values));
  const onPosition = ({ lat, lng }) => askWith({ near: `${lat.toFixed(5)},${lng.toFixed(5)}` });
  const map = new PlaceMap(byId("user-map"), about, KEY, { onPosition, onChoice: choose });
  let rows = [], visited = new Set();

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    askWith({});
  });
  const askIfChanged = () => `${options.read()}` === `${changed(current().asked, { chosen: "" })}` || askWith({});
  form.addEventListener("change", askIfChanged);
  form.addEventListener("search", ({ target }) => target.value || askIfChanged()); // a field's own cross

  async function show(signal, address, latestAbout) {
    about = latestAbout;
    const asked = changed(address, { chosen: "" });
    options.fit(about);
    options.write(asked);
    if (!asked.get("user")) {
      const [first] = await matching("", signal);
      if (!first) throw new Error("There is no user to show. Type an id.");
      asked.set("user", (form.elements.user.value = first));
      remember({ user: first });
    }
    const user = asked.get("user");
    const [list, { rows: history }] = await Promise.all([
      get("explorer/list", changed(asked, { explain: "true" }), signal),
      get("explorer/visits", changed({ user }, { before: asked.get("at") }), signal),
    ]);
    const alike = history.standing === "unknown" && !list.degraded ? await matching(user, signal) : [];
    rows = list.rows;
    visited = new Set(history.places.map(({ poi }) => poi));
    const ignored = rows[0]?.ignored ? notice(`These places are unknown, and were ignored: ${rows[0].ignored}.`) : "";
    fill({ "user-notes": [standingNote(user, history, list.degraded, alike), rows.length ? ignored : emptyNote(asked)] });
    showList();
    showHistory(history);
    const [lat, lon] = (asked.get("near") ?? "").split(",").map(parseFloat);
    const centre = Number.isFinite(lat + lon) ? { lat, lon } : null;
    map.show({ rows, visits: history.places, centre, hasMap: about.data.located_places > 0 });
    choose(Math.max(rows.findIndex(({ poi }) => poi === address.get("chosen")), 0), false);
  }

  function showList() {
    const items = rows.map(({ poi, rank, name, category, reason, boosted }, at) =>
      row({
        mark: pin(rank),
        name,
        aside: category,
        detail: joined(boosted && "Boosted", reason),
        choose: () => choose(at),
        href: placeAddress(poi),
      }),
    );
    fill({ list: items, source: rows.length ? SOURCES[rows[0].source] ?? "" : "" });
  }

  function choose(index, byHand = true) {
    const chosen = rows[index];
    press(byId("list"), index);
    map.choose(index);
    if (byHand) remember({ chosen: chosen.poi });
    fill({
      chosen: chosen?.name ?? "",
      score: chosen?.score.toFixed(2) ?? "",
      lanes: chosen ? drawLanes(chosen.instances, visited) : [],
      shares: shareBars(chosen?.shares ?? {}),
    });
    showWeights(chosen, about.weights);
  }

  function fail(error) {
    rows = [];
    empty("list", "source", "visits", "visit-count");
    fill({ "user-notes": failure(error) });
    map.show({ hasMap: about.data.located_places > 0 });
    choose(-1, false);
  }

  return { show, fail };
}

function showHistory({ places, place_count, visit_count }) {
  const items = places.map(({ name, visits, last }) => row({ name, aside: joined(`${number(visits)}×`, last) }));
  const part = places.length < place_count ? `the first ${number(places.length)} are shown` : "";
  fill({ visits: items, "visit-count": joined(`${counted(visit_count, "visit")} to ${counted(place_count, "place")}`, part) });
}

function showWeights(chosen, weights) {
  const own = weights.filter(({ ranker }) => ranker === chosen?.ranker);
  const dropped = own.filter(({ kept }) => !kept).map(({ signal }) => signal);
  const none = chosen ? "No learnt ranker made this list, so it has no weights." : "";
  fill({
    ranker: own.length ? RANKERS[chosen.ranker] ?? chosen.ranker : "",
    weights: weightBars(own.filter(({ kept }) => kept)),
    dropped: !own.length ? none : dropped.length ? `The lasso removed: ${dropped.join(", ")}.` : "",
  });
}

function standingNote(user, { standing }, degraded, alike) {
  if (standing === "known") return "";
  if (standing === "new") return notice("This user is newer than the model. Their visits are read live.");
  const who = degraded ? "The model has no user" : "No user has the id";
  const links = alike.slice(0, 4).flatMap((id, at) => [at ? ", " : " Did you mean ", html("a", { href: userAddress(id) }, id)]);
  return notice(`${who} “${user}”, or they have opted out. This is a stranger's list.`, ...links, links.length ? "?" : "");
}

function emptyNote(asked) {
  const names = [...new Set(asked.keys())].filter((name) => !NOT_FILTERS.includes(name));
  const removers = names.map((name) => {
    const without = changed(asked, { [name]: "", ...(name === "near" && { within: "" }) });
    const text = `${name}: ${asked.getAll(name).join(", ")}`;
    return html("li", {}, html("button", { "aria-label": `Remove ${text}`, click: () => go("user", without) }, `${text} ×`));
  });
  if (!removers.length) return notice("No place can be listed for this user. They may have been everywhere, or fail the mapping's conditions on users.");
  return notice("No place passes these filters. Remove one:", html("ul", { class: "chips" }, ...removers));
}
