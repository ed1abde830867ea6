// The table of runs, each with its latest screen.

import { keepPlace, link, remember, runLink } from "./address.js";
import { get, url } from "./api.js";
import { arrange, h, put, redraw } from "./dom.js";
import {
  bill,
  byName,
  cost,
  counted,
  inherited,
  inOrder,
  ladderBar,
  goOn,
  number,
  played,
  player,
  reached,
  recall,
  score,
  setting,
  status,
  unreached,
} from "./labels.js";
import { poll } from "./polling.js";
import { literally } from "./words.js";

const YEAR_FIRST = new Intl.DateTimeFormat("sv", { dateStyle: "short", timeStyle: "short" });
const created = (run) => Date.parse(run.created) || null;

function stalls(run) {
  if (run.stalls == null) return h("span.muted", run.stalls_known ? "looking…" : "unknown");
  const now = run.stalled && h("span.tag.bad", run.status === "playing" ? "stalled now" : "ended in one");
  return [h("span", counted(run.stalls, "stall")), now];
}

// What each column shows, and for one that sorts as a number, that number.
const COLUMNS = {
  Run: { draw: (run) => h("a", { href: runLink(run) }, run.name) },
  State: {
    draw: (run) => [status(run), run.error && h("p.error", run.error), run.status === "killed" && goOn(run)],
  },
  Player: { draw: player },
  Game: { draw: (run) => [h("span", run.game), run.place && h("p.muted", run.place)] },
  Protocol: { draw: setting },
  Turns: { draw: played, value: (run) => (run.only_notes ? null : run.turns) },
  Milestones: {
    draw: (run) => [score(run), ladderBar(run), inherited(run) && h("p.muted", inherited(run))],
    value: (run) => (run.scored ? reached(run) : null),
  },
  Recall: {
    draw: (run) => [recall(run), unreached(run) && h("p.muted", unreached(run))],
    value: (run) => run.recall?.share,
  },
  Stalls: { draw: stalls, value: (run) => run.stalls },
  Cost: {
    draw: (run) => [cost(run), bill(run)],
    value: (run) => run.cost_usd ?? (run.known_cost_usd || null),
  },
  Started: { draw: (run) => (created(run) ? YEAR_FIRST.format(created(run)) : "unknown"), value: created },
};
const NAMES = Object.keys(COLUMNS);

/** Of a run that could not be read, only the name and the state are known. */
function cells(run) {
  const cell = (name, more) => h("td", { "data-column": name, ...more }, COLUMNS[name].draw(run));
  return run.player
    ? NAMES.map((name) => cell(name))
    : [cell("Run"), cell("State", { colspan: NAMES.length - 1 })];
}

function makeRow() {
  const picture = h("img.thumbnail", {
    alt: "",
    loading: "lazy",
    onerror: () => picture.removeAttribute("src"),
  });
  const pictureCell = h("td", picture);
  const element = h("tr", {
    onclick: ({ target }) => target.closest("a, code") || element.querySelector("a").click(),
  });
  const row = { element, show };
  function show(run) {
    row.run = run;
    if (!redraw(element, run, () => [pictureCell, cells(run)])) return;
    if (run.frame) picture.src = url("frame", { run: run.name, frame: run.frame });
    const texts = [...element.querySelectorAll("[data-column]")].map((cell) =>
      [...cell.childNodes].map((node) => node.textContent).join(" "),
    );
    row.texts = Object.fromEntries(texts.map((text, index) => [NAMES[index], text]));
    const told = [...texts, run.status, run.stop?.reason, run.seed != null && `seed ${run.seed}`];
    row.words = told.filter(Boolean).join("\n").toLowerCase();
  }
  return row;
}

/**
 * The patterns that a row's words must all match, each from the start of a word. A number is matched whole,
 * as in "seed-2", and together with the word before it if any row has a number there, as in "seed 2".
 */
