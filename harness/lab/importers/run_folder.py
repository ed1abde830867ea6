"""Writes a playthrough as a run folder, and says in its manifest what is not known."""

import json
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Literal, NamedTuple

from PIL import Image

from harness.errors import BadInput
from harness.loop import count_tokens
from harness.runlog.files import EVENTS, FORMAT, FRAMES, MANIFEST
from harness.runlog.frames import FrameStore, encode_png, frame_hash
from harness.runlog.records import Event, Manifest, Receipt, RunningTotals
from harness.runlog.summary import TOKEN_COUNTS, Totals

# What a source says of one run, in no layout. None stands for whatever it does not say.

Layout = Literal["published", "files", "git"]
# Every event has a time, so one that is not known needs a stand-in.
NO_TIME = "1970-01-01T00:00:00.000+00:00"


class Rewrite(NamedTuple):
    time: str
    text: str


@dataclass(eq=False)
class Call:
    """One reply of the model, and what it did."""

    time: str
    purpose: Literal["turn", "handoff"] = "turn"
    used: bool = True  # or it was paid for, but made no turn and no handoff
    text: str = ""
    reasoning: str = ""
    receipt: Receipt | None = None
    buttons: list[str] | None = None
    rewrites: list[Rewrite] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    ended: str | None = None  # when its buttons had been pressed

    @property
    def acted(self) -> bool:
        return self.buttons is not None or bool(self.rewrites)


@dataclass
class Playthrough:
    layout: Layout
    model: str | None
    calls: list[Call]
    pictures: dict[int, Path] = field(default_factory=dict)  # what the model saw at each turn

    @classmethod
    def of_notes(cls, layout: Layout, rewrites: list[Rewrite]) -> "Playthrough":
        """Where only the notes are known, each version stands for a turn."""
        calls = [Call(time, rewrites=[Rewrite(time, text.removesuffix("\n"))]) for time, text in rewrites]
        return cls(layout, None, calls)

    @property
    def has_log(self) -> bool:
        return self.layout == "published"


SCREEN_SIZES = ((160, 144), (240, 160))
UNKNOWN = "unknown"
# Keys of a run's summary.
NEVER_KNOWN = (
    *("endpoint", "fingerprint", "rehearsal", "rom", "game", "seed", "max_turns", "max_cost"),
    *("forced_handoffs", "carried_handoffs", "refused_calls", "unanswered_calls", "playing_seconds"),
)
FROM_A_LOG = ("turns", "presses", "handoffs", "calls", "unpriced_calls")
FROM_USAGE = (*TOKEN_COUNTS, "cache_hit_rate")
FROM_PRICES = ("known_cost_usd", "dearest_call_usd")
DATES = ("created", "updated")


def write_run(playthrough: Playthrough, source: str, folder: Path, picture_done: Callable[[], None]) -> None:
    (folder / FRAMES).mkdir(parents=True)
    store, frames = FrameStore(folder / FRAMES), {}
    for turn, path in playthrough.pictures.items():
        screen = _at_native_size(path)
        frames[turn] = frame_hash(screen)
        if not (stored := store.path(frames[turn])).exists():
            stored.write_bytes(encode_png(screen))
        picture_done()
    with (folder / EVENTS).open("w", encoding="utf-8", newline="\n") as log:
        for event in _events(playthrough, frames):
            log.write(json.dumps(event, ensure_ascii=False, separators=(",", ":")) + "\n")
    (folder / MANIFEST).write_text(json.dumps(_manifest(playthrough, source), indent=2) + "\n")


def _at_native_size(path: Path) -> Image.Image:
    try:
        with Image.open(path, formats=["PNG"]) as picture:
            for width, height in SCREEN_SIZES:
                scale = picture.width // width
                if picture.size == (width * scale, height * scale):
                    native = picture.resize((width, height), Image.Resampling.NEAREST)
                    return native if native.mode == "P" else native.convert("RGB")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        pass
    raise BadInput(f"{path} is damaged, or is not a console's screen. Remove it to import the rest.")


