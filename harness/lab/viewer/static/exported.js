// The exported page: the page of one run, on data that the file itself holds.

import { onAddress, query } from "./address.js";
import { runPage } from "./run.js";

const EARLIER_TURNS = 6;
const textOf = (id) => document.getElementById(id).textContent;
const { run, notes, handoffs, stalls, memory } = JSON.parse(textOf("data"));
const turns = textOf("turns").split("\n"); // each is parsed when it is shown
const pictures = new Map(
  textOf("pictures")
    .split("\n")
    .map((line) => line.split(" ")),
);
notes.forEach((each, place) => {
  const text = each.diff.map(([kind, words]) => (kind === "removed" ? "" : words)).join("");
  Object.assign(each, { place, text });
});

function inBrief({ turn, frame, events }) {
  const reply = events.findLast((event) => event.type === "reply" && event.purpose === "turn");
  const { buttons } = events.find((event) => event.type === "turn");
  return { turn, frame, buttons, words: reply?.text.trim() || reply?.reasoning };
}

function turnView(turn, version) {
  const place = turn - run.first_turn;
  const earlier = turns.slice(Math.max(place - EARLIER_TURNS, 0), place).map((each) => JSON.parse(each));
  const handoff = handoffs.findLastIndex((each) => each.turn <= turn);
  const chosen = notes.find((each) => each.turn === turn && each.version === version);
  return {
    ...JSON.parse(turns[place]),
    earlier: earlier.filter((each) => each.turn > 0).map(inBrief),
    notes: chosen ?? notes.findLast((each) => each.turn <= turn) ?? { text: "", turn: null, diff: [] },
    handoff: handoffs[handoff],
    handoff_before: handoffs[handoff - 1]?.text ?? "",
  };
}

const source = {
  live: false,
  overview: async () => run,
  turn: async (turn, version) => turnView(turn, version),
  stalls: async () => stalls,
  memory: async () => memory,
  writings: async (known) => ({ notes: notes.slice(known.notes), handoffs: handoffs.slice(known.handoffs) }),
  frameUrl: (frame) => `data:image/png;base64,${pictures.get(frame)}`,
  address: (view) => `#${query(view)}`,
};

onAddress((main, hash, signal) => {
  const view = new URLSearchParams(hash);
  if (!view.has("turn")) view.set("turn", run.first_turn || 1);
  runPage(main, source, view, signal);
});
