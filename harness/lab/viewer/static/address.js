// The address holds the whole view, so that a reload or a link shows the same thing.

import { h } from "./dom.js";
import { forgetTroubles } from "./polling.js";

// Browsers refuse more than about 100 changes of address in this time.
const LIMIT_MILLISECONDS = 30_000;
let recentChanges = 0;
let shown;
let timer;

/** Leaves out what is unset, and repeats a key for each value of a list. */
export function query(parameters) {
  const given = Object.entries(parameters)
    .flatMap(([key, values]) => [values].flat().map((value) => [key, value]))
    .filter(([, value]) => value || value === 0);
  return new URLSearchParams(given.map(([key, value]) => [key, value === true ? 1 : value]));
}

export const link = (page, parameters) => `#${page}?${query(parameters)}`;

/** The name alone can come to mean another run, when the viewer is started on other folders. */
export const runLink = ({ name, id }, view = {}) => link("run", { name, id, ...view });

/** A run in one value of an address. */
export const pointerTo = ({ id, name }) => `${id.slice(0, 12)}:${name}`;

/** The run that a pointer means. Its id decides, and between copies, which share an id, its name. */
export function pointedAt(pointer, runs) {
  const copies = runs.filter((run) => run.id.slice(0, 12) === pointer.split(":")[0]);
  return copies.find((run) => pointerTo(run) === pointer) ?? (copies.length === 1 ? copies[0] : null);
}

export const wholeNumber = (text) => (/^\d{1,15}$/.test(text) ? Number(text) : null);

/** What an address says of one run's view. */
export function viewIn(address, prefix = "") {
  const get = (key) => address.get(prefix + key);
  const [turn, version, sent] = ["turn", "version", "sent"].map(get).map(wholeNumber);
  const [reasoning, search, line, memory] = ["reasoning", "search", "line", "memory"].map(get);
  return { turn, version, sent, reasoning, search, line, memory, diff: get("diff") === "1" };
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

/**
 * Notes how far the page is scrolled whenever a link may be followed, and returns a function that goes back
 * there, once. A page that is drawn from a request is not there yet when the browser would do that itself.
 */
export function keepPlace(signal) {
  let place = history.state?.scrolled;
  const note = () => history.replaceState({ scrolled: scrollY }, "");
  for (const event of ["click", "change"]) addEventListener(event, note, { capture: true, signal });
  return () => {
    if (place) scrollTo({ top: place });
    place = null;
  };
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
