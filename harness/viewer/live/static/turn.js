// What the player saw, said and did in one turn.

import { frameUrl } from "./api.js";
import { h } from "./dom.js";
import { counted, dollars, number } from "./labels.js";

const GLYPHS = { up: "↑", down: "↓", left: "←", right: "→" };
// These show as the buttons and the notebook, unless they were refused.
const SHOWN_ELSEWHERE = ["press_buttons", "update_notes"];
let reasoningOpen = true;

export function buttons(pressed) {
  const runs = [];
  for (const name of pressed) {
    if (runs.at(-1)?.name === name) runs.at(-1).times++;
    else runs.push({ name, times: 1 });
  }
  const key = ({ name, times }) =>
    h(
      name === "a" || name === "b" ? "kbd.action" : "kbd",
      { title: name },
      GLYPHS[name] ?? name.toUpperCase(),
      times > 1 && h("small", `×${times}`),
    );
  return h("div.buttons", runs.map(key));
}

export const thumbnail = (run, frame, alt) =>
  h("img.thumbnail", { src: frameUrl(run, frame), alt, title: alt });
export const toolCall = (call) => h("pre.call", h("b", call.name), " ", call.arguments);
const notice = (tone, title, text) => h(`div.notice.${tone}`, h("b", title), text && h("p.prose", text));

function reasoning(text) {
  const ontoggle = ({ target }) => (reasoningOpen = target.open);
  return h(
    "details.reasoning",
    { open: reasoningOpen, ontoggle },
    h("summary", "Reasoning"),
    h("p.prose", text),
  );
}

function reply(event, view) {
  const what = event.purpose === "handoff" ? "the handoff" : `turn ${number(event.turn)}`;
  if (event.rejected) return notice("bad", `The request for ${what} was turned down`, event.receipt.error);
  if (!event.text.trim() && !event.calls.length) {
    return [
      notice("bad", `An empty reply for ${what}`, event.receipt.error),
      event.reasoning && reasoning(event.reasoning),
    ];
  }
  if (event.purpose === "handoff" || event.turn !== view.turn) return null;
  return [event.text.trim() && h("p.prose.words", event.text), event.reasoning && reasoning(event.reasoning)];
}

export function handoffTitle(event) {
  const marks = [
    event.forced && "forced",
    event.dropped_turns > 0 && `${counted(event.dropped_turns, "turn")} dropped`,
    event.carried_over && "carried over",
  ];
  return [`after turn ${number(event.turn)}`, ...marks.filter(Boolean)].join(", ");
}

function story(run, view) {
  let calls = [];
  return view.events.map((event) => {
    switch (event.type) {
      case "start":
        return h("p.muted", "The start, before any press.");
      case "reply":
        calls = [...event.calls];
        return reply(event, view);
      case "result": {
        const call = calls.shift();
        if (event.ok && SHOWN_ELSEWHERE.includes(event.name)) return null;
        return h(
          event.ok ? "div.notice" : "div.notice.bad",
          call && toolCall(call),
          h("p.prose", event.text),
        );
      }
      case "turn":
        return Object.keys(event.referee?.milestones ?? {}).map((id) =>
          notice("milestones", `◆ ${run.ladder[id] ?? id}`),
        );
      case "handoff":
        return notice("handoffs", `Handoff ${handoffTitle(event)}`, event.text);
      case "wait":
        return notice("warning", `Waiting ${Math.round(event.seconds)} s to try again`, event.cause);
      case "warning":
        return notice("warning", "Warning", event.message);
      case "stop":
        return notice("plain", "Stopped", event.message);
      case "resume":
        return notice("plain", "Resumed");
      default:
        return null;
    }
  });
}

function receipt(view) {
  const receipts = view.events.filter((event) => event.type === "reply").map((event) => event.receipt);
  const sum = (key) => receipts.reduce((total, each) => total + (each[key] ?? 0), 0);
  const priced = receipts.every((each) => each.cost_usd != null);
  const tokens = `${number(sum("input_tokens"))} tokens in (${number(sum("cached_tokens"))} cached), ${number(sum("output_tokens"))} out`;
  const parts = [
    receipts.length > 1 && counted(receipts.length, "call"),
    sum("input_tokens") > 0 && tokens,
    priced ? dollars(sum("cost_usd")) : "cost unknown",
  ];
  return (!priced || sum("input_tokens") > 0) && h("p.muted.receipt", parts.filter(Boolean).join(" · "));
}

export const ending = (view) => view.events.find((event) => event.type === "turn");

export function turnStory(run, view) {
  const prompt = view.events.find(
    (event) => event.purpose === "turn" && event.turn === view.turn && event.message,
  );
  const seen = (prompt?.message.content ?? []).filter((part) => part.type === "image");
  const pressed = ending(view)?.buttons;
  return [
    seen.length > 0 &&
      h(
        "figure.seen",
        seen.map((part) => thumbnail(run.name, part.frame, "What it saw")),
        h("figcaption", "What it saw"),
      ),
    pressed && (pressed.length ? buttons(pressed) : h("p.muted", "Pressed nothing.")),
    story(run, view),
    receipt(view),
  ];
}
