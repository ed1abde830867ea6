// Each attempt of a turn, with exactly what was sent and what came back, in a dialog.

import { folded, h, put } from "./dom.js";
import { counted, number, plainTitle, repairs } from "./labels.js";
import { json, message } from "./messages.js";

const OUTCOMES = {
  answered: ["good", "answered"],
  empty: ["bad", "empty reply"],
  rejected: ["bad", "turned down"],
  failed: ["bad", "failed"],
  stopped: ["bad", "failed, and the run stopped"],
  killed: ["bad", "killed before an answer"],
  pending: ["caveat", "on its way"],
};

function verdict(attempt) {
  if (!attempt.answered) return h("span.tag", "rebuilt from the log, which has no hash without a reply");
  return attempt.matches
    ? h("span.tag.good", "matches the hash logged with the call")
    : h("span.tag.bad", "does not match the hash logged with the call");
}

function request(attempt, frameUrl) {
  const { system, tools, tools_off: toolsOff, messages } = attempt.request;
  const raw = folded("As JSON");
  raw.addEventListener("toggle", () => raw.append(json(attempt.request)), { once: true });
  const earlier = messages.slice(0, -1).map((each) => message(each, frameUrl));
  return [
    h(
      "div.tags",
      verdict(attempt),
      toolsOff && h("span.tag.caveat", "tools switched off"),
      attempt.repairs?.length > 0 && h("span.tag.caveat", repairs(attempt.repairs)),
    ),
    folded("System prompt", message({ role: "system", text: system })),
    tools.length
      ? folded(`Tools: ${tools.map((tool) => tool.name).join(", ")}`, json(tools))
      : h("p.muted", "No tools."),
    earlier.length > 0 && folded(counted(earlier.length, "earlier message"), earlier),
    message(messages.at(-1), frameUrl),
    raw,
    attempt.reply && h("div.answer", message({ role: "answer", ...attempt.reply })),
  ];
}

function title(attempt, attempts) {
  const alike = attempts.filter((each) => each.purpose === attempt.purpose && each.turn === attempt.turn);
  const what = attempt.purpose === "handoff" ? "Handoff" : `Turn ${number(attempt.turn)}`;
  return alike.length > 1 ? `${what}, try ${alike.indexOf(attempt) + 1}` : what;
}

async function open(follower) {
  const { source, run, turn } = follower;
  const [list, body] = [h("div.attempts"), h("div.request", h("p.muted", "Reading…"))];
  const dialog = h(
    "dialog.panel",
    { onclick: ({ target }) => target === dialog && dialog.close() },
    h(
      "header",
      h("h2", `Sent on turn ${number(turn)}`),
      h("span.muted", plainTitle(run)),
      h("button", { onclick: () => dialog.close() }, "Close"),
    ),
    list,
    body,
  );
  dialog.onclose = () => (dialog.remove(), follower.set({ sent: null }));
  document.querySelector("main").append(dialog);
  dialog.showModal();
  try {
    const attempts = await source.sent(turn);
    const tabs = attempts.map((each, i) => h("button", { onclick: () => choose(i) }, title(each, attempts)));
    const choose = (chosen) => {
      tabs.forEach((tab, index) => (tab.ariaPressed = index === chosen));
      put(body, request(attempts[chosen], source.frameUrl));
      if (dialog.open) follower.set({ sent: chosen + 1 });
    };
    const row = ({ outcome, cause }, index) => {
      const [tone, words] = OUTCOMES[outcome];
      return h("div.attempt", tabs[index], h(`span.tag.${tone}`, words), cause && h("p.prose", cause));
    };
    put(list, attempts.map(row));
    if (attempts.length) choose(Math.min(follower.options.sent, attempts.length) - 1);
    else put(body, h("p.muted", "Nothing was sent."));
  } catch (error) {
    put(body, h("p.error", error.message));
  }
}

/** The option `sent` numbers the attempt that is open, from 1. */
export function sentButton(follower) {
  function onclick() {
    follower.go(follower.wanted, follower.version);
    follower.set({ sent: 1 });
  }
  const button = h("button", { onclick }, "What was sent");
  follower.onChange(({ run, options }) => {
    button.hidden = run.imported; // its requests were never logged
    if (options.sent && !button.hidden && !document.querySelector("dialog")) open(follower);
  });
  return button;
}
