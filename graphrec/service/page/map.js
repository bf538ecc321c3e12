// The map. Without tiles, a grid, a scale and the other places give it its shape.

import { counted, html, nameOf } from "./dom.js";

const LANDMARKS = 8;
const SIDES = ["right", "left", "below", "above"];
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const located = (places) => places.filter((place) => place.lat !== null);
const label = (text) => html("span", {}, text); // Leaflet reads a string as markup
const overlap = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

export class PlaceMap {
  #map;
  #pins = new Map();
  #points = new Map();
  #layers;

  constructor(element, tiles, { onPosition, onChoice, onView }) {
    const map = L.map(element, { attributionControl: false, maxZoom: 18, zoomSnap: 0.25 });
    this.#map = map.setView([0, 0], 1);
    this.onChoice = onChoice;
    map.createPane("backdrop").style.zIndex = 300;
    this.backdrop = L.canvas({ pane: "backdrop" });
    const groups = ["others", "visits", "names", "links", "list", "position"];
    this.#layers = Object.fromEntries(groups.map((name) => [name, L.layerGroup().addTo(map)]));
    const Grid = L.GridLayer.extend({ createTile: () => html("div", { class: "graticule" }) });
    (tiles ? L.tileLayer(tiles, { opacity: 0.6 }) : new Grid({ tileSize: 64 })).addTo(map);
    L.control.scale({ imperial: false }).addTo(map);
    map.on("click", ({ latlng }) => onPosition(latlng.wrap()));
    map.on("moveend", () => {
      const [west, south, east, north] = map.getBounds().pad(0.3).toBBoxString().split(",");
      onView({ south, north, west, east });
      this.#placeNames();
    });
  }

  showOthers(places) {
    const style = { renderer: this.backdrop, radius: 2, stroke: false, fillOpacity: 0.7 };
    style.fillColor = colour("other");
    this.#fill("others", places, (place) => L.circleMarker(place, style));
  }

  showVisits(places) {
    const often = located(places).toSorted((a, b) => b.visits - a.visits);
    const style = { color: "#fff", weight: 1, fillColor: colour("visited"), fillOpacity: 0.75 };
    this.#points = new Map(often.map((place) => [place.poi, place]));
    const radius = (place) => Math.min(3 + 1.6 * Math.sqrt(place.visits), 13);
    this.#fill("visits", often, (place) =>
      L.circleMarker(place, { ...style, radius: radius(place), className: "visit" }).bindTooltip(
        label(`${nameOf(place)}, ${counted(place.visits, "visit")}`),
      ),
    );
    this.#fill("names", often.slice(0, LANDMARKS), (place) => {
      const name = html("span", { class: "landmark" }, nameOf(place));
      name.style.setProperty("--gap", `${radius(place) + 3}px`);
      const icon = L.divIcon({ html: name, className: "", iconSize: [0, 0] });
      return L.marker(place, { icon, pane: "shadowPane", interactive: false, keyboard: false });
    });
  }

  showList(rows) {
    this.#pins.clear();
    this.#fill("list", rows, (row) => {
      const pin = html("span", { class: "pin" }, row.rank);
      const icon = L.divIcon({ html: pin, className: "", iconSize: [24, 24] });
      const marker = L.marker(row, { icon }).on("click", () => this.onChoice(row));
      this.#pins.set(row, { pin, marker });
      return marker.bindTooltip(label(nameOf(row)), { direction: "top", offset: [0, -12] });
    });
    this.#placeNames();
  }

  showPosition(position) {
    const icon = L.divIcon({ className: "here", iconSize: [18, 18] });
    const options = { icon, interactive: false, zIndexOffset: 2000 };
    this.#fill("position", position ? [position] : [], (at) => L.marker(at, options));
  }

  /** Mark a place, and join it to the visited places that its paths begin with. */
  choose(chosen) {
    for (const [row, { pin, marker }] of this.#pins) {
      pin.classList.toggle("chosen", row === chosen);
      marker.setZIndexOffset(row === chosen ? 1000 : 0);
    }
    const starts = (this.#pins.has(chosen) ? chosen.instances : [])
      .filter(({ types }) => types[1] === "P")
      .flatMap(({ nodes }) => this.#points.get(nodes[1]) ?? []);
    const style = { color: colour("recommended"), weight: 1.5, dashArray: "4 4", interactive: false };
    this.#fill("links", [...new Set(starts)], (start) => L.polyline([start, chosen], style));
    if (this.#pins.has(chosen)) this.#map.panInside(chosen, { padding: [40, 40], animate: false });
  }

  /** Show the list and the nearer visits. A trip abroad would shrink the city to a dot. */
  frame(rows, visits) {
    const listed = located(rows), centre = listed[0] ?? located(visits)[0];
    if (!centre) return;
    const byDistance = located(visits).toSorted(
      (a, b) => this.#map.distance(a, centre) - this.#map.distance(b, centre),
    );
    const shown = [...listed, ...byDistance.slice(0, Math.ceil(0.8 * byDistance.length))];
    this.#map.fitBounds(L.latLngBounds(shown), { padding: [36, 36], maxZoom: 16, animate: false });
  }

  /** Whether any of the places is in view. */
  shows(places) {
    return located(places).some((place) => this.#map.getBounds().contains(place));
  }

  /** Put each name on a free side of its place, or hide it. */
  #placeNames() {
    const all = (selector) => [...this.#map.getContainer().querySelectorAll(selector)];
    const taken = all(".pin, .here").map((marker) => marker.getBoundingClientRect());
    for (const name of all(".landmark")) {
      const side = SIDES.find((side) => {
        name.dataset.side = side;
        const own = name.getBoundingClientRect();
        return !taken.some((other) => overlap(own, other));
      });
      name.dataset.side = side ?? "none";
      if (side) taken.push(name.getBoundingClientRect());
    }
  }

  #fill(name, places, draw) {
    const layer = this.#layers[name].clearLayers();
    located(places).forEach((place, index) => layer.addLayer(draw(place, index)));
  }
}
