// The strip to scrub along, its buttons, and the keys that do the same.

import { h } from "./dom.js";
import { counted, number } from "./labels.js";

// Each kind of mark, with its key and its name for one and for many.
const KINDS = {
  milestones: ["m", "milestone"],
  rewrites: ["r", "rewrite"],
  handoffs: ["h", "handoff"],
  stalls: ["s", "stall"],
  losses: ["l", "loss", "losses"],
  beliefs: ["b", "false belief"],
};
const PACES = { Slow: 0.5, Steady: 3, Quick: 15 }; // in turns a second
const HEIGHT = 46;
const INSET = 6; // half the slider's thumb

/** How far along the run a turn lies, from 0 to 1. */
export function along({ first_turn: first, turns: last }, turn) {
  return (Math.min(Math.max(turn, first), last) - first) / Math.max(last - first, 1);
}

function paint(canvas, follower) {
  const width = canvas.clientWidth;
  canvas.width = width * devicePixelRatio;
  canvas.height = HEIGHT * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const use = (colour) => (pen.fillStyle = style.getPropertyValue(`--${colour}`));
  const at = (turn) => INSET + along(follower.run, turn) * (width - 2 * INSET);

  use("stalls");
  pen.globalAlpha = 0.3;
  for (const stall of follower.stalls ?? []) {
    pen.fillRect(at(stall.first_turn), 0, Math.max(at(stall.last_turn) - at(stall.first_turn), 2), HEIGHT);
  }
  for (const [kind, top] of Object.entries({ rewrites: 24, handoffs: 35 })) {
    const columns = new Set(follower.marks(kind).map((turn) => Math.round(at(turn) / 2) * 2));
    use(kind);
    pen.globalAlpha = columns.size > width / 6 ? 0.45 : 1; // a crowded lane must not outshine the rest
    for (const x of columns) pen.fillRect(x - 1, top, 2, 8);
  }
  pen.globalAlpha = 1;
  const shapes = { milestones: "2l6 6-6 6-6-6z", losses: "23l6-11h-12z", beliefs: "12l6 11h-12z" };
  for (const [kind, shape] of Object.entries(shapes)) {
    use(kind);
    for (const turn of follower.marks(kind)) pen.fill(new Path2D(`M${at(turn)} ${shape}`));
  }
}

/** The turn at a point of the strip, or that of a mark within reach, with what happened there. */
function pointedAt(follower, turn, reach) {
  const { run, memory, stalls } = follower;
  const named = [
    ...(memory?.beliefs ?? []).map((belief) => [belief.entered_turn, `false belief: ${belief.line}`]),
    ...(memory?.findings ?? []).map((finding) => [finding.turn, `lost: ${finding.text}`]),
    ...Object.entries(run.milestones).map(([id, at]) => [at, run.ladder[id] ?? id]),
  ];
  const stall = stalls?.find((each) => each.first_turn <= turn && turn <= each.last_turn);
  return named.find(([at]) => follower.has(at) && Math.abs(at - turn) <= reach) ?? [turn, stall?.title];
}

function strip(follower) {
  const [canvas, tip] = [h("canvas"), h("span.tip")];
  let pressedAt;
  function under({ offsetX }) {
    const { first_turn: first, turns } = follower.run;
    const turnsAPixel = (turns - first) / (slider.clientWidth - 2 * INSET);
    const turn = Math.max(first, Math.min(first + Math.round((offsetX - INSET) * turnsAPixel), turns));
    return pointedAt(follower, turn, 5 * turnsAPixel);
  }
  const slider = h("input", {
    type: "range",
    "aria-label": "Turn",
    oninput: () => follower.go(slider.valueAsNumber),
    onpointerdown: ({ offsetX }) => (pressedAt = offsetX),
    onclick: (click) => Math.abs(click.offsetX - pressedAt) < 3 && follower.go(under(click)[0]),
    onpointermove(pointer) {
      const [turn, what] = under(pointer);
      tip.textContent = `Turn ${number(turn)}${what ? `: ${what}` : ""}`;
      tip.style.setProperty("--along", `${(100 * pointer.offsetX) / slider.clientWidth}%`);
    },
  });

  let painted = [];
  const repaint = () => follower.run && paint(canvas, follower);
  new ResizeObserver(repaint).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint, { signal: follower.signal });
  follower.onChange(({ run, turn, stalls, memory }) => {
    Object.assign(slider, { min: run.first_turn, max: run.turns, value: turn });
    if ([run, stalls, memory].some((each, index) => each !== painted[index])) repaint();
    painted = [run, stalls, memory];
  });
  return h("div.strip", canvas, slider, tip);
}

