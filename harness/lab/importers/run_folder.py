"""Describes a run that another harness played, and writes it as a run folder.

The manifest lists what the source does not say, so that readers show it as unknown.
"""

import uuid
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import Literal, NamedTuple, cast

from PIL import Image

from harness.errors import BadInput
from harness.loop import count_tokens
from harness.runlog.files import FORMAT, FRAMES
from harness.runlog.frames import FrameStore, encode_png, frame_hash
from harness.runlog.records import Event, Json, Manifest, Receipt, Versions
from harness.runlog.summary import TOKEN_COUNTS, Totals
from harness.runlog.writer import LogWriter

SourceLayout = Literal["published", "files", "git"]
# Every event has a time, so one that is not known needs a stand-in.
NO_TIME = "1970-01-01T00:00:00.000+00:00"
SCREEN_SIZES = ((160, 144), (240, 160))
UNKNOWN = "unknown"
# These are keys of a run's summary, grouped by what a source must hold for them to be known.
NEVER_KNOWN = (
    *("endpoint", "fingerprint", "rehearsal", "rom", "game", "seed", "max_turns", "max_cost"),
    *("forced_handoffs", "carried_handoffs", "refused_calls", "unanswered_calls", "playing_seconds"),
)
FROM_A_LOG = ("presses", "handoffs", "calls", "unpriced_calls")
FROM_USAGE = (*TOKEN_COUNTS, "cache_hit_rate")
FROM_PRICES = ("known_cost_usd", "dearest_call_usd")
DATES = ("created", "updated")


class Rewrite(NamedTuple):
    """One version of the notes, and when it was written."""

    time: str
    text: str
    origin: str | None = None  # the file or commit that held it


@dataclass(eq=False)
class ImportedReply:
    """One reply of the model and what it did. None stands for what the source does not say."""

    time: str
    purpose: Literal["turn", "handoff"] = "turn"
    used: bool = True  # False if it was paid for, but made no turn and no handoff
    text: str = ""
    reasoning: str = ""
    receipt: Receipt | None = None
    buttons: list[str] | None = None
    rewrites: list[Rewrite] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    ended: str | None = None  # when its buttons had been pressed

    @property
    def acted(self) -> bool:
        """Whether the reply pressed buttons or rewrote the notes."""
        return self.buttons is not None or bool(self.rewrites)


@dataclass
class Playthrough:
    """What a source says of one run, whatever its layout."""

    layout: SourceLayout
    model: str | None
    calls: list[ImportedReply]
    pictures: dict[int, Path] = field(default_factory=dict)  # what the model saw at each turn
    knows_turns: bool = True

    @classmethod
    def of_notes(cls, layout: SourceLayout, rewrites: list[Rewrite]) -> "Playthrough":
        """Return a playthrough of which only the notes are known. Each version stands for one turn."""
        by_turn = {turn: [rewrite] for turn, rewrite in enumerate(rewrites, 1)}
        return replace(cls.of_turns(layout, by_turn), knows_turns=False)

    @classmethod
    def of_turns(cls, layout: SourceLayout, by_turn: dict[int, list[Rewrite]]) -> "Playthrough":
        """Return a playthrough of which only the notes and their turns are known."""
        calls: list[ImportedReply] = []
        for turn, rewrites in by_turn.items():
            texts = [rewrite._replace(text=rewrite.text.removesuffix("\n")) for rewrite in rewrites]
            calls += [ImportedReply(texts[0].time)] * (turn - len(calls) - 1)
            calls.append(ImportedReply(texts[-1].time, rewrites=texts))
        return cls(layout, None, calls)

    @property
    def has_log(self) -> bool:
        """Whether the source records turns and replies, and not only notes."""
        return self.layout == "published"


