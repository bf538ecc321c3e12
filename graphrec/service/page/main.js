// The explorer: shows the page that the address names, and again when the service's state changes.

import { current } from "./address.js";
import { byId } from "./dom.js";
import { pathPage } from "./pages/path.js";
import { placePage } from "./pages/place.js";
import { userPage } from "./pages/user.js";
import { get, latestOnly, offerSignOut } from "./service.js";
import { showModel, watchStatus } from "./status.js";
import { setUpTabs } from "./tabs.js";

const MAKERS = { user: userPage, place: placePage, path: pathPage };

/** By name. A page has `show(signal, asked, about)` and `fail(error)`. */
const pages = {};
let about = null, shown = null;

const show = latestOnly(
  async (signal) => {
    const { page, asked } = current();
    if (!Object.hasOwn(MAKERS, page)) history.replaceState(null, "", "#user");
    const name = current().page;
    if (!about) {
      about = await get("explorer/about", {}, signal);
      showModel(about);
    }
    reveal(name);
    shown = pages[name] ??= MAKERS[name](about);
    byId(`${name}-page`).ariaBusy = true;
    try {
      await shown.show(signal, asked, about);
    } finally {
      if (!signal.aborted) byId(`${name}-page`).ariaBusy = false;
    }
  },
  (error) => shown?.fail(error),
);

function reveal(name) {
  for (const link of document.querySelectorAll("nav a")) {
    const isShown = link.dataset.page === name;
    byId(`${link.dataset.page}-page`).hidden = !isShown;
    link.ariaCurrent = isShown ? "page" : null;
    if (!isShown) continue;
    link.href = location.hash; // so that the tab leads back to its last question
    document.title = `${link.textContent} · graphrec explorer`;
  }
}

document.querySelectorAll("[role=tablist]").forEach(setUpTabs);
offerSignOut();
addEventListener("hashchange", () => show());
watchStatus(() => {
  about = null;
  show();
});
