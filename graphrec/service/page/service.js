// Calls to the service. The token is asked for when one is refused, and kept for this tab.

import { byId } from "./dom.js";

let signingIn = null;

export async function get(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value !== ""));
  const token = sessionStorage.getItem("token");
  const response = await fetch(`${path}?${query}`, {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
  }).catch(() => {
    throw new Error("The service does not answer. Check that graphrec serve is running.");
  });
  if (response.status === 401) {
    await (signingIn ??= signIn().finally(() => (signingIn = null)));
    return get(path, parameters);
  }
  const body = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(body.detail ?? `The service answered ${response.status}.`);
  return body;
}

/** Wrap `ask`, so that only the outcome of its latest call is passed on. */
export function latestOnly(ask, show, fail) {
  let latest = 0;
  return (...values) => {
    const own = ++latest;
    const ifLatest = (then) => (outcome) => own === latest && then(outcome);
    return ask(...values).then(ifLatest(show), ifLatest(fail));
  };
}

async function signIn() {
  const dialog = byId("sign-in"), field = byId("token");
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  sessionStorage.setItem("token", field.validity.valid ? field.value.trim() : "");
  field.value = "";
}
