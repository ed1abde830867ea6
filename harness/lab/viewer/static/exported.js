// The exported page: the page of one run, on data that the file itself holds.

import { onAddress, query } from "./address.js";
import { runPage } from "./run.js";

const EARLIER_TURNS = 6;
const { run, turns, notes, handoffs, stalls, memory } = JSON.parse(
  document.getElementById("data").textContent,
);
const pictures = new Map(
  document
    .getElementById("pictures")
    .textContent.split("\n")
    .map((line) => line.split(" ")),
);

function inBrief({ turn, frame, events }) {
  const reply = events.findLast((event) => event.type === "reply" && event.purpose === "turn");
  const { buttons } = events.find((event) => event.type === "turn");
  return { turn, frame, buttons, words: reply?.text.trim() || reply?.reasoning };
}

function turnView(turn, version) {
  const place = turn - run.first_turn;
  const earlier = turns.slice(Math.max(place - EARLIER_TURNS, 0), place);
  const chosen = notes.find((each) => each.turn === turn && each.version === version);
  return {
    ...turns[place],
    earlier: earlier.filter((each) => each.turn > 0).map(inBrief),
    notes: chosen ?? notes.findLast((each) => each.turn <= turn) ?? { text: "", turn: null, diff: [] },
    handoff: handoffs.findLast((each) => each.turn <= turn),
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
