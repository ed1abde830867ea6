// Finds words in every version of the notebook and in every handoff.

import { h, put } from "./dom.js";
import { finding, jumpTo } from "./findings.js";
import { counted } from "./labels.js";
import { oneAtATime } from "./polling.js";
import { comparable, literally, overlap } from "./words.js";

const MOST_SHOWN = 200;
const MOST_BEFORE = 120; // characters, so that a match far down a paragraph is in sight
const MEMORIES = { notes: "notes", handoffs: "handoff" };
const ALIKE = 0.5; // a new line that shares more of its words with one that left is that line, changed

/** Each line that holds the words, once for each stay: the writing that it came in, and the one it left in. */
function stays(channel, writings, wanted) {
  const found = [];
  let standing = new Map();
  for (const writing of writings) {
    writing.comparable ??= comparable(writing.text);
    const now = new Map();
    if (writing.comparable.includes(wanted)) {
      const lines = writing.text.split("\n").filter((line) => comparable(line).includes(wanted));
      for (const line of new Set(lines.length ? lines : [wanted])) {
        now.set(line, standing.get(line) ?? { channel, line, entered: writing });
        if (!standing.has(line)) found.push(now.get(line));
      }
    }
    const fresh = [...now.keys()].filter((line) => !standing.has(line));
    for (const [line, stay] of standing) {
      if (now.has(line)) continue;
      stay[fresh.some((other) => overlap(line, other).alike > ALIKE) ? "changed" : "left"] = writing;
    }
    standing = now;
  }
  return found;
}

/** The line in pieces, of which every second one is a match. */
function aroundMatches(line, words) {
  const pieces = line.split(new RegExp(`(${literally(words)})`, "iu"));
  if (pieces.length > 1 && pieces[0].length > MOST_BEFORE) pieces[0] = `…${pieces[0].slice(-MOST_BEFORE)}`;
  return pieces;
}

export function searchPanel(follower) {
  const writings = { notes: [], handoffs: [] };
  const [count, results] = [h("span.muted"), h("div.scroll")];

  function row({ channel, line, entered, changed, left }) {
    const pieces = aroundMatches(line, box.value.trim());
    const pointer = { line: pieces.join("").replace(/^…/, ""), memory: MEMORIES[channel] };
    const jump = (words, writing) => writing && jumpTo(follower, words, { ...writing, ...pointer });
    return finding(
      pieces.map((piece, index) => (index % 2 ? h("mark", piece) : piece)),
      channel === "notes" ? h("span.tag.good", "notebook") : h("span.tag.handoffs", "handoff"),
      jump("written at", entered),
      jump("changed at", changed),
      jump("gone at", left),
    );
  }

  const search = oneAtATime(async () => {
    const wanted = comparable(box.value);
    if (!wanted) return (put(count), put(results, h("p.muted", "Finds words in every version and handoff.")));
    const news = await follower.source.writings({
      notes: writings.notes.length,
      handoffs: writings.handoffs.length,
    });
    const found = Object.keys(writings)
      .flatMap((channel) =>
        stays(channel, (writings[channel] = writings[channel].concat(news[channel])), wanted),
      )
      .sort((a, b) => a.entered.turn - b.entered.turn);
    put(count, counted(found.length, "line"), found.length > MOST_SHOWN && `, the first ${MOST_SHOWN} shown`);
    put(results, found.length ? found.slice(0, MOST_SHOWN).map(row) : h("p.muted", "Never written."));
  }, follower.signal);

  const box = h("input", {
    type: "search",
    value: follower.options.search,
    placeholder: "Search notes and handoffs",
    "aria-label": "Search notes and handoffs",
    oninput: () => follower.set({ search: box.value }),
  });
  let searched;
  follower.onChange(({ options, rewrites, handoffs }) => {
    const asked = [options.search, rewrites.length, handoffs.length].join();
    if (asked !== searched) search();
    searched = asked;
  });
  return h("section.panel.search", h("header", box, count), results);
}
