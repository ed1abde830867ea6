// The list of runs, each with its latest screen.

import { get, poll } from "./api.js";
import { arrange, h, link, put, redraw } from "./dom.js";
import { cost, counted, figure, game, inOrder, ladderBar, number, player, score, status } from "./labels.js";
import { makeScreen } from "./screen.js";

function makeCard(name) {
  const screen = makeScreen();
  const body = h("div.card-body");
  const element = h("a.card.panel", { href: link("run", { name }) }, screen.element, body);
  function show(run) {
    screen.show(name, run.frame);
    redraw(body, run, () => [
      h("div.card-head", h("h2", { title: name }, name), status(run)),
      run.player && details(run),
      run.error && h("p.error", run.error),
    ]);
  }
  return { element, show };
}

function details(run) {
  return [
    h("div.tags", player(run)),
    h("p.muted", `${game(run)} · ${run.protocol.label}`),
    h(
      "div.figures",
      figure("Turns", number(run.turns)),
      figure("Milestones", score(run)),
      figure("Cost", cost(run)),
    ),
    ladderBar(run),
    h(
      "div.tags",
      run.place && h("span.muted", run.place),
      run.stalls > 0 && h("span.tag.bad", counted(run.stalls, "stall")),
      run.stalled && h("span.tag.bad", run.status === "playing" ? "stalled now" : "ended in one"),
    ),
  ];
}

export function listPage(main, _, signal) {
  const summary = h("span.muted");
  const filter = h("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": "Filter runs",
    oninput: draw,
  });
  const grid = h("div.cards");
  const empty = h("div.empty", { hidden: true });
  put(main, h("header.page-head", h("h1", "Runs"), summary, filter), grid, empty);
  const cards = new Map();
  let runs = [];

  function draw() {
    const wanted = filter.value.toLowerCase();
    const words = (run) =>
      [run.name, run.player?.name, run.protocol?.label, run.rom?.name, run.status].join(" ");
    const shown = runs.filter((run) => words(run).toLowerCase().includes(wanted));
    for (const run of shown) {
      if (!cards.has(run.name)) cards.set(run.name, makeCard(run.name));
      cards.get(run.name).show(run);
    }
    arrange(
      grid,
      shown.map((run) => cards.get(run.name).element),
    );
  }

  poll(async () => {
    const found = await get("runs", {}, signal);
    runs = inOrder(found.runs);
    const playing = runs.filter((run) => run.status === "playing").length;
    summary.textContent = counted(runs.length, "run") + (playing ? `, ${playing} playing` : "");
    empty.hidden = runs.length > 0;
    redraw(empty, found.roots, () => [
      h("h2", "No runs yet"),
      h("p", h("code", "vharness run"), " starts one, and it will appear here."),
      h("p.muted", `Looking in ${found.roots.join(", ")}`),
    ]);
    draw();
    return runs.some((run) => run.status === "reading") ? 50 : playing ? 500 : 1500;
  }, signal);
}