function patternsOf(filter, rows) {
  const fromStart = (source) => new RegExp(`(?<![a-z0-9])${source}`, "u");
  const sources = [];
  for (const word of filter.toLowerCase().split(/\s+/).filter(Boolean)) {
    const isNumber = /^\d+$/.test(word);
    const numbered = isNumber && sources.length > 0 && fromStart(`${sources.at(-1)}[ =-]\\d`);
    const before = numbered && rows.some((row) => numbered.test(row.words)) ? `${sources.pop()}[ =-]` : "";
    sources.push(before + literally(word) + (/^(\D+[=-])?\d+$/.test(word) ? "(?!\\d)" : ""));
  }
  return sources.map(fromStart);
}

/** What is unknown comes last, whichever way the rest runs. */
function sorted(rows, column, descending) {
  const { value } = COLUMNS[column];
  const key = (row) => (value ? row.run.player && value(row.run) : row.texts[column]);
  const order = (a, b) => (value ? a - b : byName(a, b)) * (descending ? -1 : 1);
  const known = rows.filter((row) => key(row) != null).sort((a, b) => order(key(a), key(b)));
  return [...known, ...rows.filter((row) => key(row) == null)];
}

export function listPage(main, address, signal) {
  let column = NAMES.find((name) => name.toLowerCase() === address.get("sort"));
  let descending = address.get("descending") === "1";
  const restorePlace = keepPlace(signal);
  let rows = new Map();

  const summary = h("span.muted");
  const filter = h("input", {
    type: "search",
    value: address.get("filter"),
    placeholder: "Filter",
    "aria-label": "Filter runs",
    oninput: draw,
  });
  const headers = NAMES.map((name) => {
    function onclick() {
      descending = column === name && !descending;
      column = name;
      draw();
    }
    return h("th", { scope: "col", "data-heading": name }, h("button", { onclick }, name));
  });
  const body = h("tbody");
  const table = h("table.runs.panel", { hidden: true }, h("thead", h("tr", h("td"), headers)), body);
  const empty = h("div.empty", { hidden: true });
  put(main, h("header.page-head", h("h1", "Runs"), summary, filter), table, empty);

  function draw() {
    const all = [...rows.values()];
    const patterns = patternsOf(filter.value, all);
    const shown = all.filter((row) => patterns.every((pattern) => pattern.test(row.words)));
    table.classList.toggle("no-recall", !all.some((row) => row.run.recall));
    arrange(
      body,
      (column ? sorted(shown, column, descending) : shown).map((row) => row.element),
    );
    headers.forEach((header, index) => {
      header.ariaSort = NAMES[index] === column ? (descending ? "descending" : "ascending") : null;
    });
    const playing = shown.filter((row) => row.run.status === "playing").length;
    const count = (shown.length < rows.size ? `${number(shown.length)} of ` : "") + counted(rows.size, "run");
    summary.textContent = count + (playing ? `, ${playing} playing` : "");
    remember(link("runs", { filter: filter.value, sort: column?.toLowerCase(), descending }));
  }

  poll(async () => {
    const { runs, roots } = await get("runs", {}, signal);
    rows = new Map(inOrder(runs).map((run) => [run.name, rows.get(run.name) ?? makeRow()]));
    for (const run of runs) rows.get(run.name).show(run);
    [table.hidden, empty.hidden] = [!runs.length, runs.length > 0];
    redraw(empty, roots, () => [
      h("h2", "No runs yet"),
      h("p", h("code", "vharness run"), " starts one, and it will appear here."),
      h("p.muted", `Looking in ${roots.join(", ")}`),
    ]);
    draw();
    if (!runs.some((run) => run.status === "reading")) restorePlace();
    if (runs.some((run) => run.status === "reading" || (run.stalls_known && run.stalls == null))) return 50;
    return runs.some((run) => run.status === "playing") ? 500 : 1500;
  }, signal);
}
