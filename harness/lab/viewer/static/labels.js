// How a run, its money and its score are worded, the same on every page.

import { h } from "./dom.js";

export const number = (value) => Number(value).toLocaleString("en-US");
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const byName = new Intl.Collator("en", { numeric: true }).compare;

export function dollars(amount) {
  if (amount == null) return "unknown";
  const digits = amount > 0 && amount < 0.1 ? 4 : 2;
  return `$${amount.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

export function cost(run) {
  if (run.cost_usd == null) return run.known_cost_usd ? `at least ${dollars(run.known_cost_usd)}` : "unknown";
  return (run.cost_is_upper_bound ? "at most " : "") + dollars(run.cost_usd);
}

/** How many milestones a run holds, whether it earned them or began with them. */
export const reached = (run) => new Set([...Object.keys(run.milestones), ...run.inherited]).size;
export const inherited = (run) => run.inherited.length > 0 && `${number(run.inherited.length)} inherited`;
export const score = (run) =>
  run.scored ? `${reached(run)} of ${Object.keys(run.ladder).length}` : "unscored";

export const recall = (run) => run.recall && `${Math.round(100 * run.recall.share)}%`;
export const unreached = ({ recall }) =>
  recall?.unreached > 0 && `${number(recall.unreached)} of ${counted(recall.of, "question")} never reached`;

/** A suite's sweep makes a protocol that has no name of its own, so its run is known by its arm. */
export const setting = (run) => run.arm ?? run.protocol.label;

/** Where only the notes were imported, the page steps through their versions. */
export const unit = (run) => (run.only_notes ? "Version" : "Turn");

/** A playing run's memory is read only now and then, and its viewer may close before the last reading. */
export const behind = ({ run, memory }) => memory?.turns < run.turns && `up to turn ${number(memory.turns)}`;

export const turnsOf = (span) => `${number(span.first_turn)}–${number(span.last_turn)}`;
export const plainTitle = (run) => [...new Set([run.name, run.player.name]), ...run.player.marks].join(" · ");

export function player(run) {
  return [h("span.player", run.player.name), run.player.marks.map((text) => h("span.tag.caveat", text))];
}

export const repairs = (kinds) => `repaired in transit: ${kinds.join(", ").replaceAll("_", " ")}`;

/** What the cost alone does not tell. */
export function bill(run) {
  const estimate = run.unanswered_usd ? `, about ${dollars(run.unanswered_usd)},` : "";
  const repaired = Object.entries(run.repairs).map(([kind, count]) => `${kind} ×${number(count)}`);
  const parts = [
    run.unanswered_calls &&
      `${counted(run.unanswered_calls, "unanswered call")}${estimate} may be billed too`,
    run.reasoning_tokens && counted(run.reasoning_tokens, "reasoning token"),
    repaired.length && repairs(repaired),
  ].filter(Boolean);
  return parts.length > 0 && h("p.muted.bill", parts.join(" · "));
}

/** What some calls used, or nothing if they were free. */
export function receiptLine(receipts) {
  const sum = (key) => receipts.reduce((total, each) => total + (each[key] ?? 0), 0);
  const priced = receipts.every((each) => each.cost_usd != null);
  if (priced && !sum("input_tokens") && !sum("cost_usd")) return "";
  const bounded = receipts.some((each) => each.cost_is_upper_bound);
  const part = (key, word) => (sum(key) ? ` (${number(sum(key))} ${word})` : "");
  const repaired = [...new Set(receipts.flatMap((each) => each.repairs ?? []))];
  return [
    receipts.length > 1 && counted(receipts.length, "call"),
    sum("input_tokens") && `${number(sum("input_tokens"))} tokens in${part("cached_tokens", "cached")}`,
    sum("output_tokens") && `${number(sum("output_tokens"))} out${part("reasoning_tokens", "reasoning")}`,
    priced ? (bounded ? "at most " : "") + dollars(sum("cost_usd")) : "cost unknown",
    repaired.length && repairs(repaired),
  ]
    .filter(Boolean)
    .join(" · ");
}

const PLANNED_STOPS = {
  goal: "reached the goal",
  max_turns: "turn cap",
  max_cost: "cost cap",
  max_stall: "stall cap",
  max_total_cost: "total cost cap",
  max_minutes: "time cap",
  scenario_failed: "failed its scenario",
  imported: "ended",
  exported: "was playing",
};

// Any other unplanned stop is a fault.
const NO_FAULTS = ["killed", "damaged", "interrupted", "script_ended", "watchdog"];

export function status(run) {
  if (run.status === "playing") {
    const now = run.wait ? h("span.tag.caveat.online", "waiting") : h("span.tag.live.online", "playing");
    return [now, h("span.tag.caveat.if-offline")];
  }
  if (run.status === "reading") return h("span.tag", "reading…");
  const reason = run.status === "stopped" ? run.stop.reason : run.status;
  const tone = reason === "goal" ? "good" : PLANNED_STOPS[reason] ? "plain" : "bad";
  return h(
    `span.tag.${tone}`,
    { title: run.stop?.message },
    PLANNED_STOPS[reason] ?? (NO_FAULTS.includes(reason) ? "" : "fault: ") + reason.replaceAll("_", " "),
  );
}

export const goOn = (run) => run.go_on && h("p.muted.go-on", "To go on: ", h("code", run.go_on));

/** Why a run is not playing just now, and what to do about it. */
export function state(run) {
  const killed =
    run.status === "killed" && "Its process ended with no stop in the log. Every finished turn is kept.";
  const waiting = run.wait && `Waiting to try again: ${run.wait.cause}`;
  const why = run.error ?? run.stop?.message ?? (killed || waiting);
  return why && h("div.tags.state", h(run.error ? "p.error" : "p.prose", why), goOn(run));
}

export function notesCaption({ view: { notes }, run: { only_notes: onlyNotes } }) {
  if (notes.turn === null) return "";
  const given = notes.turn === 0 && { user: "given at the start", parent: "inherited" }[notes.source];
  const origin = given || (!onlyNotes && `turn ${number(notes.turn)}${notes.source ? ", given" : ""}`);
  return [`v${notes.version}`, origin, counted(notes.tokens, "token")].filter(Boolean).join(" · ");
}

export function handoffTitle(event) {
  const marks = [
    event.forced && "forced",
    event.dropped_turns > 0 && `${counted(event.dropped_turns, "turn")} dropped`,
    event.carried_over && "carried over",
    event.cut_short && "cut off by the limit on output tokens",
    event.cut_from && `cut from ${counted(event.cut_from, "token")}`,
  ];
  return [event.turn ? `after turn ${number(event.turn)}` : "inherited", ...marks.filter(Boolean)].join(", ");
}

export const played = (run) => (run.only_notes ? "unknown" : number(run.played ?? run.turns));

export function ladderBar(run) {
  const rung = ([id, title]) =>
    h(id in run.milestones ? "i.reached" : run.inherited.includes(id) ? "i.inherited" : "i", { title });
  return h("div.ladder-bar", run.scored && Object.entries(run.ladder).map(rung));
}

export function figure(label, value, note) {
  return h("div.figure", h("span", label), h("b", value, note && h("small", ` ${note}`)));
}

/** Playing first, then the newest. */
export function inOrder(runs) {
  const playing = (run) => Number(run.status === "playing");
  return runs.toSorted((a, b) => playing(b) - playing(a) || (b.created ?? "").localeCompare(a.created ?? ""));
}
