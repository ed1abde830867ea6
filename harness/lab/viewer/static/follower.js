// Follows one run: its overview and marks, and the turn that is on show.

import { oneAtATime, poll, sleep } from "./polling.js";
import { makeScreen } from "./screen.js";
import { framesSeen } from "./turn.js";

// Reading a playing run's memory again takes at most one part in this many of the server's time.
const MEMORY_REST = 20;

export class Follower {
  run = null;
  view = null; // the turn on show
  rewrites = [];
  handoffs = [];
  stalls = null; // this and the next are null until they have been looked for
  memory = null;
  readsMemory = false; // whether `memory` is kept up to date
  replaying = null;
  moves = 0; // how often it was sent to a turn, even to the one that it was at
  turnsASecond = 3;
  partner = null; // another follower, which is kept at the same turn
  screen = makeScreen();
  #listeners = [];
  #awaitingEnd = false;
  #lastTurn = null; // the one that came with the ending
  #latestView = null; // the one that is on show, or whose picture is on its way

  /** With no turn, it stays on the latest. The options are whatever else the address holds. */
  constructor(source, signal, { turn = null, version = null, ...options }) {
    Object.assign(this, { source, signal, pinned: turn, version, options });
    this.load = oneAtATime(() => this.#loadTurn(), signal);
    this.loadStalls = oneAtATime(() => this.#loadStalls(), signal);
    this.loadMemory = oneAtATime(() => this.#loadMemory(), signal);
    poll(() => this.#refresh(), signal);
  }

  /** Beyond this run's end, if a longer partner is there. The latest is then the last turn of both. */
  get wanted() {
    return Math.max(this.run.first_turn, Math.min(this.pinned ?? Math.min(...this.#ends), this.#last));
  }

  get turn() {
    return Math.min(this.wanted, this.run.turns);
  }

  get #ends() {
    return [this.run.turns, this.partner?.run?.turns ?? this.run.turns];
  }

  get #last() {
    return Math.max(...this.#ends);
  }

  onChange(listener) {
    this.#listeners.push(listener);
  }

  readMemory() {
    this.readsMemory = true;
    this.loadMemory();
    this.#changed();
  }

  set(options) {
    Object.assign(this.options, options);
    this.#changed();
  }

  /**
   * Goes to a turn, or with null to the latest. A turn that rewrote twice shows its last version, unless told.
   * `line` is a line to point at there, and `memory` says where it is: in the "notes", or the "handoff".
   */
  go(turn, version = null, { line, memory } = {}) {
    for (const each of [this, this.partner]) if (each) each.replaying = null;
    this.moves++;
    Object.assign(this.options, { line, memory }, line && { diff: false });
    this.#pin(turn, version);
  }

  step(turns) {
    this.go(this.wanted + turns);
  }

  /** The turns at which something of this kind happened, in order. */
  marks(kind) {
    const turns = {
      milestones: () => Object.values(this.run.milestones),
      rewrites: () => this.rewrites.filter((turn) => turn > 0), // at 0 the notes were given or inherited
      handoffs: () => this.handoffs.filter((turn) => turn > 0),
      stalls: () => this.stalls?.map((stall) => Math.max(stall.first_turn, this.run.first_turn)),
      losses: () => this.memory?.findings.map((finding) => finding.turn),
      beliefs: () => this.memory?.beliefs.map((belief) => Math.max(belief.entered_turn, this.run.first_turn)),
    }[kind]();
    return (turns ?? []).filter((turn) => this.has(turn)).sort((a, b) => a - b);
  }

  /** An exported page may hold only some of the turns. */
  has(turn) {
    return turn >= this.run.first_turn && turn <= this.run.turns;
  }

  /** Past the last mark it comes round to the first. */
  jump(kind, forwards) {
    const marks = this.marks(kind);
    const turn = forwards
      ? (marks.find((mark) => mark > this.wanted) ?? marks[0])
      : (marks.findLast((mark) => mark < this.wanted) ?? marks.at(-1));
    if (turn !== undefined) this.go(turn);
  }

  async toggleReplay() {
    if (this.replaying || this.partner?.replaying) return this.go(this.wanted);
    const replay = (this.replaying = Symbol());
    this.options.line = this.options.memory = null;
    let next = this.wanted < this.#last ? this.wanted + 1 : this.run.first_turn;
    while (this.replaying === replay && !this.signal.aborted) {
      if (next > this.#last) return this.go(this.partner ? this.#last : null);
      this.#pin(next++, null);
      await sleep(1000 / this.turnsASecond);
    }
  }

  #pin(turn, version) {
    const pinned = turn === null ? null : Math.max(this.run.first_turn, Math.min(turn, this.#last));
    const moving = this.partner ? [this, this.partner] : [this];
    for (const each of moving) Object.assign(each, { pinned, version });
    for (const each of moving) each.#catchUp();
  }

  #catchUp() {
    if (!this.run) return;
    this.#changed();
    this.load();
  }

  #changed() {
    if (this.run && !this.signal.aborted) for (const listener of this.#listeners) listener(this);
  }

  async #refresh() {
    const known = { rewrites: this.rewrites.length, handoffs: this.handoffs.length };
    const before = this.run;
    const run = await this.source.overview(known);
    if (this.run !== before) return 0; // the ending came meanwhile, and is newer
    if (before && run.revision < before.revision) location.reload();
    if (run.revision !== before?.revision) this.#lastTurn = null; // the run has gone on
    this.#take(run, known);
    if (run.status === "playing") this.#awaitEnd();
    if (["revision", "status", "name"].some((key) => run[key] !== before?.[key])) {
      this.#changed();
      if (!before || this.turn >= before.turns || this.turn !== this.view?.turn) await this.load();
      this.#loadTheRest();
    }
    if (!this.source.live) return null;
    return run.status === "playing" ? 250 : 1000;
  }

  #loadTheRest() {
    this.loadStalls();
    if (this.readsMemory) this.loadMemory();
    this.partner?.#catchUp();
  }

  #take({ rewrites, handoffs, ...run }, known) {
    this.run = run;
    this.rewrites = this.rewrites.slice(0, known.rewrites).concat(rewrites);
    this.handoffs = this.handoffs.slice(0, known.handoffs).concat(handoffs);
  }

  /** `--watch` closes with its run. A hidden tab's timers may sleep through that, but an open request does not. */
  async #awaitEnd() {
    if (this.#awaitingEnd) return;
    this.#awaitingEnd = true;
    try {
      const { run, turn } = await this.source.ending();
      this.#take(run, { rewrites: 0, handoffs: 0 });
      this.#lastTurn = turn;
      if (this.#wantsLastTurn) this.#show(turn);
      else this.load();
      this.#changed();
      this.#loadTheRest();
    } catch {
      await sleep(5000); // polling reports whatever is wrong
    }
    this.#awaitingEnd = false;
  }

  async #loadTurn() {
    const view = this.#wantsLastTurn || (await this.source.turn(this.turn, this.version));
    await this.#show(this.#wantsLastTurn ? this.#lastTurn : view); // the ending may have come meanwhile
  }

  /** Whether the turn to show is the one that came with the ending. */
  get #wantsLastTurn() {
    return this.#lastTurn?.turn === this.turn && this.version === null;
  }

  async #show(view) {
    const frame = view.frame ?? framesSeen(view)[0]; // an import may lack the screen after a turn
    this.#latestView = view;
    await this.screen.show(frame && this.source.frameUrl(frame));
    this.view = this.#latestView === view ? view : this.view;
    this.#changed();
  }

  async #loadStalls() {
    this.stalls = await this.source.stalls();
    this.#changed();
  }

  async #loadMemory() {
    const started = performance.now();
    this.memory = await this.source.memory();
    this.#changed();
    const until = performance.now() + MEMORY_REST * (performance.now() - started);
    while (this.run.status === "playing" && performance.now() < until) await sleep(100);
  }
}
