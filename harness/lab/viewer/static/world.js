// Every run's trail on the maps of one ROM.

import { link, remember, runLink, wholeNumber } from "./address.js";
import { get } from "./api.js";
import { arrange, h, redraw, toggle } from "./dom.js";
import { byName, counted, inOrder, player, score, status } from "./labels.js";
import { makeMap } from "./map.js";
import { poll } from "./polling.js";

const COLOURS = ["#ff3d8b", "#2f7bff", "#ffb000", "#a25bff", "#00c2d1", "#ff6a2b", "#333a45", "#9bd100"];
const colourOf = (index) => COLOURS[index] ?? `hsl(${(index * 137.5) % 360} 85% 60%)`;

/** The runs to choose from. `view` holds the ids of those hidden, and of the one picked out. */
function makeLegend(view, changed) {
  const element = h("aside.panel.walkers");
  const key = h("p.muted.key", h("i.walker"), "latest position", h("i.stall"), "stall");
  const rows = new Map();

  function makeRow(run) {
    const colour = colourOf(rows.size);
    const onchange = () => (view.hidden[box.checked ? "delete" : "add"](run.id), changed());
    const box = h("input", {
      type: "checkbox",
      checked: !view.hidden.has(run.id),
      "aria-label": `Show ${run.name}`,
      onchange,
    });
    const only = toggle("Only", `Show only ${run.name}`, () => {
      view.pick = view.pick === run.id ? null : run.id;
      changed();
    });
    const about = h("div");
    return { colour, only, about, element: h("div.walker-row", { "--colour": colour }, box, about, only) };
  }

  function show(runs) {
    for (const run of runs) {
      if (!rows.has(run.name)) rows.set(run.name, makeRow(run));
      const { only, about } = rows.get(run.name);
      const facts = [
        counted(run.turns, "turn"),
        `◆ ${score(run)}`,
        run.stalls > 0 && counted(run.stalls, "stall"),
      ];
      only.ariaPressed = view.pick === run.id;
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
    pick: address.get("pick"),
    hidden: new Set(address.get("hide")?.split(",")),
  };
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
  const page = [
    h("header.page-head", h("h1", "World"), picker, progress, h("label", "Zoom", zoom)),
    h("div.world", legend.element, atlas),
  ];
  const maps = new Map();
  let runs = [];
  let world = { maps: [] };

  async function draw() {
    const { rom, pick, hidden } = view;
    remember(link("world", { rom, zoom: view.zoom, pick, hide: [...hidden].join() }));
    main.style.setProperty("--tile", `${zoom.value}px`);
    main.classList.toggle("reduced", zoom.value * devicePixelRatio < 16);
    legend.show(runs);
    const picked = runs.filter((run) => run.id === pick);
    const walkers = (picked.length ? picked : runs.filter((run) => !hidden.has(run.id)))
      .filter((run) => world.runs[run.name])
      .map((run) => ({ run, colour: legend.colourOf(run), ...world.runs[run.name] }));
    for (const { id } of world.maps) if (!maps.has(id)) maps.set(id, makeMap(rom, id, signal));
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
    if (!games.has(view.rom) && !maps.size) view.rom = scored[0]?.rom.sha256;
    arrange(main, games.has(view.rom) ? page : [empty]);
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
    return world.reading ? 50 : runs.some((run) => run.status === "playing") ? 700 : 2000;
  }, signal);
}
