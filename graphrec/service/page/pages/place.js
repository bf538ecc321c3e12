// A place's page: the venue's report, the places around it, and its audience.

import { changed, current, go, placeAddress, remember, userAddress } from "../address.js";
import { byId, caption, empty, failure, fill, html } from "../dom.js";
import { PlaceMap } from "../map.js";
import { ordinal, pin, press, row } from "../rows.js";
import { SearchField } from "../search.js";
import { download, get } from "../service.js";
import { selectTab, selectedTab } from "../tabs.js";
import { counted, distance, joined, percent, spoken } from "../text.js";
import { charts, totals } from "./report.js";

const AUDIENCE = 100;
const KEY = { position: "This place", target: "Listed", other: "Other places" };
/** By tab: what its list is, and what is said when that is empty. */
const LISTS = {
  like: ["What an app would show on this place's page.", "No place is like this one."],
  competitors: ["Places of its kind where its visitors also go.", "No place of its kind shares three of its visitors."],
  came_from: ["Where visitors were in the four hours before.", "No place is known to have sent three people here."],
};

export function placePage(about) {
  const form = byId("place-form"), tabs = byId("place-tabs");
  const matching = async (text, signal) =>
    (await get("explorer/places", { text }, signal)).rows.map((place) => ({ id: place.poi, ...place }));
  const field = new SearchField(form.elements.poi, matching);
  const map = new PlaceMap(byId("place-map"), about, KEY, { onChoice: choose });
  let place = null, lists = {}, audience = null;

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    go("place", changed(current().asked, { poi: field.value }));
  });
  byId("slot").addEventListener("change", ({ target }) => go("place", changed(current().asked, { slot: target.value })));
  byId("download").addEventListener("click", () =>
    download("audience", changed(audience, { format: "csv" }), "audience.csv").catch((error) => fill({ audience: failure(error) })),
  );
  tabs.addEventListener("change", () => {
    remember({ tab: selectedTab(tabs) });
    showMap();
  });

  async function show(signal, asked, latestAbout) {
    about = latestAbout;
    selectTab(tabs, asked.get("tab"));
    fill({ slot: [new Option("Any", ""), ...about.slots.map((slot) => new Option(spoken(slot), slot))] });
    byId("slot").value = asked.get("slot") ?? "";
    byId("slot-field").hidden = !about.slots.length;
    const poi = asked.get("poi") || (await matching("", signal))[0]?.poi;
    if (!poi) throw new Error("The model has no place that may be shown.");
    if (poi !== place?.poi) field.show(poi);
    const found = (await get("explorer/place", { poi }, signal)).rows;
    if (found.poi !== place?.poi) clear();
    place = found;
    remember({ poi: place.poi });
    field.show(place.poi, place.name);
    fill({ "place-name": place.name, "place-facts": joined(place.category || "No category", place.poi !== place.name && place.poi) });
    showMap();
    // Each part has its own reasons to be refused, and then the others still show.
    const part = (path, parameters, draw, refused) =>
      get(path, parameters, signal).then(({ rows }) => draw(rows), (error) => signal.aborted || refused(error));
    audience = changed({ poi: place.poi, k: AUDIENCE }, { slot: asked.get("slot") });
    await Promise.all([
      part("explorer/report", { poi: place.poi }, showReport, (error) => {
        fill({ report: failure(error), totals: [] });
        for (const name of ["competitors", "came_from"]) refuse(name, error);
      }),
      part("explorer/like", { poi: place.poi }, (rows) => showList("like", rows), (error) => refuse("like", error)),
      part("audience", audience, showAudience, (error) => showAudience([], failure(error))),
    ]);
  }

  function showReport(report) {
    fill({ totals: totals(report), report: charts(report) });
    for (const name of ["competitors", "came_from"]) {
      const rows = report[name].map((it, at) => ({
        ...it,
        rank: at + 1,
        category: it.km === null ? "" : distance(it.km),
        reason: `${counted(it.visitors, "visitor")} of this place, or ${percent(it.share)}`,
      }));
      showList(name, rows);
    }
    if (!about.slots.length) fill({ came_from: caption("The visits have no time of day, so this is not known.") });
  }

  function showList(list, rows) {
    const items = rows.map(({ poi, rank, name, category, reason }, at) =>
      row({ mark: pin(rank), name, aside: category, detail: reason, choose: () => choose(at), href: placeAddress(poi) }),
    );
    lists[list] = rows;
    fill({ [list]: [caption(LISTS[list][rows.length ? 0 : 1]), html("ol", { class: "rows" }, ...items)] });
    if (list === selectedTab(tabs)) showMap();
  }

  function refuse(list, error) {
    showList(list, []);
    fill({ [list]: caption(error.message) });
  }

  function showMap() {
    map.show({ rows: lists[selectedTab(tabs)], centre: place, hasMap: about.data.located_places > 0 });
    press(byId(selectedTab(tabs)), -1);
  }

  function choose(index) {
    press(byId(selectedTab(tabs)), index);
    map.choose(index);
  }

  function showAudience(rows, otherwise = caption("Nobody within reach has yet to come.")) {
    const items = rows.map(({ user, rank, score, reason }) => {
      const href = userAddress(user);
      return row({ mark: ordinal(rank), name: user, aside: score.toPrecision(2), detail: reason, href });
    });
    fill({ audience: rows.length ? html("ol", { class: "rows" }, ...items) : otherwise });
    byId("download").hidden = !rows.length;
  }

  function clear() {
    place = null;
    lists = {};
    empty("place-name", "place-facts", "place-notes", "totals", "report", ...Object.keys(LISTS));
    showAudience([], "");
  }

  function fail(error) {
    clear();
    fill({ "place-notes": failure(error) });
    showMap();
  }

  return { show, fail };
}
