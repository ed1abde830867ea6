// Two runs side by side, or one run at two turns, with the difference between their notebooks.

import { get, oneAtATime, poll } from "./api.js";
import { h, link, put, redraw, remember } from "./dom.js";
import { Follower } from "./follower.js";
import { inOrder, plainTitle } from "./labels.js";
import { marked, notesCaption } from "./notes.js";
import { heading, stage, turnPanel } from "./panels.js";
import { listenToKeys, makeTimeline } from "./timeline.js";

function differences(a, b) {
  return [
    a.protocol.fingerprint !== b.protocol.fingerprint && "protocol",
    a.rom.identity !== b.rom.identity && "game",
    JSON.stringify(a.start) !== JSON.stringify(b.start) && "start",
    a.emulator !== b.emulator && "emulator",
  ].filter(Boolean);
}

function notesDiff(a, b, signal) {
  const body = h("div.pair");
  const verdict = h("span.muted");
  let shown;
  const load = oneAtATime(async () => {
    const [old, now] = [a.view, b.view];
    if (!old || !now) return;
    const captions = [a, b].map(
      ({ name, view }) => `${name} ${notesCaption(view.notes) || "has no notes yet"}`,
    );
    if (shown === captions.join()) return;
    const diff = await get(
      "diff",
      { old_run: a.name, old_turn: old.turn, new_run: b.name, new_turn: now.turn },
      signal,
    );
    shown = captions.join();
    verdict.textContent = diff.every(([kind]) => kind === "same")
      ? "the same"
      : "what only one has is marked";
    put(
      body,
      ["added", "removed"].map((without, i) => h("div", h("p.muted", captions[i]), marked(diff, without))),
    );
  }, signal);
  for (const follower of [a, b]) follower.onChange(load);
  return h("section.panel.notes-diff", h("header", h("h2", "Notebooks"), verdict), h("div.scroll", body));
}

function show(main, runs, query, signal) {
  const first = query.get("a") ?? runs[0].name;
  const second = query.get("b") ?? (runs.find((run) => run.name !== first) ?? runs[0]).name;
  const a = new Follower(first, query.get("a_turn"), signal);
  const b = new Follower(second, query.get("b_turn"), signal);
  const state = () => ({ a: a.name, a_turn: a.pinned, b: b.name, b_turn: b.pinned });
  const together = h("input", { type: "checkbox", onchange: () => together.checked && b.go(a.pinned) });
  const warning = h("span");

  function side(key, follower, other) {
    const onchange = ({ target }) => {
      location.hash = link("compare", { ...state(), [key]: target.value, [`${key}_turn`]: null });
    };
    const options = runs.map((run) =>
      h("option", { value: run.name, selected: run.name === follower.name }, plainTitle(run)),
    );
    let pinned = follower.pinned;
    follower.onChange(() => {
      const moved = pinned !== follower.pinned;
      pinned = follower.pinned;
      remember("compare", state());
      if (!other.run) return;
      const unlike = differences(follower.run, other.run);
      redraw(
        warning,
        unlike,
        () =>
          unlike.length > 0 && h("span.tag.caveat", `not like for like: they differ in ${unlike.join(", ")}`),
      );
      // A shorter run that has stopped at its end must not pull the longer one back.
      const inStep = other.pinned === pinned || (pinned === follower.run.turns && other.pinned > pinned);
      if (moved && together.checked && !inStep) other.go(pinned);
    });
    return h(
      "div.side",
      h("select", { "aria-label": `Run ${key.toUpperCase()}`, onchange }, options),
      heading(follower),
      h("div.theatre", stage(follower), turnPanel(follower)),
      makeTimeline(follower),
    );
  }

  const sides = [side("a", a, b), side("b", b, a)];
  put(
    main,
    h("header.page-head", h("h1", "Compare"), warning, h("label", together, " Same turn in both")),
    h("div.pair.sides", sides),
    notesDiff(a, b, signal),
  );
  listenToKeys(() => {
    if (sides[1].contains(document.activeElement)) return [b];
    return sides[0].contains(document.activeElement) || together.checked ? [a] : [a, b];
  }, signal);
}

export function comparePage(main, query, signal) {
  const found = new AbortController();
  poll(
    async () => {
      const { runs } = await get("runs", {}, signal);
      if (runs.some((run) => run.status === "reading")) return 50;
      const whole = inOrder(runs.filter((run) => run.player));
      if (!whole.length) return put(main, h("div.empty", h("h2", "No runs to compare yet"))) && 1500;
      found.abort();
      show(main, whole, query, signal);
      return 0;
    },
    AbortSignal.any([signal, found.signal]),
  );
}
