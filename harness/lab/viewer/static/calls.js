// Buttons and tool calls, as every page draws them.

import { h } from "./dom.js";

const GLYPHS = { up: "↑", down: "↓", left: "←", right: "→" };

export const buttonLabel = (name) => GLYPHS[name] ?? name.toUpperCase();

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
      buttonLabel(name),
      times > 1 && h("small", `×${times}`),
    );
  return h("div.buttons", runs.map(key));
}

export const toolCall = (call) => h("pre.call", h("b", call.name), " ", call.arguments);