def _events(playthrough: Playthrough, frames: dict[int, str]) -> Iterator[Event]:
    first, last = playthrough.calls[0], playthrough.calls[-1]
    yield {"type": "start", "turn": 0, "time": first.time, "state": {}, "idle_frames": 0, "inheriting": False}
    totals, metered = Totals(), playthrough.has_log
    for call in playthrough.calls:
        turn = totals.turns + (call.purpose == "turn")
        metered &= call.receipt is not None
        events = list(_exchange(call, turn, frames.get(turn))) if playthrough.has_log else []
        for version, (time, text) in enumerate(call.rewrites, totals.notes_versions + 1):
            size = count_tokens(text)
            events.append(
                {
                    "type": "notes",
                    "turn": turn,
                    "time": time,
                    "version": version,
                    "tokens": size,
                    "text": text,
                }
            )
        for event in events:
            totals.add(event)
        yield from events
        if call.used and call.purpose == "handoff":
            yield {"type": "handoff", "turn": turn, "time": call.time, "text": call.text, "forced": False}
        elif call.used:
            totals.turns, totals.presses = turn, totals.presses + len(call.buttons or ())
            yield {
                "type": "turn",
                "turn": turn,
                "time": call.ended or call.time,
                "buttons": call.buttons or [],
                "frame": frames.get(turn + 1),
                "totals": _running(totals, metered) if playthrough.has_log else {"cost_usd": None},
            }
    ending = "The source ends here."
    time = last.ended or last.time
    yield {"type": "stop", "turn": totals.turns, "time": time, "reason": "imported", "message": ending}


def _exchange(call: Call, turn: int, frame: str | None) -> Iterator[Event]:
    """Of the request, only the picture is known."""
    shown = [{"type": "image", "frame": frame, "scale": 1}] if frame and call.purpose == "turn" else []
    message = {"role": "user", "content": shown}
    yield {
        "type": "prompt",
        "turn": turn,
        "time": call.time,
        "purpose": call.purpose,
        "after": 0,
        "message": message,
    }
    yield {
        "type": "reply",
        "turn": turn,
        "time": call.time,
        "purpose": call.purpose,
        "text": call.text,
        "calls": [],
        "reasoning": call.reasoning,
        "native": {},
        "rejected": None,
        "receipt": call.receipt or {"cost_usd": None},
    }
    for warning in call.warnings:
        yield {"type": "warning", "turn": turn, "time": call.time, "message": warning}


def _running(totals: Totals, metered: bool) -> RunningTotals:
    if metered:
        return totals.for_turn_event()
    return {
        "presses": totals.presses,
        "input_tokens": None,
        "cached_tokens": None,
        "output_tokens": None,
        "cost_usd": None,
    }


def _unknown(playthrough: Playthrough) -> list[str]:
    receipts = [call.receipt for call in playthrough.calls]
    priced = [bool(receipt and receipt["cost_usd"] is not None) for receipt in receipts]
    known = {
        NEVER_KNOWN: False,
        ("model",): playthrough.model is not None,
        FROM_A_LOG: playthrough.has_log,
        FROM_USAGE: all(receipts),
        ("cost_usd",): all(priced),
        FROM_PRICES: any(priced),
        DATES: playthrough.layout == "git",
    }
    return [key for keys, is_known in known.items() if not is_known for key in keys]


def _manifest(playthrough: Playthrough, source: str) -> Manifest:
    model = playthrough.model or UNKNOWN
    return {
        "format": FORMAT,
        "id": uuid.uuid4().hex,
        "imported": {"source": source, "layout": playthrough.layout, "unknown": _unknown(playthrough)},
        "created": playthrough.calls[0].time,
        "official": False,
        "config": {"model": model, "seed": None, "max_turns": None, "max_cost": None},
        "config_file": None,
        "player": {"name": model, "kind": "model", "turns_before": 0},
        "endpoint": None,
        "rom": {"name": UNKNOWN, "title": "", "console": "", "sha256": "", "stored": False, "identity": ""},
        "game": None,
        "start": {"kind": UNKNOWN},
        "parent": None,
        "files": {},
        "versions": {
            "vharness": metadata.version("vharness"),
            "commit": None,
            "tag": None,
            "modified": None,
            "loop_sha256": None,
            "emulator": None,
            "litellm": None,
            "python": None,
        },
        "protocol": {
            "label": "imported",
            "fingerprint": "",
            "rehearsal": None,
            "yardstick": None,
            "source": "",
            "mapping": {"screenshots_kept": None},
        },
        "system": "",
        "tools": [],
    }
