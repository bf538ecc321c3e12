// Calls to the service. The token is asked for when one is refused, and kept for this tab.

import { byId } from "./dom.js";

let signingIn = null;

export const get = async (path, parameters, signal) => {
  const body = await (await send(path, parameters, signal)).json();
  signal?.throwIfAborted();
  return body;
};

export async function download(path, parameters, name) {
  const href = URL.createObjectURL(await (await send(path, parameters)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** Wrap `ask`, so that each call aborts the one before. `ask` gets the signal first. */
export function latestOnly(ask, fail) {
  let latest = null;
  const asking = async (...values) => {
    latest?.abort();
    const { signal } = (latest = new AbortController());
    try {
      await ask(signal, ...values);
    } catch (error) {
      if (!signal.aborted) fail(error);
    }
  };
  return Object.assign(asking, { abort: () => latest?.abort() });
}

export function offerSignOut() {
  byId("sign-out").hidden = !sessionStorage.getItem("token");
  byId("sign-out").addEventListener("click", () => {
    sessionStorage.removeItem("token");
    location.replace(location.pathname); // the address holds ids too
  });
}

async function send(path, parameters = {}, signal = undefined) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(`${path}?${new URLSearchParams(parameters)}`, { headers, signal }).catch(() => {
    throw new Error("The service does not answer. Check that graphrec serve is running.");
  });
  if (response.status === 401) {
    if (signingIn || token === sessionStorage.getItem("token")) {
      await (signingIn ??= signIn(Boolean(token)).finally(() => (signingIn = null)));
    }
    return send(path, parameters, signal);
  }
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Error(body.detail ?? `The service answered ${response.status}.`);
}

async function signIn(wasRefused) {
  const dialog = byId("sign-in"), field = byId("token");
  byId("wrong-token").hidden = !wasRefused;
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  sessionStorage.setItem("token", field.validity.valid ? field.value.trim() : "");
  byId("sign-out").hidden = !field.validity.valid;
  field.value = "";
}
