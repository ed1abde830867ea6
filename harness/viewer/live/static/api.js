// Talks to the viewer's server, and says so when it cannot.

const GONE = "The viewer has closed, so this page no longer updates. `vharness view` opens it again.";
const trouble = document.getElementById("trouble");
const troubles = new Map();

export function report(source, message) {
  if (message) troubles.set(source, message);
  else troubles.delete(source);
  trouble.textContent = [...new Set(troubles.values())].join("\n");
  trouble.hidden = !troubles.size;
}

export function forgetTroubles() {
  troubles.clear();
  report();
}

export const url = (name, parameters = {}) => `api/${name}?${new URLSearchParams(parameters)}`;
export const frameUrl = (run, frame) => url("frame", { run, frame });

export async function get(name, parameters, signal) {
  const response = await fetch(url(name, parameters), { signal }).catch(() => {
    throw new Error(GONE);
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function attempt(work, signal) {
  try {
    const result = await work();
    report(work, null);
    return result;
  } catch (error) {
    if (!signal.aborted) report(work, error.message);
  }
}

/** Repeats `work`, which returns the milliseconds to wait, until the page is left. A hidden tab rests. */
export async function poll(work, signal) {
  while (!signal.aborted) {
    await sleep((await attempt(work, signal)) ?? 1000);
    for (let rest = 0; document.hidden && rest < 20; rest++) await sleep(250);
  }
}

/** Returns a trigger for `work`. Triggers that come while it runs make it run once more. */
export function oneAtATime(work, signal) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted && !signal.aborted) {
      wanted = false;
      await attempt(work, signal);
    }
    running = false;
  };
}
