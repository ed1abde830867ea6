// What a person plays with: a pad that queues buttons, and editors that count tokens.

import { buttonLabel, buttons } from "./calls.js";
import { h, put, redraw } from "./dom.js";
import { counted, number } from "./labels.js";

const KEYS = {
  arrowup: "up",
  arrowdown: "down",
  arrowleft: "left",
  arrowright: "right",
  a: "a",
  b: "b",
  l: "l",
  r: "r",
  s: "start",
  e: "select",
  w: "wait",
};
const HELP =
  "Arrow keys and A, B queue buttons · S start · E select · W wait · Backspace undoes · Enter sends";

/** It changes `queue` in place, and then calls `changed`. */
export function makePad(queue, changed) {
  const [keys, queued, count] = [h("div.pad"), h("div.queue"), h("span.muted")];
  const undo = h("button", { onclick: () => (queue.pop(), changed()) }, "Undo");
  const element = h("div", h("div.queued", queued, count, undo), keys, h("p.muted.help", HELP));
  let [names, room] = [[], 0];

  function press(name) {
    if (queue.length < room) queue.push(name);
    changed();
  }

  function show(buttonNames, most) {
    [names, room] = [buttonNames, most];
    element.hidden = !most;
    const key = (name) =>
      h(
        "button",
        { "--place": `pad-${name}`, "aria-label": name, onclick: () => press(name) },
        buttonLabel(name),
      );
    redraw(keys, names, () => names.map(key));
    put(queued, queue.length ? buttons(queue) : h("span.muted", "No buttons queued."));
    count.textContent = `${queue.length} of ${most}`;
    undo.disabled = !queue.length;
  }

  /** Whether the key is one of the pad's. */
  function takeKey(key) {
    const name = KEYS[key.toLowerCase()];
    if (key === "Backspace") undo.click();
    else if (names.includes(name)) press(name);
    else return false;
    return true;
  }
  return { element, show, takeKey };
}

/** `countTokens` asks the server, since only it can count as the protocol does. */
export function makeEditor(title, edited, countTokens) {
  const count = h("span.muted.count", { role: "status" });
  const box = h("textarea", { "aria-label": title, spellcheck: "false", oninput: () => edited(box.value) });
  const header = h("header", h("h2", title), count);
  let latest;

  async function show({ text, budget, editable }) {
    if (box.value !== text) box.value = text;
    box.readOnly = !editable;
    if (text === latest) return;
    const tokens = await countTokens((latest = text));
    if (text !== latest || tokens === undefined) return;
    count.textContent = budget
      ? `${number(tokens)} of about ${counted(budget, "token")}`
      : counted(tokens, "token");
    count.classList.toggle("error", Boolean(budget) && tokens > budget);
  }
  return { element: h("section.panel.editor", header, box), header, show, focus: () => box.focus() };
}
