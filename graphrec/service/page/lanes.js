// A recommendation's path instances as a small graph: a lane for each path, from user to place.

import { caption, svg } from "./dom.js";
import { shortened } from "./text.js";

const WIDTH = 720, MARGIN = 140, END = 104, ROW = 27, LANE_TITLE = 12, GAP = 4, LETTER = 6;

/** `visited` holds the ids of the user's own places. */
export function drawLanes(instances, visited) {
  if (!instances.length) return caption("No path that may be shown adds to this place's score. See its shares.");
  const kindOf = (type, id) => ({ U: "user", P: visited.has(id) ? "visited" : "place" })[type] ?? "group";
  const lanes = [];
  let top = 0;
  for (const [path, chains] of Map.groupBy(instances, (instance) => instance.path)) {
    const height = LANE_TITLE + ROW * chains.length;
    lanes.push({ path, top, height, chains: placed(chains, top + LANE_TITLE, kindOf) });
    top += height + GAP;
  }
  const [{ names }] = instances, y = (top - GAP) / 2;
  const user = { x: END, y, name: names[0], kind: "user", side: -1 };
  const place = { x: WIDTH - END, y, name: names.at(-1), kind: "target", side: 1 };
  const chains = lanes.flatMap((lane) => lane.chains);
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${top}`, role: "img", "aria-label": "Paths from user to place" },
    ...lanes.map(({ top, height }) =>
      svg("rect", { class: "lane", x: MARGIN, y: top, width: WIDTH - 2 * MARGIN, height, rx: 7 }),
    ),
    ...chains.map((chain) => edges(user, chain, place)),
    ...lanes.map(({ path, top }) =>
      svg("text", { class: "path-name", x: MARGIN + 7, y: top + 11 }, path),
    ),
    ...[...new Set(chains.flat())].map(drawNode),
    ...[user, place].map(drawEnd),
  );
}

/** The nodes between each instance's ends. One that instances share is drawn once. */
function placed(instances, top, kindOf) {
  const nodes = new Map();
  return instances.map(({ nodes: ids, types, names }, row) => {
    const room = (WIDTH - 2 * MARGIN) / (ids.length - 2), y = top + ROW * (row + 0.27);
    return ids.slice(1, -1).map((id, step) => {
      const key = `${step} ${id}`, kind = kindOf(types[step + 1], id);
      const x = MARGIN + room * (step + 0.5);
      const node = nodes.get(key) ?? { x, y, room, kind, name: names[step + 1] };
      node.y = (node.y + y) / 2;
      nodes.set(key, node);
      return node;
    });
  });
}

function edges(user, chain, place) {
  const entry = { x: MARGIN + 10, y: chain[0].y }, exit = { x: WIDTH - MARGIN - 10, y: chain.at(-1).y };
  const stops = [user, entry, ...chain, exit, place];
  const curves = stops.slice(1).map((to, index) => {
    const from = stops[index], middle = (from.x + to.x) / 2;
    return `C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`;
  });
  return svg("path", { d: `M${user.x} ${user.y}${curves.join("")}` });
}

function drawNode({ x, y, name, kind, room }) {
  return node(x, y, 5, kind, name, [svg("text", { x, y: y + 15 }, shortened(name, Math.floor(room / LETTER)))]);
}

/** The user or the place, with its name on the outer side, in up to three lines. */
function drawEnd({ x, y, name, kind, side }) {
  const lines = name.match(/\S.{0,12}(?=\s|$)|\S+/gu) ?? [];
  lines.push(...(lines.length > 3 ? [lines.splice(2).join(" ")] : []));
  const texts = lines.map((line, index) => {
    const at = { x: x + 14 * side, y: y + 4 + 13 * (index - (lines.length - 1) / 2) };
    return svg("text", at, shortened(line, 14));
  });
  return node(x, y, 9, `${kind} end`, name, texts);
}

function node(cx, cy, r, kind, name, texts) {
  const circle = svg("circle", { cx, cy, r });
  return svg("g", { class: `node ${kind}` }, svg("title", {}, name), circle, ...texts);
}
