// The player's memory at one turn: the notebook with its last change, and the handoff.

import { drawLine, foldedDiff, linesLeftOut, removals, withLastChange } from "./diff.js";
import { h, redraw, toggle } from "./dom.js";
import { counted, handoffTitle, notesCaption } from "./labels.js";
import { bound } from "./panels.js";
import { overlap } from "./words.js";

/** Open in the turn that made the change. After that it is one line, which leaves the notebook its room. */
function removed({ notes, turn }) {
  const lines = removals(notes.diff);
  const what = notes.text.trim() ? "removed text from" : "wiped the notebook, which had";
  return (
    lines.length > 0 &&
    h(
      "details",
      { open: notes.turn === turn },
      h("summary", `v${notes.version} ${what} ${counted(lines.length, "line")}`),
      lines.map((line) => drawLine(line, "added")),
    )
  );
}

function versionButton(follower, step, text, title) {
  const turnOf = ({ place }) => (place === undefined ? undefined : follower.rewrites[place + step]);
  function onclick() {
    const { notes } = follower.view;
    follower.go(turnOf(notes), notes.version + step);
  }
  const button = h("button", { title, "aria-label": title, onclick }, text);
  follower.onChange(({ run, view }) => (button.disabled = !(view && turnOf(view.notes) >= run.first_turn)));
  return button;
}

function notebookPanel(follower) {
  const [losses, body] = [h("div.removed"), h("div.scroll")];
  const diff = toggle("Diff", "Show only what the last rewrite changed", () =>
    follower.set({ diff: !follower.options.diff }),
  );
  follower.onChange(({ view, options }) => {
    diff.ariaPressed = options.diff;
    if (!view) return;
    const { notes } = view;
    const shown = [notes.turn, notes.version, options.diff];
    redraw(losses, [shown, notes.turn === view.turn], () => !options.diff && removed(view));
    const drawn = redraw(body, shown, () => {
      if (options.diff && notes.diff.length) return foldedDiff(notes.diff);
      return notes.text ? withLastChange(notes.diff) : h("p.muted", "Empty.");
    });
    const change = body.querySelector(options.diff ? "del" : "ins, mark") ?? body.querySelector("ins");
    if (drawn) body.scrollTop = change ? change.offsetTop - body.clientHeight / 2 : 0;
  });
  const buttons = h(
    "div.buttons",
    versionButton(follower, -1, "‹", "Previous version"),
    versionButton(follower, 1, "›", "Next version"),
    diff,
  );
  const header = h(
    "header",
    h("h2", "Notebook"),
    bound("span.muted", follower, notesCaption, notesCaption),
    buttons,
  );
  return h("section.panel.notebook", header, losses, body);
}

/** A handoff is written afresh, so most lines of the one before are left out. They start folded. */
function handoffPanel(follower) {
  function draw({ run, view: { handoff, handoff_before: before } }) {
    const lost = handoff ? linesLeftOut(before, handoff.text) : [];
    const summary = h("summary", `It leaves out ${counted(lost.length, "line")} of the handoff before`);
    const none = run.only_notes ? "Unknown." : "None yet.";
    return [
      h("header", h("h2", "Handoff"), handoff && h("span.muted", handoffTitle(handoff))),
      h(
        "div.removed",
        lost.length > 0 &&
          h(
            "details",
            summary,
            lost.map((line) => drawLine(line)),
          ),
      ),
      h(
        "div.scroll",
        handoff?.text
          ? withLastChange([["same", handoff.text]])
          : h("p.muted", handoff ? "The conversation was cleared with no handoff." : none),
      ),
    ];
  }
  return bound("section.panel.handoff", follower, ({ view }) => view.handoff ?? null, draw);
}

/** Where some words begin on the screen, in a line that may be a long paragraph. */
function topOf(words, line) {
  const starts = [words, words.slice(0, 30)].map((each) => line.textContent.indexOf(each));
  let offset = starts.find((start) => start >= 0) ?? 0;
  for (const { firstChild: text } of line.children) {
    if (offset < text?.length) {
      const range = new Range();
      range.setStart(text, offset);
      range.setEnd(text, offset + 1);
      return range.getBoundingClientRect().top;
    }
    offset -= text?.length ?? 0;
  }
  return line.getBoundingClientRect().top;
}

/** Marks the line of these panels that is most like `words`, whether it stands or was removed, and shows it. */
function pointAt(words, panels) {
  const [best] = panels
    .flatMap((panel) => [...panel.querySelectorAll(".line")])
    .map((line) => ({ line, ...overlap(words, line.textContent) }))
    .filter(({ held }) => held >= 0.5)
    .sort((a, b) => b.held - a.held || b.alike - a.alike);
  if (!best) return;
  const { line } = best;
  line.classList.add("pointed");
  line.closest("details")?.setAttribute("open", "");
  const box = line.closest(".scroll, .removed");
  box.scrollTop += topOf(words, line) - box.getBoundingClientRect().top - box.clientHeight / 3;
  box.closest(".panel").scrollIntoView({ block: "nearest" });
}

/** The panels of the notebook and the handoff, which show the line that the option `line` points at. */
export function memoryPanels(follower) {
  const panels = { notes: notebookPanel(follower), handoff: handoffPanel(follower) };
  const both = Object.values(panels);
  let pointed;
  follower.onChange(({ view, turn, version, options }) => {
    const { line, memory } = options;
    const arrived = view?.turn === turn && view.notes.version === (version ?? view.notes.version);
    const asked = JSON.stringify([arrived && line, memory, turn, version, options.diff, follower.moves]);
    if (asked === pointed) return;
    pointed = asked;
    for (const panel of both) panel.querySelector(".pointed")?.classList.remove("pointed");
    if (arrived && line) pointAt(line, Object.hasOwn(panels, memory) ? [panels[memory]] : both);
  });
  return both;
}
