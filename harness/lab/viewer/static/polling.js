// Work that is repeated, and the banner that says when it fails.

const RETRY_MILLISECONDS = 1000;
const banner = document.getElementById("trouble");
const troubles = new Map();

function report(source, message) {
  if (message) troubles.set(source, message);
  else troubles.delete(source);
  const text = [...new Set(troubles.values())].join("\n");
  if (banner.textContent !== text) banner.textContent = text; // or its command could not be selected
  banner.hidden = !text;
}

export function forgetTroubles() {
  troubles.clear();
  report();
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function untilDone(work, signal) {
  while (!signal.aborted) {
    try {
      const result = await work();
      report(work, null);
      return result;
    } catch (error) {
      if (!signal.aborted) report(work, error.message);
      await sleep(RETRY_MILLISECONDS);
    }
  }
}

/** Repeats `work`, which returns the milliseconds to wait, or null when it is done. A hidden tab rests. */
export async function poll(work, signal) {
  for (let pause; (pause = await untilDone(work, signal)) != null;) {
    await sleep(pause);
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
      await untilDone(work, signal);
    }
    running = false;
  };
}
