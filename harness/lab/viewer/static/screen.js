// A game screen that changes without a flicker, at a whole multiple of its size where there is room.

import { h } from "./dom.js";

export function makeScreen() {
  const waiting = [];
  const image = h("img", {
    alt: "The game's screen",
    hidden: true,
    onload: () => reveal(true),
    onerror: () => reveal(false),
  });
  const absent = h("span", { hidden: true }, "No picture");
  const element = h("div.screen", image, absent);

  function reveal(present) {
    [image.hidden, absent.hidden] = [!present, present];
    if (present) element.style.setProperty("--native", `${image.naturalWidth}px`);
    for (const resolve of waiting.splice(0)) resolve();
  }

  /** Resolves once the picture is up. A browser keeps the old one until then. */
  async function show(url) {
    if (!url) return reveal(false);
    if (image.getAttribute("src") === url && !image.hidden) return;
    image.src = url;
    await new Promise((resolve) => waiting.push(resolve));
  }
  return { element, show };
}
