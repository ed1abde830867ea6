// One map of the world: its picture, the runs' trails, and pins that lead to turns.

import { runLink } from "./address.js";
import { get, url } from "./api.js";
import { h, put, redraw, svg } from "./dom.js";
import { counted, plainTitle, turnsOf } from "./labels.js";

// In tiles.
const RING = 1.1;
const LANES = 0.9;
const WIDEST_TRAIL = 0.26;

/** Pins that would overlap become one. */
function clustered(pins) {
  const clusters = [];
  for (const pin of pins) {
    const near = clusters.find(([first]) => Math.hypot(first.x - pin.x, first.y - pin.y) < 2 * RING + 0.3);
    if (near) near.push(pin);
    else clusters.push([pin]);
  }
  return clusters;
}

function offer(pins) {
  const row = ({ walker, href, title }) =>
    h("a.row", { href, "--tone": walker.colour }, h("span", h("b", walker.run.name), ` ${title}`));
  const dialog = h(
    "dialog.panel.choices",
    { onclose: () => dialog.remove(), onclick: ({ target }) => target === dialog && dialog.close() },
    h("header", h("h2", "At this spot"), h("button", { onclick: () => dialog.close() }, "Close")),
    h("div.scroll", pins.map(row)),
  );
  document.querySelector(".world").append(dialog);
  dialog.showModal();
}

/** One pin is a link. Several offer the choice. */
function drawCluster(pins) {
  const [{ x, y, walker, href, title }] = pins;
  const stalls = pins.filter((pin) => pin.stall).length;
  const label =
    pins.length > 1
      ? counted(pins.length, "turn") + " to choose from"
      : `${title} · ${plainTitle(walker.run)}`;
  const onclick = (click) => pins.length > 1 && (click.preventDefault(), offer(pins));
  const dot = (pin) =>
    svg("circle", {
      cx: pin.x - x,
      cy: pin.y - y,
      r: 0.55,
      fill: pin.walker.colour,
      class: pin.walker.run.status === "playing" ? "walker moving" : "walker",
    });
  return svg(
    "a",
    { href, onclick, transform: `translate(${x} ${y})` },
    svg("title", {}, label),
    pins.filter((pin) => !pin.stall).map(dot),
    stalls > 0 && svg("circle", { r: RING, class: "stall" }),
    stalls > 1 && svg("text", { class: "count" }, stalls),
  );
}

export function makeMap(rom, id, signal) {
  const [picture, trails, pins] = [svg("image", {}), svg("g", {}), svg("g", {})];
  const drawing = svg("svg", { role: "group" }, picture, trails, pins);
  const caption = h("figcaption");
  let walked;
  let steps = {};

  /** Each has a lane of its own across the tile, and no lane's edging lies over another's colour. */
  function drawTrails(walkers) {
    const lane = Math.min(LANES / walkers.length, WIDEST_TRAIL + 0.04);
    const paths = walkers.map(({ run }, index) => {
      const at = 0.5 + (index - (walkers.length - 1) / 2) * lane;
      return steps[run.name]
        .map(([x, y, toX, toY]) => `M${x + at} ${y + at}L${toX + at} ${toY + at}`)
        .join("");
    });
    const trail = ({ run, colour }, index) =>
      svg(
        "path",
        { d: paths[index], class: "trail", stroke: colour, "stroke-width": Math.min(lane, WIDEST_TRAIL) },
        svg("title", {}, plainTitle(run)),
      );
    return [
      svg("path", { d: paths.join(""), class: "edging", "stroke-width": lane + 0.14 }),
      walkers.map(trail),
    ];
  }

  function pinsOf(walkers) {
    const pin = (walker, x, y, turn, title) => ({
      walker,
      x: x + 0.5,
      y: y + 0.5,
      href: runLink(walker.run, { turn }),
      title,
      stall: turn !== null,
    });
    const stalls = walkers.flatMap((walker) =>
      walker.stalls
        .filter((stall) => stall.map === id)
        .map((stall) =>
          pin(walker, stall.x, stall.y, stall.first_turn, `Stall, turns ${turnsOf(stall)}: ${stall.title}`),
        ),
    );
    const here = walkers.filter((walker) => walker.at?.[0] === id);
    return [
      ...stalls,
      ...here.map((walker) => pin(walker, walker.at[1], walker.at[2], null, "Latest position")),
    ];
  }

  /** A walker is a run with its colour, its stalls and where it is. */
  async function show(map, walkers) {
    const [x, y, right, bottom] = map.box;
    const box = { x, y, width: right - x, height: bottom - y };
    drawing.setAttribute("viewBox", Object.values(box).join(" "));
    element.style.setProperty("--wide", box.width);
    element.style.setProperty("--tall", box.height);
    const href = url("map", { rom, map: id, version: [map.painted, map.box].join() });
    if (picture.getAttribute("href") !== href) {
      for (const [name, value] of Object.entries({ ...box, href })) picture.setAttribute(name, value);
    }
    put(caption, map.place);
    if (walked !== map.walked) steps = await get("trails", { rom, map: id }, signal);
    walked = map.walked;
    const here = walkers.filter(({ run }) => Object.hasOwn(steps, run.name));
    const looks = here.map(({ run, colour }) => [run.name, run.status, colour]);
    redraw(trails, [walked, looks], () => drawTrails(here));
    redraw(pins, [looks, here.map(({ at, stalls }) => [at, stalls])], () =>
      clustered(pinsOf(here)).map(drawCluster),
    );
  }
  const element = h("figure.map", drawing, caption);
  return { element, show };
}
