// A recommendation's path instances as a small graph: a lane for each path, from user to place.

import { html, svg } from "./dom.js";

const WIDTH = 660, MARGIN = 104, ROW = 30, LANE_TITLE = 10, GAP = 5;
const KINDS = { U: "user", P: "place" };

export function drawPaths(instances) {
  if (!instances.length) {
    return html("p", { class: "note" }, "No path adds to this place's score. See its shares.");
  }
  const lanes = [];
  let top = 0;
  for (const [path, chains] of Map.groupBy(instances, (instance) => instance.path)) {
    const height = LANE_TITLE + ROW * chains.length;
    lanes.push({ path, top, height, chains: placed(chains, top + LANE_TITLE) });
    top += height + GAP;
  }
  const [{ names }] = instances, y = (top - GAP) / 2, room = MARGIN - 10;
  const user = { x: MARGIN / 2 - 4, y, name: names[0], kind: "user end", room, radius: 9 };
  const place = { ...user, x: WIDTH - user.x, name: names.at(-1), kind: "target end" };
  const chains = lanes.flatMap((lane) => lane.chains);
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${top}`, role: "img", "aria-label": "Paths from user to place" },
    ...lanes.map(({ top, height }) =>
      svg("rect", { class: "lane", x: MARGIN, y: top, width: WIDTH - 2 * MARGIN, height, rx: 7 }),
    ),
    ...chains.map((chain) => edges(user, chain, place)),
    ...lanes.map(({ path, top }) =>
      svg("text", { class: "path-name", x: MARGIN + 7, y: top + 12 }, path),
    ),
    ...[user, ...new Set(chains.flat()), place].map(drawNode),
  );
}

/** The nodes between each instance's ends. One that instances share is drawn once. */
function placed(instances, top) {
  const nodes = new Map();
  return instances.map(({ nodes: ids, types, names }, row) => {
    const room = (WIDTH - 2 * MARGIN) / (ids.length - 2), y = top + ROW * (row + 0.3);
    return ids.slice(1, -1).map((id, step) => {
      const key = `${step} ${id}`, kind = KINDS[types[step + 1]] ?? "";
      const x = MARGIN + room * (step + 0.5);
      const node = nodes.get(key) ?? { x, y, room, kind, name: names[step + 1], radius: 5.5 };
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

function drawNode({ x, y, name, kind, room, radius }) {
  const letters = [...name], fits = Math.floor(room / 6.6);
  const text = letters.length > fits ? `${letters.slice(0, fits - 1).join("")}…` : name;
  return svg(
    "g",
    { class: `node ${kind}` },
    svg("title", {}, name),
    svg("circle", { cx: x, cy: y, r: radius }),
    svg("text", { x, y: y + radius + 11 }, text),
  );
}
