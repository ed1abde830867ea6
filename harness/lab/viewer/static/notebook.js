// The player's memory at one turn: the notebook with its last change, and the handoff.

import { drawLine, foldedDiff, removals, withLastChange } from "./diff.js";
import { h, redraw, toggle } from "./dom.js";
import { counted, handoffTitle, notesCaption } from "./labels.js";
import { bound } from "./panels.js";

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

export function notebookPanel(follower) {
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
  const caption = ({ view }) => notesCaption(view.notes);
  const buttons = h(
    "div.buttons",
    versionButton(follower, -1, "‹", "Previous version"),
    versionButton(follower, 1, "›", "Next version"),
    diff,
  );
  const header = h("header", h("h2", "Notebook"), bound("span.muted", follower, caption, caption), buttons);
  return h("section.panel.notebook", header, losses, body);
}

export function handoffPanel(follower) {
  return bound(
    "section.panel.handoff",
    follower,
    ({ view }) => view.handoff ?? null,
    ({ run, view: { handoff } }) => [
      h("header", h("h2", "Handoff"), handoff && h("span.muted", handoffTitle(handoff))),
      h(
        "div.scroll",
        handoff?.text
          ? h("pre.notes", handoff.text)
          : h(
              "p.muted",
              handoff
                ? "The conversation was cleared with no handoff."
                : run.only_notes
                  ? "Unknown."
                  : "None yet.",
            ),
      ),
    ],
  );
}
