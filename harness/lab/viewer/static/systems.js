// How two runs use their memory: their figures, sections, tagged lines and longest-lived lines.

import { get } from "./api.js";
import { h, put } from "./dom.js";
import { finding, jumpTo, placeOf } from "./findings.js";
import { counted, number, unit } from "./labels.js";
import { oneAtATime } from "./polling.js";

const LISTS = {
  sections: "Sections",
  tagged_lines: "Tagged lines",
  longest_lines: "Lines that lasted longest",
};
const MOST_LINES = 200;
const MOST_SPANS = 3;

const rounded = (value) => (value == null ? "unknown" : number(Math.round(value * 10) / 10));
const figure = (key, value) =>
  value != null && key.endsWith("share") ? `${rounded(100 * value)}%` : rounded(value);

function figures(labels, [a, b], followers) {
  const row = ([key, label]) =>
    h(
      "tr",
      h("th", { scope: "row" }, label),
      [a, b].map((stats) => h("td", figure(key, stats[key]))),
      h("td", b.ratios[key] == null ? "–" : `${b.ratios[key].toFixed(2)}×`),
    );
  const heads = [...followers.map(({ run }) => run.name), "Second over first"];
  return h(
    "table.ratios",
    h(
      "tr",
      h("td"),
      heads.map((head) => h("th", { scope: "col" }, head)),
    ),
    Object.entries(labels).map(row),
  );
}

function line(follower, { text, channel, tags, turns, spans }) {
  const span = ({ name, turn, gone_name: goneName, gone_turn: goneTurn }) => [
    jumpTo(follower, "came at", placeOf(name, turn, text)),
    goneName
      ? jumpTo(follower, "went at", placeOf(goneName, goneTurn, text))
      : h("span.muted", "still stands"),
  ];
  return finding(
    text,
    channel === "notes" ? h("span.tag.good", "notebook") : h("span.tag.handoffs", "handoff"),
    tags.map((tag) => h("span.tag.caveat", tag)),
    turns != null && h("span.muted", `stood for ${counted(turns, unit(follower.run).toLowerCase())}`),
    spans.slice(0, MOST_SPANS).map(span),
    spans.length > MOST_SPANS && h("span.muted", `and ${counted(spans.length - MOST_SPANS, "more time")}`),
  );
}

function list(title, follower, lines) {
  const notebookFirst = lines.toSorted((a, b) => (b.channel === "notes") - (a.channel === "notes"));
  const count =
    lines.length > MOST_LINES ? `the first ${MOST_LINES} of ${number(lines.length)}` : lines.length;
  return h(
    "div",
    h("h3", title, " ", h("span.muted", `${follower.run.name}: ${count || "none"}`)),
    h(
      "div.scroll",
      notebookFirst.slice(0, MOST_LINES).map((each) => line(follower, each)),
    ),
  );
}

/** It reads both whole logs, so it does so once, and again only when asked. */
export function systemsPanel(followers, signal) {
  const body = h("div.system", h("p.muted", "Reading…"));
  let readAt;
  const revisions = () => followers.map(({ run }) => run?.revision).join();
  const load = oneAtATime(async () => {
    [readAt, again.hidden] = [revisions(), true];
    const [a, b] = followers.map(({ run }) => run);
    const asked = { a_run: a.name, a_id: a.id, b_run: b.name, b_id: b.id };
    const { labels, runs } = await get("systems", asked, signal);
    const lists = Object.entries(LISTS).map(([key, title]) =>
      h(
        "div.pair.sides",
        followers.map((follower, side) => list(title, follower, runs[side][key])),
      ),
    );
    put(body, figures(labels, runs, followers), lists);
  }, signal);
  const again = h("button", { onclick: load, hidden: true }, "Read again");
  for (const follower of followers) {
    follower.onChange(() => {
      if (readAt) again.hidden = readAt === revisions();
      else if (followers.some(({ run }) => run?.error)) put(body, h("p.muted", "Unknown: a log is damaged."));
      else if (followers.every(({ view }) => view)) load();
    });
  }
  const header = h("header", h("h2", "Memory systems"), h("span.muted", "over each whole run"), again);
  return h("section.panel.systems", header, body);
}
