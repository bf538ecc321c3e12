// The map. Without tiles, a grid, a scale and the other places give it its shape.

import { placeAddress } from "./address.js";
import { html } from "./dom.js";
import { get, latestOnly } from "./service.js";
import { spread } from "./spread.js";
import { counted } from "./text.js";

const LANDMARKS = 8, REACH_PX = 7, MARGIN_PX = 46, CELL_PX = 5;
const SIDES = ["right", "left", "below", "above"];
// A canvas cannot follow the theme, so this grey suits both.
const DOT = { radius: 1.5, stroke: false, fillColor: "#8793a5", fillOpacity: 0.6, interactive: false };
const located = (places) => places.filter((place) => place.lat !== null);
const label = (text) => html("span", {}, text); // Leaflet reads a string as markup
const icon = (element, size) => L.divIcon({ html: element, className: "", iconSize: [size, size] });
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

export class PlaceMap {
  #map;
  #layers;
  #actions;
  #note = html("p", { class: "no-map" }, "These places have no coordinates, so there is no map.");
  #shown = { rows: [], visits: [], centre: null };
  #chosen = -1;
  #pins = new Map();
  #others = [];

  /** `key` gives the legend's words by class. `actions` has `onChoice`, and perhaps `onPosition`. */
  constructor(element, { tiles, tiles_credit }, key, actions) {
    const map = L.map(element, { attributionControl: false, fadeAnimation: false, maxZoom: 18, zoomSnap: 0.25 });
    this.#map = map.setView([0, 0], 1);
    this.#actions = actions;
    map.createPane("backdrop").style.zIndex = 300;
    const groups = ["others", "visits", "names", "links", "list", "centre"];
    this.#layers = Object.fromEntries(groups.map((name) => [name, L.layerGroup().addTo(map)]));
    const Grid = L.GridLayer.extend({ createTile: () => html("div", { class: "graticule" }) });
    (tiles ? L.tileLayer(tiles, { className: "tiles" }) : new Grid({ tileSize: 64 })).addTo(map);
    L.control.scale({ imperial: false }).addTo(map);
    const entries = Object.entries(key).map(([name, text]) => html("li", { class: name }, text));
    const credit = tiles_credit && html("li", { class: "credit" }, tiles_credit);
    element.after(html("ul", { class: "key", "aria-label": "Key" }, ...entries, credit), this.#note);

    const renderer = L.canvas({ pane: "backdrop" });
    const survey = latestOnly(
      async (signal) => {
        const [west, south, east, north] = map.getBounds().pad(0.3).toBBoxString().split(",");
        const { rows } = await get("explorer/backdrop", { south, north, west, east }, signal);
        // The most visited place of each small cell, or a city's centre would be one grey blot.
        const cells = Map.groupBy(rows, (place) => `${map.project(place).divideBy(CELL_PX).floor()}`);
        this.#others = [...cells.values()].map(([first]) => first);
        this.#fill("others", this.#others, (place) => L.circleMarker(place, { ...DOT, renderer }));
      },
      () => this.#layers.others.clearLayers(), // the header tells of an outage
    );
    map.on("moveend", () => {
      if (element.offsetWidth) survey();
      this.#placeNames();
    });
    map.on("zoomend", () => this.#drawList());
    map.on("click", (event) => this.#offer(event));
    map.on("dblclick", () => map.closePopup());
    new ResizeObserver(() => element.offsetWidth && map.invalidateSize()).observe(element);
  }

  /** `centre` is a position or a venue. The map moves to show it and all the pins. */
  show({ rows = [], visits = [], centre = null, hasMap = true }) {
    this.#shown = { rows, visits: located(visits), centre: centre && located([centre])[0] };
    this.#note.hidden = hasMap;
    this.#chosen = -1;
    this.#map.closePopup().invalidateSize();
    this.#frame();
    this.#drawVisits();
    this.#drawList();
  }

  /** Mark a place, and join it to the visited places that its paths begin with. */
  choose(index) {
    this.#chosen = index;
    this.#drawChoice();
    const marker = this.#pins.get(index);
    if (marker) this.#map.panInside(marker.getLatLng(), { padding: [20, 20], animate: false });
  }

  #frame() {
    const { rows, visits, centre } = this.#shown, wanted = [...located(rows), ...(centre ? [centre] : [])];
    if (!wanted.length && !visits.length) return;
    // Only the visits around the list count, or a trip abroad would shrink the city to a dot.
    const around = wanted.length ? L.latLngBounds(wanted).pad(0.25) : L.latLngBounds(visits);
    const bounds = L.latLngBounds([...wanted, ...visits.filter((place) => around.contains(place))]);
    const padding = { paddingTopLeft: [MARGIN_PX + 16, MARGIN_PX / 2], paddingBottomRight: [MARGIN_PX, MARGIN_PX] };
    this.#map.fitBounds(bounds, { ...padding, maxZoom: 16, animate: false });
  }

  #drawVisits() {
    const often = this.#shown.visits.toSorted((a, b) => b.visits - a.visits);
    const radius = (place) => Math.min(2.5 + 1.3 * Math.sqrt(place.visits), 12);
    this.#fill("visits", often, (place) =>
      L.circleMarker(place, { radius: radius(place), className: "visit" }).bindTooltip(
        label(`${place.name}, ${counted(place.visits, "visit")}`),
      ),
    );
    this.#fill("names", often.slice(0, LANDMARKS), (place) => {
      const name = html("span", { class: "landmark" }, place.name);
      name.style.setProperty("--gap", `${radius(place) + 3}px`);
      return L.marker(place, { icon: icon(name, 0), pane: "shadowPane", interactive: false, keyboard: false });
    });
  }

  #drawList() {
    const { rows, centre } = this.#shown, map = this.#map, listed = located(rows);
    const inPixels = (places) => places.map((place) => map.project(place));
    // The buttons are on the left, and the key and the scale are along the bottom.
    const { min, max } = map.getPixelBounds(), sight = L.bounds(min.add([54, 14]), max.subtract([14, 44]));
    const spots = spread(inPixels(listed), inPixels(centre ? [centre] : []), (spot) => sight.contains(spot));
    this.#pins.clear();
    this.#fill("list", listed, (row, at) => {
      const index = rows.indexOf(row), spot = map.unproject(spots[at]);
      // The list beside the map does the same for the keyboard.
      const marker = L.marker(spot, { icon: icon(html("span", { class: "pin" }, row.rank), 24), keyboard: false })
        .on("click", () => this.#actions.onChoice(index))
        .bindTooltip(label(row.name), { direction: "top", offset: [0, -12] });
      this.#pins.set(index, marker);
      const style = { className: "leader", interactive: false };
      return L.layerGroup([L.polyline([row, spot], style), L.circleMarker(row, { ...style, radius: 1.5 }), marker]);
    });
    const here = { icon: icon(html("span", { class: "here" }), 20), interactive: false, keyboard: false };
    this.#fill("centre", centre ? [centre] : [], (at) => L.marker(at, here));
    this.#drawChoice();
    this.#placeNames();
  }

  #drawChoice() {
    for (const [index, marker] of this.#pins) {
      marker.getElement().firstChild.classList.toggle("chosen", index === this.#chosen);
    }
    const { rows, visits } = this.#shown, end = this.#pins.get(this.#chosen)?.getLatLng();
    const instances = (end && rows[this.#chosen].instances) ?? [];
    const starts = new Set(instances.filter(({ types }) => types[1] === "P").map(({ nodes }) => nodes[1]));
    this.#fill("links", visits.filter(({ poi }) => starts.has(poi)), (start) =>
      L.polyline([start, end], { className: "tie", interactive: false }),
    );
  }

  /** A click changes nothing by itself, since it may be the first half of a double click. */
  #offer({ latlng, layerPoint }) {
    const away = (place) => this.#map.latLngToLayerPoint(place).distanceTo(layerPoint);
    const [place] = this.#others.filter((it) => away(it) <= REACH_PX).toSorted((a, b) => away(a) - away(b));
    const { onPosition } = this.#actions;
    const offers = [
      place && html("a", { href: placeAddress(place.poi) }, place.name || "Open this place"),
      onPosition && html("button", { class: "link", click: () => onPosition(latlng.wrap()) }, "Ask from here"),
    ].filter(Boolean);
    const options = { closeButton: false, autoPan: false, offset: [0, -2] };
    if (offers.length) this.#map.openPopup(html("div", { class: "offers" }, ...offers), latlng, options);
  }

  /** Put each name on a free side of its place, or hide it. */
  #placeNames() {
    const all = (selector) => [...this.#map.getContainer().parentElement.querySelectorAll(selector)];
    const taken = all(".pin, .here, .key, .leaflet-control").map((it) => it.getBoundingClientRect());
    const edge = this.#map.getContainer().getBoundingClientRect();
    const fits = (box) => edge.left < box.left && box.right < edge.right && edge.top < box.top && box.bottom < edge.bottom;
    for (const name of all(".landmark")) {
      const side = SIDES.find((side) => {
        name.dataset.side = side;
        const own = name.getBoundingClientRect();
        return fits(own) && !taken.some((other) => overlap(own, other));
      });
      name.dataset.side = side ?? "none";
      if (side) taken.push(name.getBoundingClientRect());
    }
  }

  #fill(name, places, draw) {
    const layer = this.#layers[name].clearLayers();
    places.forEach((place, index) => layer.addLayer(draw(place, index)));
  }
}
