// The parts that the page of one run and the page of two have in common.

import { h, redraw } from "./dom.js";
import {
  bill,
  cost,
  dollars,
  figure,
  number,
  played,
  player,
  recall,
  score,
  state,
  status,
} from "./labels.js";
import { ending, turnStory } from "./turn.js";

/** An element that is redrawn whenever what `pick` takes from the follower changes. */
export function bound(selector, follower, pick, draw) {
  const element = h(selector);
  follower.onChange(() => {
    if (follower.view) redraw(element, pick(follower), () => draw(follower));
  });
  return element;
}

/** A real link, which a plain click follows without leaving the page. */
export function turnLink(selector, follower, { turn, version }, ...children) {
  function onclick(click) {
    if (click.ctrlKey || click.metaKey || click.shiftKey) return;
    click.preventDefault();
    follower.go(turn, version);
    scrollTo({ top: 0 });
  }
  return h(selector, { href: follower.source.address({ turn, version }), onclick }, children);
}

export function heading(follower) {
  const element = h("header.run-head");
  follower.onChange(({ run }) =>
    redraw(element, { ...run, revision: 0 }, () => [
      h(
        "div",
        h(
          "div.tags",
          h("h1", run.name),
          status(run),
          player(run),
          h("span.muted", { title: run.protocol.fingerprint }, `${run.game} · ${run.protocol.label}`),
          run.official && h("span.tag.good", "official"),
          run.scored && !run.verified && h("span.tag.caveat", "unverified ROM"),
          run.parent &&
            h("span.muted", `forked from ${run.parent.run} after turn ${number(run.parent.turn)}`),
          run.excerpt && h("span.tag", run.excerpt),
        ),
        state(run),
      ),
      h(
        "div.figures",
        figure("Turns", played(run), run.max_turns && `of ${number(run.max_turns)}`),
        figure("Milestones", score(run)),
        recall(run) && figure("Recall", recall(run)),
        figure("Cost", cost(run), run.max_cost && `of ${dollars(run.max_cost)}`),
      ),
      bill(run),
    ]),
  );
  return element;
}

export function stage(follower) {
  const caption = bound(
    "div.caption",
    follower,
    ({ view }) => view.turn,
    ({ view }) => {
      const end = ending(view);
      if (!end) return h("span", "Before the first turn");
      if (follower.run.only_notes)
        return h("span", "Only the notes were imported: each turn here is one version.");
      const { presses, cost_usd: spent } = end.totals;
      const sofar = [
        presses != null && `${number(presses)} pressed`,
        spent == null ? "cost unknown" : dollars(spent),
      ];
      return [
        h(
          "span",
          `${view.frame ? "After" : "Before"} turn ${number(view.turn)}`,
          end.referee?.place && ` · ${end.referee.place}`,
        ),
        h("span", { title: "Up to this turn" }, sofar.filter(Boolean).join(" · ")),
      ];
    },
  );
  return h("section.stage", follower.screen.element, caption);
}

/** `button` stands in its header, and `below` under the turn's own story. */
export function turnPanel(follower, button, below) {
  const title = bound(
    "h2",
    follower,
    ({ view, version, options }) => [view.turn, version, options],
    ({ source, view: { turn }, version, options }) =>
      h(
        "a",
        { href: source.address({ turn, version, ...options }), title: "A link to this turn" },
        `Turn ${number(turn)}`,
      ),
  );
  const pending = h("span.tag.caveat");
  const story = bound(
    "div.story",
    follower,
    ({ view }) => view.events,
    () => turnStory(follower),
  );
  const body = h("div.scroll", story, below);
  let shown;
  follower.onChange(({ view, turn, wanted }) => {
    if (view?.turn !== shown) body.scrollTop = 0;
    shown = view?.turn;
    pending.hidden = shown === wanted;
    pending.classList.toggle("if-slow", shown !== turn);
    pending.textContent = shown === turn ? "its last turn" : `turn ${number(turn)} has not loaded`;
  });
  return h("section.panel.turn", h("header", title, pending, button), body);
}
