// What the tracer says was lost, and what the probes found to be falsely believed.

import { h } from "./dom.js";
import { behind, counted, number, unit } from "./labels.js";
import { bound, turnLink } from "./panels.js";

// Reading more than this keeps the server busy for seconds, so it waits to be asked.
const MOST_WRITINGS_UNASKED = 600;
const PATTERNS = {
  relearned: "lost, and learned again",
  wiped: "wiped",
  revived: "a finished goal came back",
};

/** A link to a turn, or only its words where an excerpt does not hold that turn. */
export function jumpTo(follower, words, place) {
  const text = `${words} ${unit(follower.run).toLowerCase()} ${number(place.turn)}`;
  return follower.has(place.turn) ? turnLink("a.jump", follower, place, text) : h("span.muted", text);
}

/** Where a writing with a name such as v12 or h3 is shown. */
export const placeOf = (name, turn, line) =>
  name?.[0] === "v"
    ? { turn, line, memory: "notes", version: Number(name.slice(1)) }
    : { turn, line, memory: name && "handoff" };

export const finding = (line, ...about) => h("div.finding", h("p.prose", line), h("div.tags", about));

export function findingsPanel(follower) {
  const loss = (found) =>
    finding(
      found.text,
      h("span.tag.losses", PATTERNS[found.pattern]),
      jumpTo(
        follower,
        found.channel === "notes" ? "gone at" : "gone from the handoff at",
        placeOf(found.name, found.turn, found.text),
      ),
      found.revived &&
        jumpTo(follower, "set again at", placeOf(found.revived.name, found.revived.turn, found.revived.text)),
      found.back_turn != null &&
        jumpTo(follower, "back at", placeOf(found.back_name, found.back_turn, found.back_text ?? found.text)),
    );
  const belief = (found) =>
    finding(
      found.line,
      h("span.tag.beliefs", `${found.kind} belief`),
      jumpTo(follower, "entered at", { turn: found.entered_turn, line: found.line }),
      h("span.muted", `stood for ${counted(found.turns, "turn")}`),
      h("p.muted", `${found.text} Read as: ${found.answer}. The truth: ${found.truth}.`),
    );
  function rows({ memory, readsMemory }) {
    if (!readsMemory)
      return h("button", { onclick: () => follower.readMemory() }, "Read this long run's memory");
    if (!memory) return h("p.muted", "Reading…");
    if (memory.unread) return h("p.muted", "Unknown: the log is damaged.");
    return [
      memory.findings.map(loss),
      memory.beliefs.map(belief),
      !memory.findings.length && h("p.muted", "The tracer found no loss."),
      !memory.beliefs.length &&
        h("p.muted", memory.probed ? "The probes found no false belief." : "Not probed for false beliefs."),
    ];
  }
  follower.onChange(({ source, view, readsMemory, rewrites, handoffs }) => {
    const quick = !source.live || rewrites.length + handoffs.length <= MOST_WRITINGS_UNASKED;
    if (view && quick && !readsMemory) follower.readMemory();
  });
  const list = bound(
    "div.scroll",
    follower,
    ({ memory, readsMemory }) => [readsMemory, memory?.findings, memory?.beliefs, memory?.probed],
    rows,
  );
  const asOf = bound("span.muted", follower, behind, behind);
  return h("section.panel.findings", h("header", h("h2", "Losses and false beliefs"), asOf), list);
}
