// The parts that the page of one run and the page of two have in common.

import { h, redraw } from "./dom.js";
import {
  bill,
  cost,
  dollars,
  figure,
  inherited,
  number,
  played,
  player,
  recall,
  score,
  setting,
  state,
  status,
  unit,
  unreached,
} from "./labels.js";
import { ending, turnStory } from "./turn.js";

// An address needs only this many characters of a line to find it.
const LONGEST_POINTER = 200;

/** An element that is redrawn whenever what `pick` takes from the follower changes. */
export function bound(selector, follower, pick, draw) {
  const element = h(selector);
  follower.onChange(() => {
    if (follower.view) redraw(element, pick(follower), () => draw(follower));
  });
  return element;
}

/** A real link, which a plain click follows without leaving the page. */
export function turnLink(selector, follower, { turn, version, line, memory }, ...children) {
  line = line?.trim().split("\n")[0].slice(0, LONGEST_POINTER);
  function onclick(click) {
    if (click.ctrlKey || click.metaKey || click.shiftKey) return;
    click.preventDefault();
    scrollTo({ top: 0 });
    follower.go(turn, version, { line, memory });
  }
  return h(selector, { href: follower.source.address({ turn, version, line, memory }), onclick }, children);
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
          h("span.muted", { title: run.protocol.fingerprint }, `${run.game} · ${setting(run)}`),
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
        run.only_notes && figure("Versions", number(run.played ?? run.turns)),
        figure("Milestones", score(run), inherited(run)),
        recall(run) && figure("Recall", recall(run), unreached(run)),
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
      if (follower.run.only_notes) return h("span", "Only the notes were imported.");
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
  const save = h("a.save", { title: "Save this screenshot, to use as a milestone with --game DIR" }, "Save");
  follower.onChange(({ source, view }) => {
    save.hidden = !view?.frame;
    if (view?.frame)
      Object.assign(save, { href: source.frameUrl(view.frame), download: `turn-${view.turn}.png` });
  });
  return h("section.stage", follower.screen.element, h("div.stage-foot", caption, save));
}

/** `button` stands in its header, and `below` under the turn's own story. */
export function turnPanel(follower, button, below) {
  const title = bound(
    "h2",
    follower,
    ({ view, version, options }) => [view.turn, version, options],
    ({ source, run, view: { turn }, version, options }) =>
      h(
        "a",
        { href: source.address({ turn, version, ...options }), title: "A link to this turn" },
        `${unit(run)} ${number(turn)}`,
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
