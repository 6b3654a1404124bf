// SPDX-License-Identifier: GPL-2.0-only
// The reader's choices. The address keeps those about this page, so that Back and a reload find them.
/* global byId */
/* exported readChoices, saveChoices, startTheme */
"use strict";

const CHOICES = ["job", "node", "filter", "clock"];
const THEME_KEY = "shmwatch-theme";
const SAVE_DELAY_MS = 150;

let pendingSave;

const readChoices = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

// Browsers refuse an address that changes too often, as it would under a key that is held.
function saveChoices() {
  const choices = CHOICES.map(id => [id, byId(id).value]).filter(([, value]) => value);
  clearTimeout(pendingSave);
  pendingSave = setTimeout(() => history.replaceState(null, "", `#${new URLSearchParams(choices)}`), SAVE_DELAY_MS);
}

// A ticket system may show the page in a frame that has no storage. Then the theme lasts until a reload.
function withStorage(action) {
  try {
    return action(localStorage);
  } catch (refusal) {
    return null;
  }
}

function startTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = () =>
    (document.documentElement.dataset.theme = byId("theme").value || (system.matches ? "dark" : "light"));
  byId("theme").value = withStorage(storage => storage.getItem(THEME_KEY)) || "";
  byId("theme").addEventListener("change", () => {
    withStorage(storage => storage.setItem(THEME_KEY, byId("theme").value));
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}
