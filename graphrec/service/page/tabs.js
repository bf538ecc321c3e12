// Tabs, each of which names its panel in `aria-controls`. The list fires `change`.

import { byId } from "./dom.js";

export function setUpTabs(list) {
  const tabs = [...list.children];
  for (const [at, tab] of tabs.entries()) {
    tab.addEventListener("click", () => {
      selectTab(list, panelOf(tab));
      list.dispatchEvent(new Event("change"));
    });
    tab.addEventListener("keydown", ({ key }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      const next = step && tabs.at((at + step) % tabs.length);
      next?.focus();
      next?.click();
    });
    byId(panelOf(tab)).ariaLabel = tab.textContent;
  }
  selectTab(list, null);
}

/** Show the panel with this id or, if there is none, the first. */
export function selectTab(list, id) {
  const tabs = [...list.children], chosen = tabs.find((tab) => panelOf(tab) === id) ?? tabs[0];
  for (const tab of tabs) {
    tab.ariaSelected = tab === chosen;
    tab.tabIndex = tab === chosen ? 0 : -1;
    byId(panelOf(tab)).hidden = tab !== chosen;
  }
}

export const selectedTab = (list) => panelOf(list.querySelector("[aria-selected=true]"));

const panelOf = (tab) => tab.getAttribute("aria-controls");
