// A chart of each fact's life: seen, held in the notebook or the handoff, wrong, lost and asked.

import { h, put, redraw } from "./dom.js";
import { behind, counted, number, turnsOf } from "./labels.js";
import { turnLink } from "./panels.js";
import { along } from "./timeline.js";

const CHANNELS = { notes: "notebook", handoff: "handoff" };
const KEY = {
  seen: "seen",
  "held.in-notes": "in the notebook",
  "held.in-handoff": "in the handoff",
  wrong: "wrong",
  unclear: "unclear",
  lost: "lost",
  asked: "asked",
  needed: "last needed",
};

/** A missed question matters most, then a wrong value, then a loss. */
const trouble = (fact) => (fact.cause ? 3 : fact.wrong.length ? 2 : Number(fact.lost_turn !== null));

/** Null if nothing happened to it in the turns on show. */
function life(follower, fact) {
  const { run } = follower;
  function mark(kind, turn, title, lastTurn = turn, pointer = {}) {
    if (turn === null || lastTurn < run.first_turn || turn > run.turns) return null;
    const element = turnLink(`a.life.${kind}`, follower, { turn, ...pointer });
    element.title = element.ariaLabel = `${fact.title}: ${title}`;
    element.style.setProperty("--from", along(run, turn));
    element.style.setProperty("--to", along(run, lastTurn + 1));
    return element;
  }
  const point = (kind, turn, words) => mark(kind, turn, `${words} at turn ${number(turn)}`);
  const spans = (kind, words) =>
    fact[kind].map((span) => {
      const title = `${words(span)} in the ${CHANNELS[span.channel]}, turns ${turnsOf(span)}`;
      return mark(
        `${kind}.in-${span.channel}`,
        span.first_turn,
        span.line ? `${title}: ${span.line}` : title,
        span.last_turn,
        { line: span.line, memory: span.channel },
      );
    });
  const ending = fact.outcome ? "asked" : "needed";
  const lane = h(
    "div.lane",
    spans("held", () => "held"),
    spans("unclear", () => "unclear"),
    spans("wrong", (span) => span.kind),
    point("seen", fact.seen_turn, fact.on_screen === false ? "told between screenshots" : "seen"),
    point("lost", fact.lost_turn, "lost"),
    point(ending, fact.needed_until, KEY[ending]),
  );
  const outcome = fact.cause
    ? h("span.error", `missed (${fact.outcome}): ${fact.cause}`)
    : h("span.muted", fact.outcome);
  return lane.firstChild && h("div.fact", h("span", fact.title, " ", h("b", fact.value)), lane, outcome);
}

export function factChart(follower) {
  const [count, body] = [h("span.muted"), h("div.scroll")];
  const key = Object.entries(KEY).map(([kind, words]) => h("span", h(`i.life.${kind}`), words));
  const element = h(
    "section.panel.facts",
    { hidden: true },
    h("header", h("h2", "Facts"), count, h("div.tags.muted.chart-key", key)),
    body,
  );
  let drawn;
  follower.onChange(({ run, turn, memory }) => {
    if (!memory) return;
    body.style.setProperty("--now", along(run, turn));
    if (drawn?.memory === memory && drawn.turns === run.turns) return;
    drawn = { memory, turns: run.turns };
    const facts = memory.facts.toSorted((a, b) => trouble(b) - trouble(a));
    const rows = facts.map((fact) => life(follower, fact)).filter(Boolean);
    element.hidden = !rows.length;
    put(count, counted(rows.length, "fact"), " ", behind(follower));
    redraw(body, drawn, () => rows);
  });
  return element;
}
