// Two runs side by side, or one run at two turns, with the difference between their notebooks.

import { link, remember, viewIn } from "./address.js";
import { get, ServedRun } from "./api.js";
import { foldedDiff, sideBySide } from "./diff.js";
import { h, put, redraw } from "./dom.js";
import { Follower } from "./follower.js";
import { byName, inOrder, notesCaption, plainTitle } from "./labels.js";
import { heading, stage, turnPanel } from "./panels.js";
import { oneAtATime, poll } from "./polling.js";
import { sentButton } from "./sent.js";
import { systemsPanel } from "./systems.js";
import { listenToKeys, makeTimeline } from "./timeline.js";

const prefixed = (prefix, values) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [prefix + key, value]));

function differences(a, b) {
  return [
    (a.imported || b.imported) && a.id !== b.id && "harness",
    a.protocol.fingerprint !== b.protocol.fingerprint && "protocol",
    a.rom.identity !== b.rom.identity && "game",
    a.seed !== b.seed && "seed",
    JSON.stringify(a.start) !== JSON.stringify(b.start) && "start",
    a.emulator !== b.emulator && "emulator",
  ].filter(Boolean);
}

function notesDiff(a, b, signal) {
  const [body, verdict] = [h("div.scroll"), h("span.muted")];
  let shown;
  const load = oneAtATime(async () => {
    if (!a.view || !b.view) return;
    const captions = [a, b].map(
      (follower) => `${follower.run.name} ${notesCaption(follower) || "has no notes yet"}`,
    );
    if (shown === captions.join()) return;
    const side = (prefix, { run, view }) =>
      prefixed(prefix, { run: run.name, id: run.id, turn: view.turn, version: view.notes.version });
    const diff = await get("diff", { ...side("old_", a), ...side("new_", b) }, signal);
    shown = captions.join();
    verdict.textContent = diff.every(([kind]) => kind === "same")
      ? "the same lines"
      : "what only one has is marked, and the right side follows the order of the left";
    const titles = captions.map((caption) => h("p.muted", caption));
    put(body, h("div.pair", titles), foldedDiff(diff, sideBySide));
  }, signal);
  for (const follower of [a, b]) follower.onChange(load);
  return h("section.panel.notes-diff", h("header", h("h2", "Notebooks"), verdict), body);
}

function show(main, runs, address, signal) {
  function follow(key, otherwise) {
    const run = address.has(key) ? { name: address.get(key), id: address.get(`${key}_id`) } : otherwise;
    return new Follower(new ServedRun(run, signal), signal, viewIn(address, `${key}_`));
  }
  const a = follow("a", runs[0]);
  const b = follow("b", runs.find((run) => run.name !== a.source.name) ?? runs[0]);
  const together = h("input", { type: "checkbox", checked: address.get("same") === "1", onchange: pair });
  const warning = h("span");
  const named = (key, { name, id }, view) => ({ [key]: name, ...prefixed(`${key}_`, { id, ...view }) });
  const viewOf = ({ pinned, version, options }) => ({ turn: pinned, version, ...options });
  const state = () => ({
    ...named("a", a.source, viewOf(a)),
    ...named("b", b.source, viewOf(b)),
    same: together.checked,
  });

  function pair() {
    [a.partner, b.partner] = together.checked ? [b, a] : [null, null];
    if (together.checked) b.pinned = a.pinned;
    for (const each of [a, b]) if (each.run) each.go(each.pinned);
  }
  pair();

  function side(key, follower) {
    const choices = runs.toSorted((one, other) => byName(one.name, other.name));
    function onchange() {
      const view = { turn: together.checked ? follower.pinned : null, version: null };
      location.hash = link("compare", { ...state(), ...named(key, choices[picker.selectedIndex], view) });
    }
    const options = choices.map((run) => h("option", { value: run.name }, plainTitle(run)));
    const picker = h("select", { "aria-label": `Run ${key.toUpperCase()}`, onchange }, options);
    follower.onChange(({ run }) => {
      if (document.activeElement !== picker) picker.value = run.name;
      remember(link("compare", state()));
      const unlike = a.run && b.run ? differences(a.run, b.run).join(", ") : "";
      redraw(
        warning,
        unlike,
        () => unlike && h("span.tag.caveat", `not like for like: they differ in ${unlike}`),
      );
    });
    return {
      controls: h("div.side", picker, makeTimeline(follower)),
      turn: h(
        "div.side",
        heading(follower),
        h("div.theatre", stage(follower), turnPanel(follower, sentButton(follower))),
      ),
    };
  }

  const sides = [side("a", a), side("b", b)];
  const row = (part) => h("div.pair.sides", sides[0][part], sides[1][part]);
  put(
    main,
    h("header.page-head", h("h1", "Compare"), warning, h("label", together, " Same turn in both")),
    row("controls"),
    notesDiff(a, b, signal),
    row("turn"),
    systemsPanel([a, b], signal),
  );
  listenToKeys(() => {
    const [inA, inB] = sides.map((each) =>
      Object.values(each).some((part) => part.contains(document.activeElement)),
    );
    return inB ? [b] : inA || together.checked ? [a] : [a, b];
  }, signal);
}

export function comparePage(main, address, signal) {
  poll(async () => {
    const { runs } = await get("runs", {}, signal);
    if (runs.some((run) => run.status === "reading")) return 50;
    const whole = inOrder(runs.filter((run) => run.player));
    if (whole.length) show(main, whole, address, signal);
    else put(main, h("div.empty", h("h2", "No runs to compare yet")));
    return whole.length ? null : 1500;
  }, signal);
}
