// The parts that the page of one run and the page of two have in common.

import { h, link, redraw } from "./dom.js";
import { cost, dollars, figure, game, number, player, score, status } from "./labels.js";
import { openSent } from "./sent.js";
import { ending, turnStory } from "./turn.js";

/** An element that is redrawn whenever what `pick` takes from the follower changes. */
export function bound(selector, follower, pick, draw) {
  const element = h(selector);
  follower.onChange(() => {
    if (follower.view) redraw(element, pick(follower), () => draw(follower));
  });
  return element;
}

export function heading(follower) {
  const element = h("header.run-head");
  follower.onChange(({ run }) =>
    redraw(element, { ...run, revision: 0 }, () => [
      h(
        "div",
        h("div.tags", h("h1", run.name), status(run)),
        h(
          "div.tags",
          player(run),
          h("span.muted", { title: run.protocol.fingerprint }, `${game(run)} · ${run.protocol.label}`),
          run.official && h("span.tag.good", "official"),
          run.scored && !run.verified && h("span.tag.caveat", "unverified ROM"),
          run.parent &&
            h("span.muted", `forked from ${run.parent.run} after turn ${number(run.parent.turn)}`),
        ),
      ),
      h(
        "div.figures",
        figure("Turns", number(run.turns), run.max_turns && `of ${number(run.max_turns)}`),
        figure("Milestones", score(run)),
        figure("Cost", cost(run), run.max_cost && `of ${dollars(run.max_cost)}`),
      ),
      run.error && h("p.error", run.error),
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
      const sofar = end.totals.cost_usd == null ? "cost unknown" : dollars(end.totals.cost_usd);
      return [
        h("span", `After turn ${number(view.turn)}`, end.referee?.place && ` · ${end.referee.place}`),
        h("span", { title: "Up to this turn" }, `${number(end.totals.presses)} pressed · ${sofar}`),
      ];
    },
  );
  return h("section.stage", follower.screen.element, caption);
}

export function turnPanel(follower, ...below) {
  const title = bound(
    "h2",
    follower,
    ({ view }) => view.turn,
    ({ name, view }) =>
      h(
        "a",
        { href: link("run", { name, turn: view.turn }), title: "A link to this turn" },
        `Turn ${number(view.turn)}`,
      ),
  );
  const story = bound(
    "div.story",
    follower,
    ({ view }) => view.events,
    ({ run, view }) => turnStory(run, view),
  );
  const sent = h("button", { onclick: () => follower.view && openSent(follower) }, "What was sent");
  const body = h("div.scroll", story, below);
  let shown;
  follower.onChange(({ view }) => {
    if (view?.turn !== shown) body.scrollTop = 0;
    shown = view?.turn;
  });
  return h("section.panel.turn", h("header", title, sent), body);
}
