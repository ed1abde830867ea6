// Follows one run: its overview and marks, and the turn that is on show.

import { get, oneAtATime, poll, sleep } from "./api.js";
import { makeScreen } from "./screen.js";

const PLAYBACK_MILLISECONDS = 350;

export class Follower {
  run = null;
  view = null; // the turn on show
  rewrites = [];
  handoffs = [];
  stalls = null; // null until they have been looked for
  replaying = null;
  screen = makeScreen();
  #listeners = [];

  /** With no turn given, it stays on the latest. */
  constructor(name, turn, signal) {
    this.name = name;
    this.signal = signal;
    this.pinned = /^\d{1,15}$/.test(turn) ? Number(turn) : null;
    this.load = oneAtATime(() => this.#loadTurn(), signal);
    this.loadStalls = oneAtATime(() => this.#loadStalls(), signal);
    poll(() => this.#refresh(), signal);
  }

  get turn() {
    return Math.min(this.pinned ?? Infinity, this.run.turns);
  }

  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** To a turn, or with null to the latest. */
  go(turn) {
    this.replaying = null;
    this.#pin(turn);
  }

  /** The turns at which something of this kind happened, in order. */
  marks(kind) {
    if (kind === "milestones") return Object.values(this.run.milestones);
    if (kind === "rewrites" && this.rewrites[0] === 0) return this.rewrites.slice(1); // given or inherited
    return kind === "stalls" ? (this.stalls ?? []).map((stall) => stall.first_turn) : this[kind];
  }

  jump(kind, forwards) {
    const marks = this.marks(kind);
    const turn = forwards
      ? marks.find((mark) => mark > this.turn)
      : marks.findLast((mark) => mark < this.turn);
    if (turn !== undefined) this.go(turn);
  }

  async toggleReplay() {
    if (this.replaying) return this.go(this.turn);
    const replay = (this.replaying = Symbol());
    let next = this.turn < this.run.turns ? this.turn + 1 : 0;
    while (this.replaying === replay && !this.signal.aborted) {
      if (next > this.run.turns) return this.go(null);
      this.#pin(next++);
      await sleep(PLAYBACK_MILLISECONDS);
    }
  }

  #pin(turn) {
    this.pinned = turn === null ? null : Math.max(0, Math.min(turn, this.run.turns));
    this.#changed();
    this.load();
  }

  #changed() {
    if (!this.signal.aborted) for (const listener of this.#listeners) listener(this);
  }

  async #refresh() {
    const known = { run: this.name, rewrites: this.rewrites.length, handoffs: this.handoffs.length };
    const { rewrites, handoffs, ...run } = await get("run", known, this.signal);
    const before = this.run;
    if (before && (run.id !== before.id || run.revision < before.revision)) location.reload();
    this.run = run;
    this.rewrites = this.rewrites.concat(rewrites);
    this.handoffs = this.handoffs.concat(handoffs);
    if (run.revision !== before?.revision || run.status !== before.status) {
      this.#changed();
      if (!before || this.turn >= before.turns) await this.load();
      if (run.turns !== before?.turns) this.loadStalls();
    }
    return run.status === "playing" ? 250 : 1000;
  }

  async #loadTurn() {
    const view = await get("turn", { run: this.name, turn: this.turn }, this.signal);
    await this.screen.show(this.name, view.frame);
    this.view = view;
    this.#changed();
  }

  async #loadStalls() {
    this.stalls = await get("stalls", { run: this.name }, this.signal);
    this.#changed();
  }
}