const button = (text, title, onclick) => h("button", { title, "aria-label": title, onclick }, text);

function legend(follower, kind) {
  const [key, ...nouns] = KINDS[kind];
  const previous = button("‹", `Previous ${nouns[0]} (Shift+${key.toUpperCase()})`, () =>
    follower.jump(kind, false),
  );
  const next = h(`button.legend.${kind}`, {
    title: `Next ${nouns[0]} (${key.toUpperCase()})`,
    onclick: (click) => follower.jump(kind, !click.shiftKey),
  });
  const element = h("span.jumps", previous, next);
  follower.onChange(({ run, stalls }) => {
    const count = follower.marks(kind).length;
    next.textContent = counted(count, ...nouns);
    if (kind === "milestones" && !run.scored) next.textContent = "unscored";
    if (kind === "stalls" && !stalls) next.textContent = "looking for stalls…";
    if (kind === "stalls" && !run.stalls_known) next.textContent = "stalls unknown";
    if (kind === "handoffs" && run.only_notes) next.textContent = "handoffs unknown";
    previous.hidden = next.disabled = !count;
    element.hidden = !count && ["losses", "beliefs"].includes(kind);
  });
  return element;
}

export function makeTimeline(follower) {
  const box = h("input", {
    type: "number",
    min: 0,
    "aria-label": "Go to turn",
    onchange() {
      if (box.value) follower.go(Math.round(box.valueAsNumber));
      box.blur();
    },
  });
  const pace = h(
    "select",
    { "aria-label": "Pace of the replay", onchange: () => (follower.turnsASecond = PACES[pace.value]) },
    Object.keys(PACES).map((name) => h("option", { selected: PACES[name] === follower.turnsASecond }, name)),
  );
  const replay = button("", "Replay or pause (Space)", () => follower.toggleReplay());
  const latest = button("", "Follow the latest turn (End)", () => follower.go(null));
  const total = h("span.muted");
  follower.onChange(({ run, turn, pinned, replaying, partner }) => {
    if (document.activeElement !== box) box.value = turn;
    total.textContent = `of ${number(run.turns)}`;
    replay.textContent = replaying || partner?.replaying ? "Pause" : "Replay";
    pace.hidden = !replaying;
    latest.textContent = run.status === "playing" ? "Live" : "Latest";
    latest.ariaPressed = pinned === null;
  });
  return h(
    "section.timeline.panel",
    h(
      "div.controls",
      button("‹", "Previous turn (←)", () => follower.step(-1)),
      replay,
      button("›", "Next turn (→)", () => follower.step(1)),
      box,
      total,
      latest,
      pace,
      h(
        "div.legends",
        Object.keys(KINDS).map((kind) => legend(follower, kind)),
      ),
    ),
    strip(follower),
  );
}

/** `followers` gives those that the keys move just now. */
export function listenToKeys(followers, signal) {
  function act(follower, { key, shiftKey }) {
    const stride = shiftKey ? 10 : 1;
    const kind = Object.keys(KINDS).find((each) => KINDS[each][0] === key.toLowerCase());
    if (key === "ArrowLeft") follower.step(-stride);
    else if (key === "ArrowRight") follower.step(stride);
    else if (key === "Home") follower.go(0);
    else if (key === "End") follower.go(null);
    else if (key === " ") follower.toggleReplay();
    else if (kind) follower.jump(kind, !shiftKey);
    else return false;
    return true;
  }
  function onKey(event) {
    const typing = event.target.matches("select, input:not([type=range], [type=checkbox])");
    const pressing = event.key === " " && event.target.matches("button, summary, [type=checkbox]");
    if (typing || pressing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog[open]")) return;
    for (const follower of followers()) {
      if (follower.run && act(follower, event)) event.preventDefault();
    }
  }
  addEventListener("keydown", onKey, { signal });
}
