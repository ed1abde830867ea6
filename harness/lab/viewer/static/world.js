// Every run's trail on the maps of one ROM.

import { keepPlace, link, pointedAt, pointerTo, remember, runLink, wholeNumber } from "./address.js";
import { get } from "./api.js";
import { arrange, h, redraw, toggle } from "./dom.js";
import { byName, counted, inOrder, player, score, status } from "./labels.js";
import { makeMap } from "./map.js";
import { poll } from "./polling.js";

const COLOURS = ["#ff3d8b", "#2f7bff", "#ffb000", "#a25bff", "#00c2d1", "#ff6a2b", "#333a45", "#9bd100"];
const colourOf = (index) => COLOURS[index] ?? `hsl(${(index * 137.5) % 360} 85% 60%)`;

/** The runs that the address shows: the one in `only`, or else all but those in `hide`. */
function shownOf(runs, { only, hide }) {
  const alone = only && pointedAt(only, runs);
  const hidden = hide.map((pointer) => pointedAt(pointer, runs));
  return alone ? [alone] : runs.filter((run) => !hidden.includes(run));
}

/** The runs to choose from. It changes `only` and `hide` in `view`, and then calls `changed`. */
function makeLegend(view, changed) {
  const element = h("aside.panel.walkers");
  const key = h("p.muted.key", h("i.walker"), "latest position", h("i.stall"), "stall");
  const rows = new Map();
  let listed = [];

  function makeRow(run) {
    const colour = colourOf(rows.size);
    function onchange() {
      view.only = null;
      view.hide = listed.filter((each) => !rows.get(each.name).box.checked).map(pointerTo);
      changed();
    }
    const box = h("input", { type: "checkbox", "aria-label": `Show ${run.name}`, onchange });
    const only = toggle("Only", `Show only ${run.name}`, () => {
      Object.assign(view, { only: only.ariaPressed === "true" ? null : pointerTo(run), hide: [] });
      changed();
    });
    const about = h("div");
    const row = h("div.walker-row", { "--colour": colour }, box, about, only);
    return { colour, box, only, about, element: row };
  }

  function show(runs, shown) {
    listed = runs;
    for (const run of runs) {
      if (!rows.has(run.name)) rows.set(run.name, makeRow(run));
      const { box, only, about } = rows.get(run.name);
      const facts = [
        counted(run.turns, "turn"),
        `◆ ${score(run)}`,
        run.stalls > 0 && counted(run.stalls, "stall"),
      ];
      box.checked = shown.includes(run);
      only.ariaPressed = Boolean(view.only) && pointedAt(view.only, runs) === run;
      redraw(about, [facts, run.status], () => [
        h("div.tags", h("a", { href: runLink(run) }, run.name), status(run)),
        h("div.tags", player(run)),
        h("p.muted", facts.filter(Boolean).join(" · ")),
      ]);
    }
    arrange(element, [...runs.map((run) => rows.get(run.name).element), key]);
  }
  return { element, show, colourOf: (run) => rows.get(run.name).colour };
}

export function worldPage(main, address, signal) {
  const view = {
    rom: address.get("rom"),
    zoom: wholeNumber(address.get("zoom")),
    only: address.get("only"),
    hide: address.getAll("hide"),
  };
  const restorePlace = keepPlace(signal);
  const picker = h("select", {
    "aria-label": "Game",
    onchange: () => (location.hash = link("world", { rom: picker.value, zoom: view.zoom })),
  });
  const zoom = h("input", {
    type: "range",
    min: 4,
    max: 40,
    step: 4,
    value: view.zoom ?? (innerWidth > 1500 ? 16 : 8),
    oninput: () => ((view.zoom = zoom.valueAsNumber), draw()),
  });
  const [progress, atlas, legend] = [h("span.muted"), h("div.atlas"), makeLegend(view, draw)];
  const empty = h(
    "div.empty",
    h("h2", "No scored runs yet"),
    h("p.muted", "A map needs a game that a referee can read."),
  );
  const absent = h(
    "div.empty",
    h("h2", "No scored run here has played the ROM that this link names"),
    h("a.jump", { href: "#world" }, "See the worlds that are here"),
  );
  const page = [
    h("header.page-head", h("h1", "World"), picker, progress, h("label", "Zoom", zoom)),
    h("div.world", legend.element, atlas),
  ];
  const maps = new Map();
  let runs = [];
  let world = { maps: [] };

  async function draw() {
    remember(link("world", view));
    main.style.setProperty("--tile", `${zoom.value}px`);
    main.classList.toggle("reduced", zoom.value * devicePixelRatio < 16);
    const shown = shownOf(runs, view);
    legend.show(runs, shown);
    const walkers = shown
      .filter((run) => world.runs[run.name])
      .map((run) => ({ run, colour: legend.colourOf(run), ...world.runs[run.name] }));
    for (const { id } of world.maps) if (!maps.has(id)) maps.set(id, makeMap(view.rom, id, signal));
    await Promise.all(world.maps.map((map) => maps.get(map.id).show(map, walkers)));
    arrange(
      atlas,
      world.maps.map(({ id }) => maps.get(id).element),
    );
  }

  poll(async () => {
    const listed = (await get("runs", {}, signal)).runs;
    if (listed.some((run) => run.status === "reading")) return 50;
    const scored = inOrder(listed.filter((run) => run.scored));
    const games = Map.groupBy(scored, (run) => run.rom.sha256);
    view.rom ||= scored[0]?.rom.sha256;
    arrange(main, games.has(view.rom) ? page : [scored.length ? absent : empty]);
    if (!games.has(view.rom)) return 1000;
    const choices = [...games]
      .map(([hash, runs]) => [hash, `${runs[0].game} · ${counted(runs.length, "run")}`])
      .sort(([, a], [, b]) => byName(a, b));
    redraw(picker, choices, () =>
      choices.map(([value, title]) => h("option", { value, selected: value === view.rom }, title)),
    );
    world = await get("world", { rom: view.rom }, signal);
    runs = games.get(view.rom).sort((a, b) => byName(a.name, b.name));
    progress.textContent = world.reading ? "Stitching…" : "";
    await draw();
    if (!world.reading) restorePlace();
    return world.reading ? 50 : runs.some((run) => run.status === "playing") ? 700 : 2000;
  }, signal);
}
