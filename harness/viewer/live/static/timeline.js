// The strip to scrub along, its buttons, and the keys that do the same.

import { h } from "./dom.js";
import { counted, number } from "./labels.js";

const KINDS = { m: "milestones", r: "rewrites", h: "handoffs", s: "stalls" };
const HEIGHT = 46;

function paint(canvas, follower) {
  const width = canvas.clientWidth;
  canvas.width = width * devicePixelRatio;
  canvas.height = HEIGHT * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const use = (colour) => (pen.fillStyle = style.getPropertyValue(`--${colour}`));
  const at = (turn) => 6 + (turn / Math.max(follower.run.turns, 1)) * (width - 12);

  use("stalls");
  pen.globalAlpha = 0.4;
  for (const stall of follower.stalls ?? []) {
    pen.fillRect(at(stall.first_turn), 0, Math.max(at(stall.last_turn) - at(stall.first_turn), 2), HEIGHT);
  }
  for (const [kind, top] of [
    ["rewrites", 22],
    ["handoffs", 34],
  ]) {
    const columns = new Set(follower.marks(kind).map((turn) => Math.round(at(turn) / 2) * 2));
    use(kind);
    pen.globalAlpha = columns.size > width / 6 ? 0.45 : 1; // a crowded lane must not outshine the rest
    for (const x of columns) pen.fillRect(x - 1, top, 2, 8);
  }
  pen.globalAlpha = 1;
  use("milestones");
  for (const turn of follower.marks("milestones")) pen.fill(new Path2D(`M${at(turn)} 5l6 6-6 6-6-6z`));
}

function describe(follower, turn, reach) {
  const { milestones, ladder } = follower.run;
  const near = Object.keys(milestones).find((id) => Math.abs(milestones[id] - turn) <= reach);
  if (near) return `Turn ${number(milestones[near])}: ${ladder[near] ?? near}`;
  const stall = follower.stalls?.find((each) => each.first_turn <= turn && turn <= each.last_turn);
  return `Turn ${number(turn)}${stall ? `: ${stall.title}` : ""}`;
}

export function makeTimeline(follower) {
  const canvas = h("canvas");
  const tip = h("span.tip");
  const slider = h("input", {
    type: "range",
    min: 0,
    "aria-label": "Turn",
    oninput: () => follower.go(slider.valueAsNumber),
    onpointermove({ offsetX }) {
      const turnsPerPixel = follower.run.turns / (slider.clientWidth - 12);
      const turn = Math.max(0, Math.min(Math.round((offsetX - 6) * turnsPerPixel), follower.run.turns));
      tip.textContent = describe(follower, turn, 5 * turnsPerPixel);
      tip.style.setProperty("--along", `${(100 * offsetX) / slider.clientWidth}%`);
    },
  });
  const box = h("input", {
    type: "number",
    min: 0,
    "aria-label": "Go to turn",
    onchange() {
      if (box.value) follower.go(Math.round(box.valueAsNumber));
      box.blur();
    },
  });
  const button = (text, title, onclick) => h("button", { title, "aria-label": title, onclick }, text);
  const replay = button("", "Replay or pause (Space)", () => follower.toggleReplay());
  const latest = button("", "Follow the latest turn (End)", () => follower.go(null));
  const total = h("span.muted");
  const counts = Object.entries(KINDS).map(([key, kind]) => {
    const title = `Next (${key.toUpperCase()}), or with Shift the previous`;
    return [
      kind,
      h(`button.legend.${kind}`, { title, onclick: (click) => follower.jump(kind, !click.shiftKey) }),
    ];
  });
  const element = h(
    "section.timeline.panel",
    h(
      "div.controls",
      button("‹", "Previous turn (←)", () => follower.go(follower.turn - 1)),
      replay,
      button("›", "Next turn (→)", () => follower.go(follower.turn + 1)),
      box,
      total,
      latest,
      h(
        "div.legends",
        counts.map(([, legend]) => legend),
      ),
    ),
    h("div.strip", canvas, slider, tip),
  );

  let painted;
  const repaint = () => follower.run && paint(canvas, follower);
  new ResizeObserver(repaint).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint, { signal: follower.signal });
  follower.onChange(({ run, turn, pinned, replaying, stalls }) => {
    slider.max = run.turns;
    slider.value = turn;
    if (document.activeElement !== box) box.value = turn;
    total.textContent = `of ${number(run.turns)}`;
    replay.textContent = replaying ? "Pause" : "Replay";
    latest.textContent = run.status === "playing" ? "Live" : "Latest";
    latest.ariaPressed = pinned === null;
    for (const [kind, legend] of counts) {
      legend.textContent = counted(follower.marks(kind).length, kind.slice(0, -1));
      if (kind === "milestones" && !run.scored) legend.textContent = "unscored";
      if (kind === "stalls" && !stalls) legend.textContent = "looking for stalls…";
    }
    if (painted?.run !== run || painted.stalls !== stalls) repaint();
    painted = { run, stalls };
  });
  return element;
}

/** `followers` gives those that the keys move just now. */
export function listenToKeys(followers, signal) {
  function act(follower, { key, shiftKey }) {
    const stride = shiftKey ? 10 : 1;
    const kind = KINDS[key.toLowerCase()];
    if (key === "ArrowLeft") follower.go(follower.turn - stride);
    else if (key === "ArrowRight") follower.go(follower.turn + stride);
    else if (key === "Home") follower.go(0);
    else if (key === "End") follower.go(null);
    else if (key === " ") follower.toggleReplay();
    else if (kind) follower.jump(kind, !shiftKey);
    else return false;
    return true;
  }
  function onKey(event) {
    const typing = event.target.matches("select, input:not([type=range])");
    const pressing = event.key === " " && event.target.matches("button, summary");
    if (typing || pressing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog[open]")) return;
    for (const follower of followers()) {
      if (follower.run && act(follower, event)) event.preventDefault();
    }
  }
  addEventListener("keydown", onKey, { signal });
}
