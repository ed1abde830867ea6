// Talks to the viewer's server.

import { query, runLink } from "./address.js";

export const url = (route, parameters = {}) => `api/${route}?${query(parameters)}`;

let command = "vharness view";
get("viewer").then(
  (viewer) => (command = viewer.command),
  () => {},
);

export async function get(route, parameters, signal) {
  const response = await fetch(url(route, parameters), { signal }).catch(() => null);
  const body = await response?.json().catch(() => null);
  document.body.classList.toggle("offline", !body && !signal?.aborted);
  if (!body) throw new Error(`The viewer has closed. To bring this page and its links back, run: ${command}`);
  if (!response.ok) throw new Error(body.error);
  return body;
}

/** Where a Follower gets one run from. The exported page has its own, in exported.js. */
export class ServedRun {
  live = true;
  #pictures = {}; // those that came with the ending

  constructor({ name, id }, signal) {
    Object.assign(this, { name, id, signal });
  }

  async overview(known) {
    const run = await this.#get("run", known);
    Object.assign(this, { name: run.name, id: run.id });
    return run;
  }

  /** Answered only once the run has ended, with its overview and last turn. */
  async ending() {
    const ending = await this.#get("ending");
    this.#pictures = ending.pictures;
    return ending;
  }

  frameUrl = (frame) =>
    this.#pictures[frame]
      ? `data:image/png;base64,${this.#pictures[frame]}`
      : url("frame", { run: this.name, id: this.id, frame });
  turn = (turn, version) => this.#get("turn", { turn, version });
  sent = (turn) => this.#get("sent", { turn });
  stalls = () => this.#get("stalls");
  memory = () => this.#get("memory");
  writings = (known) => this.#get("writings", known);
  address = (view) => runLink(this, view);

  #get(route, parameters) {
    return get(route, { run: this.name, id: this.id, ...parameters }, this.signal);
  }
}
