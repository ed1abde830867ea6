// A game screen that changes without a flicker, at a whole multiple of its size where there is room.

import { frameUrl } from "./api.js";
import { h } from "./dom.js";

export function makeScreen() {
  const image = h("img", { alt: "The game's screen", hidden: true });
  const element = h("div.screen", image);
  image.addEventListener("load", () => {
    image.hidden = false;
    element.style.setProperty("--native", `${image.naturalWidth}px`);
  });
  image.addEventListener("error", () => (image.hidden = true));

  /** Resolves once the picture is up. A browser keeps the old one until then. */
  async function show(run, frame) {
    if (!frame) return;
    const source = frameUrl(run, frame);
    if (image.getAttribute("src") === source) return;
    image.src = source;
    await image.decode().catch(() => {});
  }
  return { element, show };
}
