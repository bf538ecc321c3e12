// The instances between two nodes: a column for each position of the path, and bands between them.

import { placeAddress, userAddress } from "./address.js";
import { html, svg } from "./dom.js";
import { counted, number } from "./text.js";

const TOP = 24, ROW = 33, BOX = 27, WIDEST_BAND = 20, LEAST_COLUMN = 150;
const KINDS = { U: "user", P: "visited" };

export const pageOf = ({ type, id, page }) => page && (type === "U" ? userAddress : placeAddress)(id);

export function drawFlow({ layers, links, steps }, room) {
  const column = Math.max(room / layers.length, LEAST_COLUMN), box = Math.min(0.8 * column, 250);
  const width = column * layers.length, pitch = (width - box - 2) / (layers.length - 1);
  const rowsOf = ({ nodes, others }) => nodes.length + (others > 0);
  const rows = Math.max(...layers.map(rowsOf)), total = layers[0].nodes[0].instances;
  const leftOf = (at) => 1 + at * pitch;
  const middleOf = (at, row) => TOP + ROW * (row + 0.5 + (rows - rowsOf(layers[at])) / 2);
  const rowOf = (at, id) => (id === null ? layers[at].nodes.length : layers[at].nodes.findIndex((node) => node.id === id));

  const bands = links.flatMap((step, at) =>
    withOthers(step, layers[at], layers[at + 1]).map(([start, end, instances]) => {
      const x = leftOf(at) + box, toX = leftOf(at + 1), middle = (x + toX) / 2;
      const y = middleOf(at, rowOf(at, start)), toY = middleOf(at + 1, rowOf(at + 1, end));
      const d = `M${x} ${y}C${middle} ${y} ${middle} ${toY} ${toX} ${toY}`;
      const thickness = 1 + (WIDEST_BAND * instances) / total;
      return svg("path", { d, "stroke-width": thickness }, svg("title", {}, counted(instances, "instance")));
    }),
  );
  const columns = layers.flatMap(({ type, nodes, others }, at) => [
    svg("text", { class: "type", x: leftOf(at) + box / 2, y: 15 }, type),
    ...nodes.map((node, row) => drawBox(node, KINDS[node.type] ?? "group", leftOf(at), middleOf(at, row), box)),
    others > 0 ? drawBox({ name: "Others", instances: others }, "rest", leftOf(at), middleOf(at, nodes.length), box) : "",
  ]);
  const joints = steps.map((step, at) => svg("text", { class: "step", x: leftOf(at) + (box + pitch) / 2, y: 15 }, step));
  const frame = { width, height: TOP + ROW * rows, role: "group", "aria-label": "The nodes that the instances pass" };
  return svg("svg", frame, ...bands, ...joints, ...columns);
}

/** What a node's links lack of its instances goes by way of the others, whose id is null. */
function withOthers(links, before, after) {
  const rest = ({ id, instances }, end) =>
    instances - links.filter((link) => link[end] === id).reduce((sum, link) => sum + link[2], 0);
  const leaving = after.others > 0 ? before.nodes.map((node) => [node.id, null, rest(node, 0)]) : [];
  const arriving = before.others > 0 ? after.nodes.map((node) => [null, node.id, rest(node, 1)]) : [];
  const unseen = before.others - arriving.reduce((sum, link) => sum + link[2], 0);
  return [...links, ...leaving, ...arriving, [null, null, after.others > 0 ? unseen : 0]].filter((link) => link[2] > 1e-6);
}

function drawBox(node, kind, x, y, width) {
  const href = pageOf(node), title = `${node.name}: ${counted(node.instances, "instance")}`;
  const parts = [html("span", {}, node.name), html("small", {}, number(node.instances))];
  const box = html(href ? "a" : "div", { class: `box ${kind}`, title, ...(href && { href }) }, ...parts);
  return svg("foreignObject", { x, y: y - BOX / 2, width, height: BOX }, box);
}
