// The question lives in the address's fragment, which no server or proxy gets to log.

export function current() {
  const [page, ...query] = location.hash.slice(1).split("?");
  return { page, asked: new URLSearchParams(query.join("?")) };
}

export const addressOf = (page, asked) => `#${page}?${new URLSearchParams(asked)}`;

export const userAddress = (user) => addressOf("user", { user });

export const placeAddress = (poi) => addressOf("place", { poi });

/** Ask a question, as a new entry of the browser's history. */
export function go(page, asked) {
  const address = addressOf(page, asked);
  if (address !== location.hash) history.pushState(null, "", address);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** Record a default or a choice in the current entry, without asking again. */
export function remember(values) {
  const { page, asked } = current();
  history.replaceState(null, "", addressOf(page, changed(asked, values)));
}

/** A copy with these values, where an empty one removes its name. */
export function changed(asked, values) {
  const copy = new URLSearchParams(asked);
  for (const [name, value] of Object.entries(values)) value ? copy.set(name, value) : copy.delete(name);
  return copy;
}
