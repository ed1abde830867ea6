// Two texts' differences, from spans such as [["same", "a "], ["removed", "b"], ["added", "c"]].

import { folded, h } from "./dom.js";
import { counted } from "./labels.js";

const TAGS = { same: "span", added: "ins", removed: "del", cut: "mark.cut" };
const SHORTEST_FOLD = 3;

/** Each line as its own spans. */
function linesOf(diff) {
  const lines = [[]];
  for (const [kind, text] of diff) {
    text.split("\n").forEach((piece, index) => {
      if (index) lines.push([]);
      if (piece) lines.at(-1).push([kind, piece]);
    });
  }
  return lines.at(-1).length ? lines : lines.slice(0, -1);
}

const has = (line, kind) => line.some(([each, text]) => each === kind && text.trim());
const isChanged = (line) => has(line, "added") || has(line, "removed");
const without = (line, kind) => line.filter(([each]) => each !== kind);
const words = (spans) => spans.map(([, text]) => text).join("");

/** Leaves out the pieces of one kind, if given. */
export function drawLine(line, leftOut) {
  return h(
    "pre.line",
    without(line, leftOut).map(([kind, text]) => h(TAGS[kind], kind !== "cut" && text)),
  );
}

/** The old text on the left and the new on the right. Like lines face each other, and the rest fill in. */
export function sideBySide(lines) {
  const isShared = (line) => has(line, "same") || (has(line, "added") && has(line, "removed"));
  const rows = [];
  for (const line of lines) {
    if (isShared(line) || !rows.length || isShared(rows.at(-1)[0])) rows.push([]);
    rows.at(-1).push(line);
  }
  const side = (row, leftOut) =>
    row.filter((line) => without(line, leftOut).length).map((line) => drawLine(line, leftOut));
  return rows.map((row) => h("div.pair", h("div", side(row, "added")), h("div", side(row, "removed"))));
}

/** The lines of a text that another no longer has. */
export function linesLeftOut(before, now) {
  const standing = new Set(now.split("\n").map((line) => line.trim()));
  const lost = before.split("\n").filter((line) => line.trim() && !standing.has(line.trim()));
  return lost.map((line) => [["same", line]]);
}

/** The lines that lost words, those that went altogether first. One that only moved lost nothing. */
export function removals(diff) {
  const lines = linesOf(diff);
  const standing = new Set(lines.map((line) => words(without(line, "removed")).trim()));
  return lines
    .filter((line) => has(line, "removed") && !standing.has(words(without(line, "added")).trim()))
    .sort((a, b) => has(a, "same") - has(b, "same"));
}

/** The text as it now stands, with a wedge wherever something was taken out and nothing put in its place. */
export function withLastChange(diff) {
  const standing = diff.flatMap(([kind, text], index) => {
    if (kind !== "removed") return [[kind, text]];
    return text.trim() && diff[index + 1]?.[0] !== "added" ? [["cut", " "]] : [];
  });
  return h(
    "div.notes",
    linesOf(standing).map((line) => drawLine(line)),
  );
}

/** The changed lines, each with its neighbours. Longer stretches without a change fold away. */
export function foldedDiff(diff, draw = (lines) => lines.map((line) => drawLine(line))) {
  const lines = linesOf(diff);
  const stretches = [];
  lines.forEach((line, index) => {
    const near = lines.slice(Math.max(index - 1, 0), index + 2).some(isChanged);
    if (stretches.at(-1)?.near !== near) stretches.push({ near, lines: [] });
    stretches.at(-1).lines.push(line);
  });
  return stretches.map(({ near, lines }) => {
    const drawn = draw(lines);
    return near || lines.length < SHORTEST_FOLD
      ? drawn
      : folded(counted(lines.length, "unchanged line"), drawn);
  });
}
