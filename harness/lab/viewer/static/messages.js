// The messages of a request, as the model is given them.

import { toolCall } from "./calls.js";
import { folded, h } from "./dom.js";

export const json = (value) => h("pre", JSON.stringify(value, null, 2));

function part(each, frameUrl) {
  if (each.type !== "image") return each.type === "text" ? h("pre", each.text) : json(each);
  const image = h("img", { src: frameUrl(each.frame), alt: "A screenshot that was sent", loading: "lazy" });
  return h("figure", image, each.scale > 1 && h("figcaption", `sent enlarged ${each.scale} times`));
}

export function message(each, frameUrl) {
  return h(
    "div.message",
    { "data-role": each.role },
    h("b.role", each.role),
    h(
      "div",
      each.content?.map((piece) => part(piece, frameUrl)),
      each.reasoning && folded("Reasoning", h("pre", each.reasoning)),
      each.text && h("pre", each.text),
      each.calls?.map(toolCall),
      Object.keys(each.native ?? {}).length > 0 && folded("The provider's own fields", json(each.native)),
    ),
  );
}
