// How a run, its money and its score are worded, the same on every page.

import { h } from "./dom.js";

export const number = (value) => Number(value).toLocaleString("en-US");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export function dollars(amount) {
  if (amount == null) return "unknown";
  const digits = amount > 0 && amount < 0.1 ? 4 : 2;
  return `$${amount.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

export function cost(run) {
  return run.cost_usd == null && run.known_cost_usd
    ? `at least ${dollars(run.known_cost_usd)}`
    : dollars(run.cost_usd);
}

export function score(run) {
  return run.scored
    ? `${Object.keys(run.milestones).length} of ${Object.keys(run.ladder).length}`
    : "unscored";
}

export const game = (run) => `${run.rom.name}, seed ${run.seed}`;
export const stallTurns = (stall) => `${number(stall.first_turn)}–${number(stall.last_turn)}`;

/** What sets a run apart from a model that plays by sight alone. */
function caveats(run) {
  const kind = run.player.kind;
  return [
    kind !== "model" && (kind === "scripted" ? "scripted, not a model" : kind),
    run.protocol.yardstick && "yardstick: reads game memory",
    run.parent?.read_memory && "forked from a memory reader",
  ].filter(Boolean);
}

export const plainTitle = (run) => [...new Set([run.name, run.player.name]), ...caveats(run)].join(" · ");

export function player(run) {
  return [h("span.player", run.player.name), caveats(run).map((text) => h("span.tag.caveat", text))];
}

const STOPS = { goal: "reached the goal", max_turns: "turn cap", max_cost: "cost cap" };

export function status(run) {
  if (run.status === "playing")
    return run.wait ? h("span.tag.caveat", "waiting") : h("span.tag.live", "playing");
  if (run.status === "reading") return h("span.tag", "reading…");
  const reason = run.status === "stopped" ? run.stop.reason : run.status;
  const tone = reason === "goal" ? "good" : STOPS[reason] ? "plain" : "bad";
  return h(`span.tag.${tone}`, { title: run.stop?.message }, STOPS[reason] ?? reason.replaceAll("_", " "));
}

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
