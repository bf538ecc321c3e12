// The header: which model answers, and whether it reads the graph live.

import { byId, html } from "./dom.js";
import { counted, joined } from "./text.js";

const PAUSE_MS = 2000, PATIENCE_MS = 15_000;
const SAVED = "What cannot be read live comes from the copy that was saved with the model, or is refused.";

/** Keep the header true, and call `onChange` whenever the answers on show may be out of date. */
export async function watchStatus(onChange) {
  let last = null;
  while (true) {
    const state = await fetch("ready", { signal: AbortSignal.timeout(PATIENCE_MS) })
      .then((response) => response.json())
      .catch(() => ({}));
    showState(state);
    const now = `${state.model} ${state.degraded}`;
    if (state.model && now !== last) onChange();
    last = now;
    await new Promise((wake) => setTimeout(wake, PAUSE_MS));
  }
}

export function showModel({ id, model, trained_at, data, synthetic }) {
  const days = Math.floor((Date.now() - Date.parse(trained_at)) / 86_400_000);
  const age = days > 0 ? `trained ${counted(days, "day")} ago` : "trained in the last day";
  byId("model").replaceChildren(`${model} `, html("code", {}, id), ` · ${age}`);
  byId("model").title = joined(
    counted(data.users, "user"), counted(data.places, "place"), counted(data.visits, "visit"), trained_at,
  );
  byId("synthetic").hidden = !synthetic;
}

function showState(state) {
  const [label, ...troubles] = described(state);
  if (state.stale) troubles.push("A newer model could not be loaded, so this one is stale. The service's log says why.");
  const text = troubles.join(" ");
  // A screen reader speaks each change, so only real ones are made.
  if (byId("status").textContent !== label) byId("status").textContent = label;
  if (byId("trouble").textContent !== text) byId("trouble").textContent = text;
  byId("status").dataset.level = !state.model ? "bad" : text || !state.ready ? "warning" : "good";
  byId("trouble").hidden = !text;
}

function described({ model, ready, database, degraded, stale }) {
  if (!model) return ["No service", "The service does not answer, so what you see may be out of date."];
  if (database === "down") return ["Neo4j is away", `Neo4j cannot be reached. ${SAVED}`];
  if (degraded) return ["Not live", `The graph is being loaded, or is not the one that the model was trained on. ${SAVED}`];
  return [stale ? "Stale model" : ready ? "Live" : "Warming up"];
}
