// What the player saw, said and did in one turn.

import { buttons, toolCall } from "./calls.js";
import { drawLine, removals } from "./diff.js";
import { folded, h } from "./dom.js";
import { counted, handoffTitle, receiptLine, number } from "./labels.js";

// These show as the buttons and the notebook, unless they were refused.
const SHOWN_ELSEWHERE = ["press_buttons", "update_notes"];
const LONG_TEXT = 400;

export function thumbnail(source, frame, alt) {
  const onerror = ({ target }) => (target.hidden = true);
  return frame && h("img.thumbnail", { src: source.frameUrl(frame), alt, title: alt, onerror });
}

const notice = (tone, title, ...body) => h(`div.notice.${tone}`, h("b", title), body);
const prose = (text) => text && h("p.prose", text);

/** A long one starts folded. Once opened or closed by hand, every turn's follows suit. */
function reasoning(follower, text) {
  const { reasoning: chosen } = follower.options;
  const open = chosen ? chosen === "open" : text.length <= LONG_TEXT;
  const onclick = () => follower.set({ reasoning: details.open ? "closed" : "open" });
  const title = text.length > LONG_TEXT ? `Reasoning, ${counted(text.length, "character")}` : "Reasoning";
  const details = h("details.reasoning", { open }, h("summary", { onclick }, title), prose(text));
  return details;
}

function call(each) {
  return each.arguments.length > LONG_TEXT / 4 ? folded("What it wrote", toolCall(each)) : toolCall(each);
}

const isEmpty = (reply) => !reply.text.trim() && !reply.calls.length;

function failedReply(event) {
  const what = event.purpose === "handoff" ? "the handoff" : `turn ${number(event.turn)}`;
  if (event.rejected)
    return notice("bad", `The request for ${what} was turned down`, prose(event.receipt.error));
  return isEmpty(event) && notice("bad", `An empty reply for ${what}`, prose(event.receipt.error));
}

/** The notebook's panel shows a turn's last version, so what an earlier one dropped is told here. */
function replacedVersion(follower, event) {
  const onclick = () => follower.go(event.turn, event.version);
  return notice(
    "rewrites",
    `Wrote v${event.version}, and replaced it in the same turn `,
    h("button", { onclick }, `Open v${event.version}`),
    removals(event.diff).map((line) => drawLine(line, "added")),
  );
}

/** What went wrong or stands out, which comes before the player's own words. */
function notices(follower) {
  const { run, view } = follower;
  let calls = [];
  const told = view.events.map((event) => {
    switch (event.type) {
      case "reply":
        calls = [...event.calls];
        return !run.imported && failedReply(event); // an imported reply has no calls to go by
      case "result": {
        const made = calls.shift();
        if (event.ok)
          return (
            !SHOWN_ELSEWHERE.includes(event.name) && h("div.notice", made && call(made), prose(event.text))
          );
        return notice("bad", "Refused", prose(event.text), made && call(made));
      }
      case "notes":
        return event.diff && replacedVersion(follower, event);
      case "turn":
        return Object.keys(event.referee?.milestones ?? {}).map((id) =>
          notice("milestones", `◆ ${run.ladder[id] ?? id}`),
        );
      case "handoff":
        return notice("handoffs", `The conversation was cleared ${handoffTitle(event)}`);
      case "wait":
        return notice(
          "warning",
          event.last
            ? "A failed attempt"
            : `A failed attempt, tried again after ${Math.round(event.seconds)} s`,
          prose(event.cause),
        );
      case "warning":
        return notice("warning", "Warning", prose(event.message));
      default:
        return null;
    }
  });
  return [stops(view.events), told];
}

function stops(events) {
  return events
    .filter((event) => event.type === "stop" || event.type === "resume")
    .map((event) => notice("plain", event.type === "stop" ? "Stopped" : "Resumed", prose(event.message)));
}

export const ending = (view) => view.events.find((event) => event.type === "turn");

const ownCalls = (view) =>
  view.events.filter((event) => event.purpose === "turn" && event.turn === view.turn);

export function framesSeen(view) {
  const parts = ownCalls(view).find((event) => event.type === "prompt")?.message.content ?? [];
  return parts.map((part) => part.frame).filter(Boolean);
}

export function turnStory(follower) {
  const { source, run, view } = follower;
  const seen = framesSeen(view);
  const pressed = ending(view)?.buttons;
  const receipts = view.events.filter((event) => event.type === "reply").map((event) => event.receipt);
  const spent = receiptLine(receipts);
  return [
    seen.length > 0 &&
      h(
        "figure.seen",
        seen.map((frame) => thumbnail(source, frame, "What it saw")),
        h("figcaption", "What it saw"),
      ),
    notices(follower),
    view.turn === 0 && h("p.muted", "The start, before any press."),
    pressed?.length ? buttons(pressed) : pressed && !run.only_notes && h("p.muted", "Pressed nothing."),
    ownCalls(view)
      .filter((event) => event.type === "reply")
      .map((reply) => [
        reply.text.trim() && h("p.prose.words", reply.text),
        reply.reasoning && reasoning(follower, reply.reasoning),
      ]),
    spent && h("p.muted.receipt", spent),
  ];
}
