// The address holds the whole view, so that a reload or a link shows the same thing.

import { h } from "./dom.js";
import { forgetTroubles } from "./polling.js";

// Browsers refuse more than about 100 changes of address in this time.
const LIMIT_MILLISECONDS = 30_000;
let recentChanges = 0;
let shown;
let timer;

/** Leaves out what is unset. */
export function query(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value || value === 0);
  return new URLSearchParams(given.map(([key, value]) => [key, value === true ? 1 : value]));
}

export const link = (page, parameters) => `#${page}?${query(parameters)}`;

/** The name alone can come to mean another run, when the viewer is started on other folders. */
export const runLink = ({ name, id }, view = {}) => link("run", { name, id, ...view });

export const wholeNumber = (text) => (/^\d{1,15}$/.test(text) ? Number(text) : null);

/** What an address says of one run's view. */
export function viewIn(address, prefix = "") {
  const get = (key) => address.get(prefix + key);
  const [turn, version, sent] = ["turn", "version", "sent"].map(get).map(wholeNumber);
  const [reasoning, search] = ["reasoning", "search"].map(get);
  return { turn, version, sent, reasoning, search, diff: get("diff") === "1" };
}

/** Changes the address without adding to the history. */
export function remember(hash) {
  function write() {
    if (location.hash !== shown || hash === shown) return;
    history.replaceState(history.state, "", hash);
    shown = location.hash;
    recentChanges++;
    setTimeout(() => recentChanges--, LIMIT_MILLISECONDS);
  }
  clearTimeout(timer);
  if (recentChanges < 50) write();
  else timer = setTimeout(write, 300);
}

/** Calls `draw` with a fresh main element, now and whenever a link is followed. */
export function onAddress(draw) {
  let leaving = new AbortController();
  function show() {
    leaving.abort();
    leaving = new AbortController();
    clearTimeout(timer);
    forgetTroubles();
    shown = location.hash;
    const main = h("main");
    document.querySelector("main").replaceWith(main);
    draw(main, shown.slice(1), leaving.signal);
  }
  addEventListener("hashchange", show);
  show();
}
