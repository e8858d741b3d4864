// Brings the page up to date after each build that changed something.

import { Page } from "./patching.js";
import { restore, stateOf } from "./state.js";

const STATE = "wikic-state";
const COLLAPSED = "wikic-problems-collapsed";
const PANEL = ".wikic-problems > details";

// These hear of an update in place. Any other script may have run once on the old content, so its page is reloaded.
const FOLLOWING_SCRIPTS = /\/(-\/assets\/(theme|main|diagrams)|-\/live\/start|mermaid\.min)\.js$/;

function reload(page, url) {
  sessionStorage.setItem(STATE, JSON.stringify(stateOf(page)));
  history.scrollRestoration = "manual";
  if (new URL(url).pathname === location.pathname) location.reload();
  else location.replace(url);
}

const severityOf = (panel) => (panel.closest(".error") ? "error" : "warning");

/** A list of warnings that the reader collapsed opens again for an error, and for nothing else. */
function keepPanelCollapsed() {
  const panel = document.querySelector(PANEL);
  if (panel && ["error", severityOf(panel)].includes(sessionStorage.getItem(COLLAPSED))) panel.open = false;
}

function notePanel({ target }) {
  const panel = target.closest(`${PANEL} > summary`)?.parentElement;
  if (panel) sessionStorage.setItem(COLLAPSED, panel.open ? severityOf(panel) : "");
}

/** Returns the version that the page now has. */
async function update(page, assets) {
  const response = await fetch(location.pathname);
  const newer = new DOMParser().parseFromString(await response.text(), "text/html").documentElement;
  const served = newer.querySelector("script[data-assets]")?.dataset;
  const canFollow = [...page.built.querySelectorAll("script:not([type*=json])")].every(({ src }) =>
    FOLLOWING_SCRIPTS.test(src),
  );
  if (response.redirected || served?.assets !== assets || !canFollow || !page.canBecome(newer)) {
    reload(page, response.url);
    return new Promise(() => {});
  }
  const state = stateOf(page);
  page.become(newer);
  keepPanelCollapsed();
  dispatchEvent(new Event("pageupdate"));
  restore(page, state);
  return served.version;
}

export function follow(built, shown, { version, assets }) {
  const page = new Page(built, shown);
  const state = JSON.parse(sessionStorage.getItem(STATE));
  sessionStorage.removeItem(STATE);
  if (state) restore(page, state);
  history.scrollRestoration = "auto";
  keepPanelCollapsed();
  addEventListener("click", notePanel);

  let current = Promise.resolve(version);
  let events;
  // A browser allows one server only six connections, so a hidden tab gives its own up.
  const listen = () => {
    events?.close();
    if (document.hidden) return;
    events = new EventSource(new URL("versions", import.meta.url));
    events.addEventListener("message", ({ data }) => {
      // If the server stops in the middle of an update, its next message brings another try.
      current = current.then((known) => (known === data ? known : update(page, assets).catch(() => known)));
    });
  };
  listen();
  document.addEventListener("visibilitychange", listen);
}