def write_run(playthrough: Playthrough, source: str, folder: Path, picture_done: Callable[[], None]) -> None:
    """Write the playthrough as a run in a new folder, and call `picture_done` after each picture."""
    frames: dict[int, str] = {}
    pngs: dict[str, bytes] = {}
    for turn, path in playthrough.pictures.items():
        screen = _at_native_size(path)
        frames[turn] = frame = frame_hash(screen)
        pngs[frame] = pngs.get(frame) or encode_png(screen)
        picture_done()
    with closing(LogWriter(folder)) as log:
        log.create(_manifest(playthrough, source), {}, list(_events(playthrough, frames)))
    # The writer would force each picture to disk, which is slow, and the source still has them all.
    (folder / FRAMES).mkdir()
    for frame, png in pngs.items():
        FrameStore(folder / FRAMES).path(frame).write_bytes(png)


def _at_native_size(path: Path) -> Image.Image:
    """Return an enlarged screenshot at the console's own size. Raise BadInput if it is not one."""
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
    yield _event("start", 0, first.time, state={}, idle_frames=0, inheriting=False)
    totals, metered = Totals(), playthrough.has_log
    for call in playthrough.calls:
        turn = totals.turns + (call.purpose == "turn")
        metered &= call.receipt is not None
        events = list(_exchange(call, turn, frames.get(turn))) if playthrough.has_log else []
        for version, (time, text, origin) in enumerate(call.rewrites, totals.notes_versions + 1):
            about: Json = {"version": version, "tokens": count_tokens(text), "text": text}
            about |= {"imported_from": origin} if origin else {}
            events.append(_event("notes", turn, time, **about))
        for event in events:
            totals.add(event)
        yield from events
        if call.used and call.purpose == "handoff":
            yield _event("handoff", turn, call.time, text=call.text, forced=False)
        elif call.used:
            buttons, time = call.buttons or [], call.ended or call.time
            totals.turns, totals.presses = turn, totals.presses + len(buttons)
            so_far = _running(totals, metered) if playthrough.has_log else {"cost_usd": None}
            yield _event("turn", turn, time, buttons=buttons, frame=frames.get(turn + 1), totals=so_far)
    ending = "The source ends here."
    yield _event("stop", totals.turns, last.ended or last.time, reason="imported", message=ending)


def _event(kind: str, turn: int, time: str, **fields: object) -> Event:
    return cast(Event, {"type": kind, "turn": turn, "time": time, **fields})


def _exchange(call: ImportedReply, turn: int, frame: str | None) -> Iterator[Event]:
    """Yield a call's prompt, reply and warnings. Of the prompt, only the picture is known."""
    shown = [{"type": "image", "frame": frame, "scale": 1}] if frame and call.purpose == "turn" else []
    message = {"role": "user", "content": shown}
    yield _event("prompt", turn, call.time, purpose=call.purpose, after=0, message=message)
    said: Json = {"text": call.text, "calls": [], "reasoning": call.reasoning, "native": {}, "rejected": None}
    receipt = call.receipt or {"cost_usd": None}
    yield _event("reply", turn, call.time, purpose=call.purpose, **said, receipt=receipt)
    for warning in call.warnings:
        yield _event("warning", turn, call.time, message=warning)


def _running(totals: Totals, metered: bool) -> Json:
    """Return a turn's running totals. Once a call has no usage, only the presses are known."""
    known = dict(totals.for_turn_event())
    return known if metered else dict.fromkeys(known) | {"presses": totals.presses}


def _unknown(playthrough: Playthrough) -> list[str]:
    """Return the keys of the run's summary that the source does not tell."""
    receipts = [call.receipt for call in playthrough.calls]
    priced = [bool(receipt and receipt["cost_usd"] is not None) for receipt in receipts]
    known = {
        NEVER_KNOWN: False,
        ("model",): playthrough.model is not None,
        ("turns",): playthrough.knows_turns,
        FROM_A_LOG: playthrough.has_log,
        FROM_USAGE: all(receipts),
        ("cost_usd",): all(priced),
        FROM_PRICES: any(priced),
        DATES: playthrough.layout == "git",
    }
    return [key for keys, is_known in known.items() if not is_known for key in keys]


def _manifest(playthrough: Playthrough, source: str) -> Manifest:
    model = playthrough.model or UNKNOWN
    versions = dict.fromkeys(Versions.__annotations__) | {"vharness": metadata.version("vharness")}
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
        "versions": cast(Versions, versions),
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
