// The page of one run.

import { h, link, put, redraw, remember } from "./dom.js";
import { Follower } from "./follower.js";
import { number, plainTitle, stallTurns } from "./labels.js";
import { marked, notesCaption, withLastChange } from "./notes.js";
import { bound, heading, stage, turnPanel } from "./panels.js";
import { listenToKeys, makeTimeline } from "./timeline.js";
import { buttons, handoffTitle, thumbnail } from "./turn.js";

/** A real link, which a plain click follows without leaving the page. */
function turnLink(selector, follower, turn, ...children) {
  function onclick(click) {
    if (click.ctrlKey || click.metaKey || click.shiftKey) return;
    click.preventDefault();
    follower.go(turn);
    scrollTo({ top: 0 });
  }
  return h(selector, { href: link("run", { name: follower.name, turn }), onclick }, children);
}

function earlierTurns(follower) {
  const row = ({ turn, frame, words, buttons: pressed }) =>
    turnLink(
      "a.earlier-turn",
      follower,
      turn,
      thumbnail(follower.name, frame, `After turn ${turn}`),
      h("div", h("p", h("b", number(turn)), " ", words), buttons(pressed)),
    );
  return bound(
    "div.earlier",
    follower,
    ({ view }) => view.turn,
    ({ view }) => view.earlier.toReversed().map(row),
  );
}

function notebook(follower) {
  const body = h("div.scroll");
  const toggle = h(
    "button",
    { "aria-pressed": "false", title: "Also show what the last rewrite removed" },
    "Diff",
  );
  function draw() {
    const notes = follower.view?.notes;
    const whole = toggle.ariaPressed === "true";
    if (!notes) return;
    const drawn = redraw(body, [notes.turn, notes.version, whole], () => {
      if (whole && notes.diff.length) return marked(notes.diff);
      return notes.text ? withLastChange(notes.diff) : h("p.muted", "Empty.");
    });
    const change = drawn && body.querySelector("ins, del, mark");
    if (change) body.scrollTop = change.offsetTop - body.clientHeight / 2;
  }
  toggle.addEventListener("click", () => {
    toggle.ariaPressed = toggle.ariaPressed !== "true";
    draw();
  });
  follower.onChange(draw);
  const caption = bound(
    "span.muted",
    follower,
    ({ view }) => notesCaption(view.notes),
    ({ view }) => notesCaption(view.notes),
  );
  return h("section.panel.notebook", h("header", h("h2", "Notebook"), caption, toggle), body);
}

function handoff(follower) {
  return bound(
    "section.panel.handoff",
    follower,
    ({ view }) => view.handoff,
    ({ view }) => [
      h("header", h("h2", "Last handoff"), view.handoff && h("span.muted", handoffTitle(view.handoff))),
      h("div.scroll", view.handoff ? h("p.prose", view.handoff.text) : h("p.muted", "None yet.")),
    ],
  );
}

function milestones(follower) {
  function row([id, title]) {
    const turn = follower.run.milestones[id];
    if (turn !== undefined)
      return turnLink("a.row.milestones", follower, turn, h("span", title), number(turn));
    return h("div.row.muted", h("span", title), follower.run.inherited.includes(id) && "inherited");
  }
  return bound(
    "section.panel",
    follower,
    ({ run }) => [run.scored, run.milestones, run.inherited],
    ({ run }) => [
      h("header", h("h2", "Milestones")),
      h(
        "div.scroll.rows",
        run.scored
          ? Object.entries(run.ladder).map(row)
          : h("p.muted", "Unscored: no referee has read this game."),
      ),
    ],
  );
}

function stalls(follower) {
  const row = (stall) =>
    turnLink(
      "a.row.stalls",
      follower,
      stall.first_turn,
      h("span", stall.title, stall.ongoing && ", with no progress since"),
      stallTurns(stall),
    );
  return bound(
    "section.panel.stall-list",
    follower,
    () => follower.stalls,
    () => [
      h("header", h("h2", "Stalls")),
      h(
        "div.scroll",
        follower.stalls?.length
          ? follower.stalls.map(row)
          : h("p.muted", follower.stalls ? "None." : "Looking…"),
      ),
    ],
  );
}

export function runPage(main, query, signal) {
  const name = query.get("name") ?? "";
  const follower = new Follower(name, query.get("turn"), signal);
  const elsewhere = bound(
    "footer.tags.muted",
    follower,
    ({ run }) => run.scored,
    ({ run }) => [
      h("a", { href: link("compare", { a: name }) }, "Compare with another run"),
      run.scored && h("a", { href: link("world", { rom: run.rom.sha256 }) }, "See its trail"),
      h(
        "span.keys",
        "← → turn (Shift: 10) · Space replay · Home, End · M, R, H, S next milestone, rewrite, handoff, stall (Shift: previous)",
      ),
    ],
  );
  main.hidden = true;
  follower.onChange(({ run, turn, pinned }) => {
    main.hidden = false;
    document.title = `Turn ${number(turn)} · ${plainTitle(run)}`;
    remember("run", { name, turn: pinned });
  });
  put(
    main,
    heading(follower),
    h(
      "div.theatre",
      stage(follower),
      turnPanel(follower, earlierTurns(follower)),
      h("div.memory", notebook(follower), handoff(follower)),
    ),
    makeTimeline(follower),
    h("div.progress", milestones(follower), stalls(follower)),
    elsewhere,
  );
  listenToKeys(() => [follower], signal);
}
