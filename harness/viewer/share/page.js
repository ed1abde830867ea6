"use strict";
const byId = (id) => document.getElementById(id);
const { turns, notes, stalls } = JSON.parse(byId("data").textContent);
const pictures = byId("pictures").textContent.split("\n");
const first = turns[0].number;
const last = turns.at(-1).number;
const ARROWS = { up: "↑", down: "↓", left: "←", right: "→" };
let current = first;
let timer = null;

// Everything from the run enters the page through textContent.
function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function keys(buttons) {
  const groups = [];
  for (const button of buttons) {
    if (groups.at(-1)?.button === button) groups.at(-1).count += 1;
    else groups.push({ button, count: 1 });
  }
  return groups.map(({ button, count }) => {
    const key = element("kbd", (ARROWS[button] ?? button.toUpperCase()) + (count > 1 ? ` ×${count}` : ""));
    return Object.assign(key, { title: button });
  });
}

function showText(node, text, whenEmpty) {
  node.textContent = text ?? "";
  node.dataset.empty = whenEmpty;
}

function showDetails(id, text) {
  byId(id).hidden = !text;
  byId(id).querySelector("p").textContent = text ?? "";
}

function showNotes() {
  const version = notes.findLast(({ turn }) => turn <= current);
  const marked = byId("changes").checked;
  const spans = (version?.spans ?? []).filter(([kind]) => marked || kind !== "removed");
  const tags = marked ? { added: "ins", removed: "del" } : {};
  showText(byId("notes"), "", "Empty.");
  for (const [kind, text] of spans) if (text) byId("notes").append(element(tags[kind] ?? "span", text));
  const when = version?.turn ? `written in turn ${version.turn}` : "given at the start";
  byId("version").textContent = version ? `version ${version.version}, ${when}` : "";
}

function show(number) {
  current = Math.min(Math.max(number, first), last);
  const turn = turns[current - first];
  const stall = stalls.find((stall) => stall.first <= current && current <= stall.last);
  const cost = turn.cost && `$${turn.cost.toFixed(turn.cost < 0.1 ? 4 : 2)} so far`;
  const [picture, place] = byId("after").checked ? [turn.after, turn.place_after] : [turn.seen, turn.place];
  byId("screen").src = `data:image/png;base64,${pictures[picture]}`;
  byId("scrub").value = current;
  byId("turn").textContent = `Turn ${current}`;
  byId("where").textContent = [place, cost].filter(Boolean).join(" · ");
  byId("buttons").replaceChildren(...(turn.buttons ? keys(turn.buttons) : [element("small", "No button.")]));
  showText(byId("words"), turn.words, "No words this turn.");
  byId("news").replaceChildren(
    ...(turn.milestones ?? []).map((title) => element("p", `★ ${title}`, "milestone")),
    ...(turn.refusals ?? []).map((text) => element("p", `Refused: ${text}`, "refusal")),
    ...(stall ? [element("p", `${stall.title}, turns ${stall.first}–${stall.last}`, "stall")] : []),
  );
  showDetails("reasoning", turn.reasoning);
  showDetails("handoff", turn.handoff);
  showNotes();
  for (const link of byId("chapters").querySelectorAll("a")) {
    link.classList.toggle("ahead", Number(link.dataset.turn) > current);
  }
}

function setPlaying(playing) {
  clearInterval(timer);
  timer = playing ? setInterval(advance, 1000 / byId("pace").value) : null;
  byId("play").textContent = playing ? "Pause" : "Play";
}

function advance() {
  if (current < last) return show(current + 1);
  byId("after").checked = true; // the last screen is otherwise never shown
  goTo(last);
}

function goTo(number) {
  setPlaying(false);
  show(number);
  history.replaceState(null, "", `#turn=${current}`);
}

function togglePlay() {
  if (timer) return goTo(current);
  if (current === last) {
    byId("after").checked = false;
    show(first);
  }
  setPlaying(true);
}

function mark(kind, from, to) {
  const share = (turn) => (100 * (Math.min(Math.max(turn, first), last) - first)) / Math.max(last - first, 1);
  const tick = element("i", "", kind);
  tick.style.left = `${share(from)}%`;
  if (to) tick.style.width = `${share(to) - share(from)}%`;
  byId("marks").append(tick);
}

function listChapters() {
  const chapters = [
    ...stalls.map(({ first, last, title }) => ({ kind: "stall", from: first, to: last, title })),
    ...turns.flatMap(({ number, milestones = [] }) =>
      milestones.map((title) => ({ kind: "milestone", from: number, title }))),
  ];
  for (const { kind, from, to, title } of chapters.sort((one, other) => one.from - other.from)) {
    mark(kind, from, to);
    const link = element("a", "", kind);
    link.href = `#turn=${from}`;
    link.dataset.turn = from;
    link.append(element("span", title), element("small", to ? `turns ${from}–${to}` : `turn ${from}`));
    link.onclick = () => {
      goTo(from);
      byId("player").scrollIntoView({ block: "nearest" });
    };
    byId("chapters").querySelector("ol").appendChild(element("li")).append(link);
  }
  byId("chapters").hidden = !chapters.length;
}

function followLink() {
  setPlaying(false);
  show(Number(/^#turn=(\d+)$/.exec(location.hash)?.[1] ?? first));
}

byId("scrub").oninput = ({ target }) => {
  setPlaying(false);
  show(target.valueAsNumber);
};
byId("scrub").onchange = () => goTo(current);
byId("back").onclick = () => goTo(current - 1);
byId("forward").onclick = () => goTo(current + 1);
byId("play").onclick = togglePlay;
byId("pace").onchange = () => setPlaying(timer !== null);
byId("after").onchange = byId("changes").onchange = () => show(current);
addEventListener("hashchange", followLink);
addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("select")) return;
  const step = event.shiftKey ? 10 : 1;
  const target = { ArrowLeft: current - step, ArrowRight: current + step, Home: first, End: last }[event.key];
  if (target !== undefined) goTo(target);
  else if (event.key === " " && !event.target.matches("button, summary, [type=checkbox]")) togglePlay();
  else return;
  event.preventDefault();
});

listChapters();
for (const { turn } of notes) if (turn >= first) mark("rewrite", turn);
followLink();
