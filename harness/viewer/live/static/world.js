// Every run's trail on the maps of one ROM.

import { get, poll, url } from "./api.js";
import { arrange, h, link, put, redraw, svg } from "./dom.js";
import { counted, game, inOrder, plainTitle, player, score, stallTurns, status } from "./labels.js";

const COLOURS = ["#ff3d8b", "#2f7bff", "#ffb000", "#a25bff", "#00c2d1", "#ff6a2b", "#333a45", "#9bd100"];

/** Trails lie a little apart, so that one does not hide another. */
function styleOf(index) {
  const colour = COLOURS[index] ?? `hsl(${(index * 137.5) % 360} 85% 60%)`;
  return { colour, centre: 0.5 + [0, 0.28, -0.28, 0.14, -0.14][index % 5] };
}

function makeMap(rom, id, signal) {
  const [picture, trails, pins] = [svg("image", {}), svg("g", {}), svg("g", {})];
  const drawing = svg("svg", { role: "group" }, picture, trails, pins);
  const caption = h("figcaption");
  const element = h("figure.map", drawing, caption);
  let walked;
  let steps = {};

  function trail(run, { colour, centre }) {
    const d = steps[run.name]
      .map(([x, y, toX, toY]) => `M${x + centre} ${y + centre}L${toX + centre} ${toY + centre}`)
      .join("");
    return svg(
      "g",
      { class: "trail" },
      svg("title", {}, plainTitle(run)),
      svg("path", { d, class: "casing" }),
      svg("path", { d, stroke: colour }),
    );
  }

  function pinsOf(run, { colour, centre }, marks) {
    const pin = ([, x, y], turn, title, shape) =>
      svg(
        "a",
        { href: link("run", { name: run.name, turn }), transform: `translate(${x + centre} ${y + centre})` },
        svg("title", {}, title),
        shape,
      );
    const stalls = marks.stalls.filter((stall) => stall.map === id);
    const dot = svg("circle", {
      r: 0.55,
      fill: colour,
      class: run.status === "playing" ? "walker moving" : "walker",
    });
    return [
      stalls.map((stall) =>
        pin(
          [id, stall.x, stall.y],
          stall.first_turn,
          `Stall, turns ${stallTurns(stall)}: ${stall.title} · ${plainTitle(run)}`,
          svg("circle", { r: 1.1, class: "stall" }),
        ),
      ),
      marks.at?.[0] === id && pin(marks.at, null, plainTitle(run), dot),
    ];
  }

  async function show(map, runs, marks) {
    const [x, y, right, bottom] = map.box;
    const box = { x, y, width: right - x, height: bottom - y };
    drawing.setAttribute("viewBox", Object.values(box).join(" "));
    element.style.setProperty("--wide", box.width);
    element.style.setProperty("--tall", box.height);
    const href = url("map", { rom, map: id, version: [map.painted, map.box] });
    if (picture.getAttribute("href") !== href) {
      for (const [name, value] of Object.entries({ ...box, href })) picture.setAttribute(name, value);
    }
    caption.textContent = map.place;
    if (walked !== map.walked) steps = await get("trails", { rom, map: id }, signal);
    walked = map.walked;
    const here = runs.filter(([run]) => Object.hasOwn(steps, run.name) && marks[run.name]);
    redraw(trails, [walked, here.map(([run]) => run.name)], () => here.map((each) => trail(...each)));
    redraw(
      pins,
      here.map(([run]) => [run.status, marks[run.name]]),
      () => here.map(([run, style]) => pinsOf(run, style, marks[run.name])),
    );
  }
  return { element, show };
}

export function worldPage(main, query, signal) {
  const picker = h("select", {
    "aria-label": "Game",
    onchange: () => (location.hash = link("world", { rom: picker.value })),
  });
  const zoom = h("input", {
    type: "range",
    min: 4,
    max: 40,
    step: 4,
    value: innerWidth > 1500 ? 16 : 8,
    oninput: scale,
  });
  function scale() {
    main.style.setProperty("--tile", `${zoom.value}px`);
    main.classList.toggle("reduced", zoom.value * devicePixelRatio < 16);
  }
  scale();
  const progress = h("span.muted");
  const [legend, atlas] = [h("aside.panel.walkers"), h("div.atlas")];
  const empty = h(
    "div.empty",
    h("h2", "No scored runs yet"),
    h("p.muted", "A map needs a game that a referee can read."),
  );
  const page = [
    h("header.page-head", h("h1", "World"), picker, progress, h("label", "Zoom", zoom)),
    h("div.world", legend, atlas),
  ];
  const [maps, rows, styles, hidden] = [new Map(), new Map(), new Map(), new Set()];
  let rom = query.get("rom");
  let draw;

  function row(run) {
    if (!rows.has(run.name)) {
      styles.set(run.name, styleOf(styles.size));
      const onchange = ({ target }) => {
        hidden[target.checked ? "delete" : "add"](run.name);
        draw();
      };
      const box = h("input", { type: "checkbox", checked: true, "aria-label": `Show ${run.name}`, onchange });
      rows.set(run.name, h("div.walker-row", { "--colour": styles.get(run.name).colour }, box, h("div")));
    }
    const facts = [
      counted(run.turns, "turn"),
      `◆ ${score(run)}`,
      run.stalls > 0 && counted(run.stalls, "stall"),
    ];
    redraw(rows.get(run.name).lastChild, [facts, run.status], () => [
      h("div.tags", h("a", { href: link("run", { name: run.name }) }, run.name), status(run)),
      h("div.tags", player(run)),
      h("p.muted", facts.filter(Boolean).join(" · ")),
    ]);
    return rows.get(run.name);
  }

  const key = h("p.muted.key", h("i.walker"), "latest position", h("i.stall"), "stall");
  poll(async () => {
    const scored = inOrder((await get("runs", {}, signal)).runs.filter((run) => run.scored));
    const games = Map.groupBy(scored, (run) => run.rom.sha256);
    if (!games.has(rom) && !maps.size) rom = scored[0]?.rom.sha256;
    arrange(main, games.has(rom) ? page : [empty]);
    if (!games.has(rom)) return 1000;
    const choices = [...games].map(([hash, runs]) => [
      hash,
      `${game(runs[0])} · ${counted(runs.length, "run")}`,
    ]);
    redraw(picker, choices, () =>
      choices.map(([value, title]) => h("option", { value, selected: value === rom }, title)),
    );

    const runs = games.get(rom);
    const world = await get("world", { rom }, signal);
    progress.textContent = world.reading ? "Stitching…" : "";
    arrange(legend, [...runs.map(row), key]);
    for (const { id } of world.maps) if (!maps.has(id)) maps.set(id, makeMap(rom, id, signal));
    draw = () => {
      const shown = runs.filter((run) => !hidden.has(run.name)).map((run) => [run, styles.get(run.name)]);
      return Promise.all(world.maps.map((map) => maps.get(map.id).show(map, shown, world.runs)));
    };
    await draw();
    arrange(
      atlas,
      world.maps.map(({ id }) => maps.get(id).element),
    );
    return world.reading ? 50 : runs.some((run) => run.status === "playing") ? 700 : 2000;
  }, signal);
}
