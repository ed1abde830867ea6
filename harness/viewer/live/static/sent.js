// Exactly what was sent on a turn, in a dialog.

import { frameUrl, get } from "./api.js";
import { h, put } from "./dom.js";
import { counted, number, plainTitle } from "./labels.js";
import { toolCall } from "./turn.js";

const json = (value) => h("pre", JSON.stringify(value, null, 2));
const folded = (title, ...body) => h("details", h("summary", title), body);

function part(run, each) {
  if (each.type !== "image") return each.type === "text" ? h("pre", each.text) : json(each);
  const image = h("img", {
    src: frameUrl(run, each.frame),
    alt: "A screenshot that was sent",
    loading: "lazy",
  });
  return h("figure", image, each.scale > 1 && h("figcaption", `sent enlarged ${each.scale} times`));
}

function message(run, each) {
  return h(
    "div.message",
    { "data-role": each.role },
    h("b.role", each.role),
    h(
      "div",
      each.content?.map((piece) => part(run, piece)),
      each.reasoning && folded("Reasoning", h("pre", each.reasoning)),
      each.text && h("pre", each.text),
      each.calls?.map(toolCall),
      Object.keys(each.native ?? {}).length > 0 && folded("The provider's own fields", json(each.native)),
    ),
  );
}

function verdict(call) {
  if (!call.answered) return h("span.tag.caveat", "no reply is logged, so it may not have been sent");
  return call.matches
    ? h("span.tag.good", "matches the hash logged with the call")
    : h("span.tag.bad", "does not match the hash logged with the call");
}

function request(run, call) {
  const { system, tools, tools_off: toolsOff, messages } = call.request;
  const raw = folded("As JSON");
  raw.addEventListener("toggle", () => raw.append(json(call.request)), { once: true });
  const earlier = messages.slice(0, -1).map((each) => message(run, each));
  return [
    h("div.tags", verdict(call), toolsOff && h("span.tag.caveat", "tools switched off")),
    folded("System prompt", message(run, { role: "system", text: system })),
    folded(`Tools: ${tools.map((tool) => tool.name).join(", ")}`, json(tools)),
    earlier.length > 0 && folded(counted(earlier.length, "earlier message"), earlier),
    message(run, messages.at(-1)),
    raw,
  ];
}

function callTitle(call, index, calls) {
  const attempt = calls
    .slice(0, index + 1)
    .filter((c) => c.purpose === call.purpose && c.turn === call.turn).length;
  return (
    (call.purpose === "handoff" ? "Handoff" : `Turn ${number(call.turn)}`) +
    (attempt > 1 ? `, try ${attempt}` : "")
  );
}

export async function openSent({ run, view, signal }) {
  const tabs = h("div.tags");
  const body = h("div.request", h("p.muted", "Reading…"));
  const dialog = h(
    "dialog.panel",
    { onclose: () => dialog.remove(), onclick: ({ target }) => target === dialog && dialog.close() },
    h(
      "header",
      h("h2", `Sent on turn ${number(view.turn)}`),
      tabs,
      h("button", { onclick: () => dialog.close() }, "Close"),
    ),
    body,
  );
  document.querySelector("main").append(dialog);
  dialog.showModal();
  try {
    const calls = await get("sent", { run: run.name, turn: view.turn }, signal);
    const choose = (chosen) => {
      [...tabs.children].forEach((tab, index) => (tab.ariaPressed = index === chosen));
      put(body, h("p.muted", plainTitle(run)), request(run.name, calls[chosen]));
    };
    put(
      tabs,
      calls.map((call, i) => h("button", { onclick: () => choose(i) }, callTitle(call, i, calls))),
    );
    if (calls.length) choose(0);
    else put(body, h("p.muted", "Nothing was sent before the first turn."));
  } catch (error) {
    put(body, h("p.error", error.message));
  }
}
