// The page of one run, served or exported.

import { link, pointerTo, remember, viewIn } from "./address.js";
import { buttons } from "./calls.js";
import { h, put } from "./dom.js";
import { factChart } from "./facts.js";
import { findingsPanel } from "./findings.js";
import { Follower } from "./follower.js";
import { number, plainTitle, turnsOf, unit } from "./labels.js";
import { memoryPanels } from "./notebook.js";
import { bound, heading, stage, turnLink, turnPanel } from "./panels.js";
import { searchPanel } from "./search.js";
import { sentButton } from "./sent.js";
import { listenToKeys, makeTimeline } from "./timeline.js";
import { thumbnail } from "./turn.js";

const KEYS =
  "← → turn (Shift: 10) · Space replay · Home, End · " +
  "M, R, H, S, L, B next milestone, rewrite, handoff, stall, loss, false belief (Shift: previous)";

function earlierTurns(follower) {
  const row = ({ turn, frame, words, buttons: pressed }) =>
    turnLink(
      "a.earlier-turn",
      follower,
      { turn },
      thumbnail(follower.source, frame, `After turn ${turn}`),
      h("div", h("p", h("b", number(turn)), " ", words), buttons(pressed)),
    );
  return bound(
    "div.earlier",
    follower,
    ({ view }) => view.turn,
    ({ view }) => view.earlier.toReversed().map(row),
  );
}

function milestones(follower) {
  function row([id, title]) {
    const { run } = follower;
    const turn = run.milestones[id];
    if (follower.has(turn))
      return turnLink("a.row.milestones", follower, { turn }, h("span", title), number(turn));
    return h(
      "div.row.muted",
      h("span", title),
      run.inherited.includes(id) ? "inherited" : turn && number(turn),
    );
  }
  return bound(
    "section.panel",
    follower,
    ({ run }) => [run.scored, run.milestones, run.inherited],
    ({ run }) => [
      h("header", h("h2", "Milestones")),
      h(
        "div.scroll.rows",
        run.scored
          ? Object.entries(run.ladder).map(row)
          : h("p.muted", "Unscored: no referee has read this game."),
      ),
    ],
  );
}

function stalls(follower) {
  const row = (stall) =>
    turnLink(
      "a.row.stalls",
      follower,
      { turn: stall.first_turn },
      h("span", stall.title, stall.ongoing && ", with no progress since"),
      turnsOf(stall),
    );
  const none = ({ run, stalls }) =>
    run.stalls_known ? (stalls ? "None." : "Looking…") : "Unknown: this run has no pictures.";
  return bound(
    "section.panel.stall-list",
    follower,
    () => follower.stalls,
    () => [
      h("header", h("h2", "Stalls")),
      h("div.scroll", follower.stalls?.length ? follower.stalls.map(row) : h("p.muted", none(follower))),
    ],
  );
}

function footer(follower) {
  const otherPages = (run) => [
    h("a", { href: link("compare", { a: run.name, a_id: run.id }) }, "Compare with another run"),
    run.scored &&
      h("a", { href: link("world", { rom: run.rom.sha256, only: pointerTo(run) }) }, "See its trail"),
  ];
  return bound(
    "footer.tags.muted",
    follower,
    ({ run }) => [run.name, run.scored],
    ({ source, run }) => [source.live ? otherPages(run) : "Exported by vharness.", h("span.keys", KEYS)],
  );
}

export function runPage(main, source, address, signal) {
  const follower = new Follower(source, signal, viewIn(address));
  main.className = "run-page";
  main.hidden = true;
  follower.onChange(({ run, turn, pinned, version, options }) => {
    main.hidden = false;
    document.title = `${unit(run)} ${number(turn)} · ${plainTitle(run)}`;
    remember(source.address({ turn: pinned === null && source.live ? null : turn, version, ...options }));
  });
  put(
    main,
    heading(follower),
    h(
      "div.theatre",
      stage(follower),
      makeTimeline(follower),
      turnPanel(follower, source.live && sentButton(follower), earlierTurns(follower)),
      memoryPanels(follower),
    ),
    factChart(follower),
    h("div.lists", findingsPanel(follower), searchPanel(follower), milestones(follower), stalls(follower)),
    footer(follower),
  );
  listenToKeys(() => [follower], signal);
}
