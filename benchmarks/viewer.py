"""Measures how long Chromium takes to open a long run in a viewer that has never read it.

The clock runs from asking for the page until it shows the last turn's screen and words, and the timeline
has all its marks. The log is generated, on the manifest and first screen of a real run of Errand.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from harness.runlog.files import EVENTS
from harness.runlog.run import Run
from tests.lab.viewer.chromium import launch_chromium

VHARNESS = str(Path(sys.executable).with_name("vharness"))
WORDS = ("the", "door", "is", "north", "of", '"LAB"', "so", "I", "should", "walk", "up,", "again.\n", "é")


def generated_events(frame: str, turns: int) -> Iterator[dict[str, Any]]:
    """Yield the log of an often stalled player, who reasons for 0.3 to 3 kB and rewrites every 10 turns."""
    dice = random.Random(0)
    prose = " ".join(dice.choices(WORDS, k=4000))
    seen = [{"type": "text", "text": "The screen now:"}, {"type": "image", "frame": frame, "scale": 3}]
    receipt = {"input_tokens": 9000, "cached_tokens": 8000, "output_tokens": 400, "cost_usd": 0.01}
    said = {"native": {}, "rejected": None, "receipt": receipt, "request": frame}
    x = y = 20
    yield {"type": "start", "turn": 0, "state": {}, "idle_frames": 0, "inheriting": False}
    for turn in range(1, turns + 1):
        buttons, path, place = dice.choices(["up", "down", "left", "right"], k=4), [], f"map{turn // 2000}"
        for button in buttons:
            x = min(max(x + (button == "right") - (button == "left"), 0), 40)
            y = min(max(y + (button == "down") - (button == "up"), 0), 40)
            path.append([place, x, y])
        call = {"id": f"call_{turn}", "name": "press_buttons"}
        calls = [call | {"arguments": json.dumps({"buttons": buttons})}]
        words = {
            "text": f"Walking on, turn {turn}.",
            "calls": calls,
            "reasoning": prose[: dice.randint(300, 3000)],
        }
        asked = {"after": (turn - 1) % 30 * 3, "message": {"role": "user", "content": seen}}
        yield {"type": "prompt", "turn": turn, "purpose": "turn", **asked}
        yield {"type": "reply", "turn": turn, "purpose": "turn", **words, **said}
        yield {"type": "result", "turn": turn, **call, "text": f"Pressed: {', '.join(buttons)}.", "ok": True}
        if turn % 10 == 0:
            text = prose[turn % 500 :][:3000]
            yield {"type": "notes", "turn": turn, "version": turn // 10, "tokens": 900, "text": text}
        totals = {"presses": 4 * turn, "input_tokens": 9000 * turn, "output_tokens": 400 * turn}
        referee = {"map": place, "place": place, "x": x, "y": y, "mode": "world", "path": path}
        ending = {"buttons": buttons, "frame": frame, "totals": totals | {"cost_usd": turn / 100}}
        yield {"type": "turn", "turn": turn, **ending, "referee": referee}
        if turn % 30 == 0:
            yield {"type": "handoff", "turn": turn, "text": prose[:1200], "forced": False}


def generate_run(folder: Path, turns: int) -> None:
    subprocess.run([VHARNESS, "run", "--max-turns", "1", "--out", folder], check=True, capture_output=True)
    first = next(Run(folder).events("turn"))
    with (folder / EVENTS).open("w", encoding="utf-8", newline="\n") as log:
        for event in generated_events(str(first["frame"]), turns):
            stamped = {"type": event["type"], "turn": event["turn"], "time": first["time"]} | event
            log.write(json.dumps(stamped, ensure_ascii=False, separators=(",", ":")) + "\n")


def wait_for(page: Page, selector: str, pattern: str) -> None:
    """Wait until an element's text matches. Playwright's own waits back off, which would be counted."""
    found = "([s, p]) => [...document.querySelectorAll(s)].some((e) => new RegExp(p).test(e.textContent))"
    deadline = time.monotonic() + 60
    while not page.evaluate(found, [selector, pattern]):
        if time.monotonic() > deadline:
            raise SystemExit(f"The page never showed {selector}.")
        time.sleep(0.03)


def open_once(browser: Browser, folder: Path, turns: int, vharness: str) -> dict[str, float]:
    """Start a viewer, and return the seconds until it shows the last turn, and until it shows the stalls."""
    command = [vharness, "view", str(folder), "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as viewer:
        try:
            assert viewer.stdout
            url, page = viewer.stdout.readline().strip(), browser.new_page()
            page.request.get(url)  # the server is up, and has only just begun to read the run
            started = time.perf_counter()
            page.goto(url, wait_until="commit")
            wait_for(page, ".words", rf"turn {turns}\.")
            wait_for(page, ".screen img", "")
            shown = time.perf_counter() - started
            wait_for(page, ".legend.stalls", r"^\s*\d")
            whole = time.perf_counter() - started
            page.close()
        finally:
            viewer.terminate()
    return {"turn_shown": shown, "whole_page": whole}


def seconds_to_open(turns: int = 50_000, repeats: int = 5, other: str | None = None) -> dict[str, float]:
    """Return the median times and the log's size. Each try has a new server and an empty browser cache.

    `other` is another install's command, which is timed in turn with this one.
    """
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch, "long")
        generate_run(folder, turns)
        browser = launch_chromium(playwright)
        commands = {"": VHARNESS, **({"other_": other} if other else {})}
        tries = [
            {
                prefix + name: seconds
                for prefix, command in commands.items()
                for name, seconds in open_once(browser, folder, turns, command).items()
            }
            for _ in range(repeats)
        ]
        medians = {name: statistics.median(each[name] for each in tries) for name in tries[0]}
        return medians | {"log_megabytes": (folder / EVENTS).stat().st_size / 1e6}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=50_000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("other", nargs="?", help="another install's vharness command")
    arguments = parser.parse_args()
    for name, figure in seconds_to_open(arguments.turns, arguments.repeats, arguments.other).items():
        print(f"{name}: {figure:.2f}")
