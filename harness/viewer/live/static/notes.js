// The notebook, and differences between two of them.

import { h } from "./dom.js";
import { counted, number } from "./labels.js";

const TAGS = { same: "span", added: "ins", removed: "del" };

/** Leaves out the pieces of one kind, if given. */
export function marked(diff, without) {
  return h(
    "pre.notes",
    diff.filter(([kind]) => kind !== without).map(([kind, text]) => h(TAGS[kind], text)),
  );
}

/** The text as it now stands, with a wedge wherever something was taken out and nothing put in its place. */
export function withLastChange(diff) {
  function piece([kind, text], index) {
    if (kind !== "removed") return h(TAGS[kind], text);
    return diff[index + 1]?.[0] !== "added" && h("mark.cut", { title: `Removed: ${text}` });
  }
  return h("pre.notes", diff.map(piece));
}

export function notesCaption(notes) {
  if (notes.turn === null) return "";
  const origin =
    { user: "given at the start", parent: "inherited" }[notes.source] ?? `turn ${number(notes.turn)}`;
  return `v${notes.version} · ${origin} · ${counted(notes.tokens, "token")}`;
}
