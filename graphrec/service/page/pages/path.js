// A meta path's page: a node's peers, the instances between it and one of them, and the Cypher.

import { changed, current, go, remember } from "../address.js";
import { bars, meter } from "../bars.js";
import { queryBlock } from "../cypher.js";
import { byId, empty, failure, fill, html, notice } from "../dom.js";
import { drawFlow, pageOf } from "../flow.js";
import { ordinal, press, row } from "../rows.js";
import { SearchField } from "../search.js";
import { get, latestOnly } from "../service.js";
import { counted, number } from "../text.js";

const PAIR = ["instance-count", "ends", "flow", "atomic", "pair-cypher"];
const firstType = (path) => path.match(/\w/)?.[0];

export function pathPage() {
  const form = byId("path-form"), pathField = form.elements.path;
  const starts = async (text, signal) => (await get("explorer/path/starts", { path: pathField.value, text }, signal)).rows;
  const field = new SearchField(form.elements.source, starts);
  let answer = null;

  /** A node of another type cannot start the new path, so the page then picks one. */
  const question = (path) => {
    const { asked } = current(), isKept = field.value === asked.get("source");
    const isOtherType = firstType(path) !== firstType(answer?.path ?? path);
    return changed({ path }, { source: isKept && isOtherType ? "" : field.value });
  };
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    go("path", question(pathField.value.trim()));
  });

  async function show(signal, asked, about) {
    showPair.abort();
    const path = (pathField.value = asked.get("path") || "U-P-U");
    const examples = Object.entries(about.paths).map(([example, title]) => {
      const click = () => go("path", question(example));
      return html("li", {}, html("button", { type: "button", title, click }, example));
    });
    if (byId("examples").textContent !== Object.keys(about.paths).join("")) fill({ examples });
    for (const chip of byId("examples").querySelectorAll("button")) chip.ariaPressed = chip.textContent === path;
    if (asked.get("source") !== field.value) field.show(asked.get("source") ?? "");
    const source = asked.get("source") || (await starts("", signal))[0]?.id;
    if (!source) throw new Error("The graph has no node that this path can start from.");
    answer = (await get("explorer/path/peers", { path, source }, signal)).rows;
    remember({ path, source: answer.source.id });
    field.show(answer.source.id, answer.source.name);
    showPeers(answer);
    await choose(Math.max(answer.peers.findIndex(({ id }) => id === asked.get("target")), 0), false);
  }

  function showPeers({ peers, symmetric, why, cypher }) {
    const items = peers.map((peer, at) => {
      const aside = symmetric ? peer.score.toFixed(3) : number(peer.score);
      const detail = meter(peer.score, peers[0].score);
      return row({ mark: ordinal(at + 1), name: peer.name, aside, detail, choose: () => choose(at), href: pageOf(peer) });
    });
    fill({
      "peers-title": symmetric ? "Peers" : "Most reached",
      measure: symmetric ? "PathSim" : "instances",
      "path-notes": why ? notice(why) : [],
      peers: items,
      "peers-cypher": cypher ? queryBlock(cypher) : [],
    });
  }

  function choose(index, byHand = true) {
    const target = answer.peers[index];
    press(byId("peers"), index);
    empty(...PAIR);
    if (byHand) remember({ target: target.id });
    return target && showPair(answer, target);
  }

  function fail(error) {
    empty("peers", "measure", "peers-cypher", ...PAIR);
    fill({ "path-notes": failure(error) });
  }

  return { show, fail };
}

const showPair = latestOnly(
  async (signal, { path, source }, target) => {
    fill({ ends: `from ${source.name} to ${target.name}` });
    const { rows: found } = await get("explorer/path/instances", { path, source: source.id, target: target.id }, signal);
    if (found.why) return fill({ flow: notice(found.why) });
    const atomic = found.atomic.map(({ path, instances }) => ({ name: path, value: instances }));
    fill({
      "instance-count": counted(atomic.reduce((sum, { value }) => sum + value, 0), "instance"),
      flow: drawFlow(found, byId("flow").clientWidth),
      atomic: bars(atomic.toSorted((a, b) => b.value - a.value)),
      "pair-cypher": queryBlock(found.cypher),
    });
  },
  (error) => fill({ flow: failure(error) }),
);
