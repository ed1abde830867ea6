// The page of a person who plays: it shows each request as a model would get it, and sends the move.

import { makeEditor, makePad } from "./controls.js";
import { folded, h, put } from "./dom.js";
import { counted } from "./labels.js";
import { json, message } from "./messages.js";
import { makeScreen } from "./screen.js";

const OWN_CONTROLS = ["press_buttons", "update_notes"];
const [main, banner] = [document.querySelector("main"), document.getElementById("trouble")];
// sessionStorage outlasts a reload, and no other tab can read it.
const draft = JSON.parse(sessionStorage.getItem("draft")) ?? { number: 0, queue: [], notes: "", handoff: "" };
let request;
let sent = false;

function say(text) {
  banner.textContent = text;
  banner.hidden = !text;
}

const url = (route, parameters) =>
  `api/${route}?${new URLSearchParams({ key: sessionStorage.getItem("key"), ...parameters })}`;
const frameUrl = (frame) => url("frame", { frame });

async function call(route, parameters, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(url(route, parameters), options).catch(() => {
    throw new Error("The run has stopped. `vharness resume` goes on with it, in a new tab.");
  });
  if (response.status === 413) throw new Error("That move is too large to send. Shorten the text.");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

const countTokens = (text) =>
  call("count", {}, { text: text.toWellFormed() }).then(
    ({ tokens }) => tokens,
    () => {}, // the run has stopped, which the banner says
  );

const screen = makeScreen();
const pad = makePad(draft.queue, changed);
const notebook = makeEditor("Notebook", (text) => ((draft.notes = text), changed()), countTokens);
const handoff = makeEditor("Your handoff", (text) => ((draft.handoff = text), changed()), countTokens);
const undoEdits = h("button", { onclick: () => ((draft.notes = request.notes), changed()) }, "Undo edits");
const send = h("button.send", { onclick: sendMove });
const [told, opening, conversation, otherTools] = [
  h("div.told"),
  h("section.panel"),
  h("div.scroll"),
  h("div"),
];
notebook.header.append(undoEdits);

function move() {
  const { may, notes } = request;
  const filled = [...otherTools.querySelectorAll("input")].filter((input) => input.value.trim());
  return {
    number: request.number,
    buttons: may.press ? draft.queue : [],
    notes: may.rewrite && draft.notes !== notes ? draft.notes.toWellFormed() : null,
    text: may.write_handoff ? draft.handoff.toWellFormed() : "",
    other_calls: Object.fromEntries(filled.map((input) => [input.name, input.value])),
  };
}

function changed() {
  const { may, budgets } = request;
  const { buttons, notes, text, other_calls: others } = move();
  sessionStorage.setItem("draft", JSON.stringify(draft));
  pad.show(request.buttons, may.press);
  notebook.show({ text: draft.notes, budget: budgets.notes, editable: may.rewrite });
  handoff.show({ text: draft.handoff, budget: budgets.handoff, editable: true });
  undoEdits.hidden = notes === null;
  const acts = buttons.length || notes !== null || Object.keys(others).length;
  send.disabled = sent || (may.write_handoff ? !text.trim() : may.press && !acts);
  send.textContent = may.write_handoff ? "Send the handoff" : may.press ? "Send" : "Go on";
}

async function sendMove() {
  if (send.disabled) return;
  const made = structuredClone(move());
  sent = true;
  draft.queue.length = 0; // what is typed from here on is for the next turn
  changed();
  say(""); // not once the move is answered, since the run's stop may be told before that
  try {
    await call("move", {}, made);
  } catch (error) {
    draft.queue.unshift(...made.buttons);
    sent = false;
    changed();
    say(error.message);
  }
}

/** A rewrite that was refused stays in the editor to be shortened, but only while it can be sent again. */
function carryDraft() {
  const accepted = draft.notes.trim() === request.notes?.trim();
  const stays = request.may.rewrite && request.messages.length > 1 && draft.number && !accepted;
  if (!stays) draft.notes = request.notes ?? "";
  if (!request.may.write_handoff) draft.handoff = "";
  draft.number = request.number;
}

/** The words since the person's last move, but for those that have a panel of their own. */
function news({ messages, quoted }) {
  const since = messages.slice(messages.findLastIndex((each) => each.role === "assistant") + 1);
  const texts = since.flatMap((each) => each.content?.map((part) => part.text) ?? each.text);
  return texts.filter((text) => text && !quoted.includes(text)).map((text) => h("p.prose", text.trim()));
}

function otherTool({ name, description, parameters }) {
  const placeholder = `{${Object.keys(parameters.properties).map((key) => `"${key}": …`)}}`;
  const input = h("input", { type: "text", name, placeholder, oninput: changed });
  return h("label.tool", { title: description }, name, input);
}

function show() {
  const { system, tools, messages, may } = request;
  if (draft.number !== request.number) carryDraft();
  const frame = messages.flatMap((each) => each.content ?? []).findLast((part) => part.frame)?.frame;
  screen.show(frame && frameUrl(frame));
  put(told, news(request));
  put(otherTools, may.press && tools.filter((tool) => !OWN_CONTROLS.includes(tool.name)).map(otherTool));
  put(opening, h("header", h("h2", "Handoff")), h("pre.scroll", request.handoff));
  put(
    conversation,
    h("details", { open: messages.length === 1 }, h("summary", "System prompt"), h("p.prose", system)),
    tools.length > 0 && folded(counted(tools.length, "tool"), json(tools)),
    h("p.muted", "The newest message is first."),
    messages.toReversed().map((each) => message(each, frameUrl)),
  );
  opening.hidden = request.handoff === null;
  notebook.element.hidden = request.notes === null;
  handoff.element.hidden = !may.write_handoff;
  main.hidden = sent = false;
  changed();
  if (may.write_handoff) handoff.focus();
  else document.activeElement.blur();
}

function onKey(event) {
  if (!request) return;
  const typing = event.target.matches("textarea, input");
  const modified = event.ctrlKey || event.metaKey;
  if (event.key === "Enter" && (typing ? modified : !event.target.matches("summary, button:not(.send)")))
    event.repeat || sendMove();
  else if (typing && event.key === "Escape") event.target.blur();
  else if (typing || modified || event.altKey || !pad.takeKey(event.key)) return;
  event.preventDefault();
}

async function play() {
  if (location.hash) {
    if (!sessionStorage.getItem("key")) {
      sessionStorage.setItem("key", (await call("claim", { key: location.hash.slice(1) }, {})).key);
    }
    history.replaceState(null, "", location.pathname);
  }
  for (;;) {
    const next = await call("request", { after: request?.number ?? "" });
    if (next.stopped) throw new Error(`${next.stopped} The terminal says how to go on.`);
    if (next.number === request?.number) continue;
    request = next;
    show();
  }
}

put(
  main,
  h("section.play", screen.element, told, handoff.element, pad.element, otherTools, send),
  h("div.memory", notebook.element, opening),
  h("section.panel.conversation", h("header", h("h2", "This conversation")), conversation),
);
addEventListener("keydown", onKey);
// A button keeps the focus only if the keyboard put it there, so that Enter after a click still sends.
addEventListener("click", ({ target, detail }) => detail && target.closest("button")?.blur());
// A duplicated tab is given a copy of sessionStorage, but cannot have the lock.
navigator.locks.request("player", { signal: AbortSignal.timeout(3000) }, play).catch((error) => {
  say(
    error.name === "TimeoutError" ? "Another tab is playing this run, and only that one can." : error.message,
  );
  for (const button of main.querySelectorAll("button")) button.disabled = true;
  for (const editor of main.querySelectorAll("textarea")) editor.readOnly = true;
  removeEventListener("keydown", onKey);
});
