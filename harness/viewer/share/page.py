"""One HTML file that holds a run's turns, screens and notes, and fetches nothing."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment

from harness.analysis.notes.diff import word_diff
from harness.analysis.notes.history import versions
from harness.analysis.stalls.detector import find_stalls
from harness.errors import HarnessError
from harness.runlog.run import Run
from harness.viewer.share.labels import Labels
from harness.viewer.share.turns import read_turns


def write_page(run: Run, wanted: range, path: Path) -> None:
    numbers: dict[str, int] = {}  # each frame is stored once
    turns = [
        {key: value for key, value in vars(turn).items() if value}
        | {key: numbers.setdefault(getattr(turn, key), len(numbers)) for key in ("seen", "after")}
        for turn in read_turns(run, wanted)
    ]
    stalls = [
        {"first": stall.first_turn, "last": stall.last_turn, "title": stall.title}
        for stall in find_stalls(run)
        if stall.first_turn <= wanted[-1] and stall.last_turn >= wanted[0]
    ]
    environment = Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script = _asset("page.js")
    page = environment.from_string(_asset("page.html")).generate(
        labels=Labels.of(run.manifest),
        run=run,
        wanted=wanted,
        data={"turns": turns, "notes": _notes(run, wanted), "stalls": stalls},
        pictures=_pictures(run, numbers),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.writelines(page)


def _asset(name: str) -> str:
    return files("harness.viewer.share").joinpath(name).read_text(encoding="utf-8")


def _notes(run: Run, wanted: range) -> list[dict[str, Any]]:
    """The version in force as the range opens, and each rewrite within it, marked against the one before."""
    history = versions(run)
    earlier = [version for version in history if version.turn < wanted[0]]
    shown, before = [], ""
    for version in earlier[-1:] + [version for version in history if version.turn in wanted]:
        is_change = version.turn in wanted and before
        spans = word_diff(before, version.text) if is_change else [("same", version.text)]
        shown.append({"version": version.number, "turn": version.turn, "spans": spans})
        before = version.text
    return shown


def _pictures(run: Run, frames: Iterable[str]) -> Iterator[str]:
    store = run.frames()
    for path in map(store.path, frames):
        try:
            yield base64.b64encode(path.read_bytes()).decode()
        except OSError:
            raise HarnessError(f"The frame {path} is missing. Restore it, or choose other --turns.") from None
