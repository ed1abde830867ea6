"""Writes a run as a folder to publish: a log with no local paths, a transcript, notes and tables."""

import json
import re
import shutil
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.errors import HarnessError
from harness.lab.export.tables import write_tables
from harness.lab.memory.store import STORED_FILES
from harness.lab.notes.history import Version, file_name, require_empty, versions, write_versions
from harness.runlog.conversation import frames_named, reply_digest
from harness.runlog.files import EVENTS, FRAMES, MANIFEST, OWN_CARTRIDGE, START_SAVE, START_STATE
from harness.runlog.records import Event, Json, Manifest
from harness.runlog.run import Run
from harness.runlog.summary import Summary, summarize
from harness.runlog.turns import turns
from harness.runlog.writer import now
from harness.text import counted, dollars, one_line, printable

# Matches the folders of a path within other text. Their names may hold a few spaces; a URL is left alone.
FOLDERS = re.compile(
    r"""(?:(?<![\w/\\.~\]])(?:file://|~\w*|\.\.?|[A-Za-z]:(?!//))?|(?<=\w/))
    (?:/(?!/)|\\{1,4})(?:[^\s/\\"]+(?:(?<![.,:;])\ (?![~.]|\w+:)[^\s/\\"]+){0,4}[/\\]+)+""",
    re.X,
)
ABSOLUTE = re.compile(r"(script:)?(?:[A-Za-z]:[/\\]|/|\\\\)")
NOTES, TABLES = "notes", "tables"
# Code hosts stop rendering Markdown at about 500 kB, and browsers slow down under many pictures.
PAGE_BYTES, PAGE_TURNS = 400_000, 200
WRAP_AT = 110
# The stop that an export shows for a run that was still playing.
EXPORTED = {"reason": "exported", "message": "Copied while the run was being played."}


def export_folder(run: Run, folder: Path) -> None:
    """Write the copy into `folder`, which must be new or empty, and is left so if this fails."""
    require_empty(folder)
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        _copy_run(run, folder)
        # The rest is made from the copy, which neither grows meanwhile nor holds a local path.
        copy = Run(folder)
        write_versions(versions(copy), folder / NOTES)
        _write_transcript(copy, run.name)
        write_tables(copy, folder / TABLES, run.name)
    except BaseException:
        for path in list(folder.iterdir()) if existed else [folder]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        raise


def _copy_run(run: Run, folder: Path) -> None:
    playing, scrubber, summary = run.is_playing(), Scrubber(run), Summary(run)
    manifest = scrubber.manifest(run.manifest)
    frames: set[str] = set()
    with (folder / EVENTS).open("wb") as log:
        for _, event in summary.read_on():
            log.write(_json_line(scrubber.event(event), separators=(",", ":")))
            frames.update(frames_named(event))
        if playing and not summary.stop:  # without a stop, the copy would look like a killed run
            log.write(_json_line({"type": "stop", "turn": summary.totals.turns, "time": now(), **EXPORTED}))

    if frames:
        (folder / FRAMES).mkdir()
    for path in map(run.frames().path, frames):
        if not path.is_file():
            raise HarnessError(f"The frame {path} is missing, so a copy would not verify. Restore it first.")
        shutil.copyfile(path, folder / FRAMES / path.name)
    started_from = [name for name in (OWN_CARTRIDGE, START_STATE, START_SAVE) if name in manifest["files"]]
    for name in started_from + [name for name in STORED_FILES if (run.folder / name).is_file()]:
        shutil.copyfile(run.folder / name, folder / name)
    (folder / ".gitattributes").write_bytes(b"# Hashes depend on these exact bytes.\n* -text\n")
    (folder / MANIFEST).write_bytes(_json_line(manifest, indent=2))


def _json_line(value: Json, **layout: Any) -> bytes:
    return f"{json.dumps(value, ensure_ascii=False, **layout)}\n".encode(errors="backslashreplace")


class Scrubber:
    """A filter that cuts each local path down to its last name."""

    def __init__(self, run: Run) -> None:
        self._known: dict[str, str] = {}
        for path in (run.folder.resolve(), run.folder.absolute()):
            self.setting(str(path))

    def setting(self, value: Any) -> Any:
        """Scrub a config value, in which a path stands alone, and remember each path for `text` to find."""
        if isinstance(value, dict):
            return {key: self.setting(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.setting(inner) for inner in value]
        if isinstance(value, str) and (start := ABSOLUTE.match(value)):
            prefix = start[1] or ""
            name = self._known[value.removeprefix(prefix)] = re.split(r"[/\\]", value.rstrip("/\\"))[-1]
            self._known.pop("/", None)
            return prefix + name
        return self.text(value)

    def text(self, value: Any) -> Any:
        """Scrub the paths within a message. A value that is not text is returned as it is."""
        if not isinstance(value, str):
            return value
        for path in sorted(self._known, key=len, reverse=True):
            value = value.replace(path, self._known[path])
        return FOLDERS.sub("", value)

    def manifest(self, manifest: Manifest) -> Json:
        """Return the manifest without local paths."""
        source = re.sub(r".*[/\\]", "", manifest["protocol"]["source"])
        self.setting(manifest["config_file"])
        return {
            **manifest,
            "config": self.setting(manifest["config"]),
            "config_file": None,
            "player": self.setting(manifest["player"]),
            "rom": self.setting(manifest["rom"]),
            "game": self.setting(manifest["game"]),
            "protocol": manifest["protocol"] | {"source": source},
        }

    def event(self, event: Event) -> Json:
        """Scrub an event, except for what the model wrote or was shown, on which request hashes depend."""
        match event["type"]:
            case "resume":
                return {**event, "config": self.setting(event["config"])}
            case "stop" | "warning" | "wait":
                return {key: self.text(value) for key, value in event.items()}
            case "reply":  # a local server may report its model, or a fault, by path
                cleaned = {**event, "receipt": self.setting(event["receipt"])}
                if cleaned != event and event.get("digest") == reply_digest(event):
                    cleaned["digest"] = reply_digest(cleaned)
                return cleaned
        return dict(event)


def _write_transcript(run: Run, name: str) -> None:
    """Write the run into its own folder as Markdown pages, in which a model's text stays text."""
    summary = summarize(run)
    page, on_page, blocks = 1, 0, list(_heading(run, name, summary))

    def write() -> None:
        (run.folder / _page_name(page)).write_bytes("\n\n".join(blocks).encode() + b"\n")

    for turn in turns(run):
        told = "\n\n".join(block for event in turn.events for block in _blocks_for(event, run))
        if not told:
            continue
        if on_page >= PAGE_TURNS or (on_page and len("".join([*blocks, told]).encode()) > PAGE_BYTES):
            blocks.append(f"[Next page, from turn {turn.number:,}]({_page_name(page + 1)})")
            write()
            page, on_page, blocks = page + 1, 0, [f"# {_code(name)}", f"[Previous page]({_page_name(page)})"]
        blocks += [f"## Turn {turn.number:,}" if turn.number else "## Before the first turn", told]
        on_page += bool(turn.number)
    if summary["last_frame"]:
        blocks += ["## The last screen", _picture(summary["last_frame"], run)]
    write()


def _page_name(page: int) -> str:
    return "transcript.md" if page == 1 else f"transcript-{page}.md"


def _heading(run: Run, name: str, summary: Json) -> Iterator[str]:
    rom, parent = run.manifest["rom"], summary["parent"]
    marks = "".join(f" ({mark})" for mark in run.player.marks)
    game = f"{_code(rom['name'])}, SHA-256 {_code(rom['sha256'])}, seed {summary['seed']}"
    protocol = run.manifest["protocol"]
    length = "an unknown number of turns" if summary["turns"] is None else counted(summary["turns"], "turn")
    reached = ", ".join(f"{_code(name)} (turn {turn:,})" for name, turn in summary["milestones"].items())
    facts = {
        "Player": _code(run.player.name) + marks,
        "Protocol": protocol["fingerprint"]
        and f"{_code(protocol['label'])}, fingerprint {_code(protocol['fingerprint'][:12])}",
        "Game": rom["sha256"] and game,
        "Forked from": parent and f"{_code(parent['run'])}, after turn {parent['turn']:,}",
        "Played": f"{length}, stopped by {_code(summary['stop_reason'])}",
        "Cost": dollars(summary["cost_usd"]),
        "Notes": counted(summary["notes_versions"], "version"),
        "Milestones": (reached or "none") if summary["scored"] else "unscored",
    }
    yield f"# {_code(name)}"
    yield "\n".join(f"- **{label}:** {fact}" for label, fact in facts.items() if fact)
    if not run.player.imported:
        files = "" if rom["stored"] else " --rom FILE" + " --patch FILE" * ("patch" in rom)
        check = f"vharness verify .{files}"
        yield f"Each turn shows the screen that the player saw, then its reply. `{check}` replays it all."
        yield from _folded("System prompt", run.manifest["system"])


def _blocks_for(event: Event, run: Run) -> Iterator[str]:
    """Yield the Markdown blocks that show one event."""
    match event["type"]:
        case "prompt" if event["purpose"] == "turn":
            yield from (_picture(frame, run) for frame in frames_named(event))
        case "reply":
            if event["reasoning"].strip():
                yield from _folded("Reasoning", event["reasoning"])
            if event["purpose"] == "turn" and event["text"].strip():
                yield _fenced(event["text"])
            if event["rejected"]:
                yield f"The provider turned the request down: {_code(event['rejected'])}"
        case "result" if not event["ok"]:
            yield f"**Refused** {_code(event['name'])}: {_code(event['text'])}"
        case "notes":
            given = " (given to the run)" if not event["turn"] else ""
            link = f"[version {event['version']}]({NOTES}/{file_name(Version.of(event))})"
            yield f"**Notes**, {link}{given}, {counted(event['tokens'], 'token')}"
            yield from _folded("The notebook", event["text"])
        case "turn":
            if "turns" not in run.unknown:
                yield f"**Pressed** {_code(' '.join(event['buttons'])) if event['buttons'] else 'nothing'}"
            for name in event.get("referee", {}).get("milestones", ()):
                yield f"**Milestone** {_code(name)}, which the player is not told"
        case "handoff" if not event["text"]:
            yield "**Cleared**, with no handoff."
        case "handoff":
            marks = " (forced)" * event["forced"] + " (carried over)" * event.get("carried_over", False)
            yield from (f"### Handoff{marks}", _fenced(event["text"]))
        case "stop":
            yield f"**Stopped:** {_code(event['message'])}"
        case "resume":
            yield "**Resumed.**"


def _picture(frame: str, run: Run) -> str:
    return f"![The screen]({FRAMES}/{run.frames().path(frame).name})"


def _ticks(text: str, least: int) -> str:
    """Return a longer row of backticks than any in the text, so that the text cannot close it."""
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall("`+", text))])


def _code(text: str) -> str:
    """Return the text as inline code, on one line."""
    line = one_line(text, 1000)
    ticks, gap = _ticks(line, 1), " " * ("`" in line or not line)
    return f"{ticks}{gap}{line}{gap}{ticks}"


def _fenced(text: str) -> str:
    """Return the text as a code block. Long lines are wrapped, since a code block would only scroll."""
    lines = printable(text.replace("\r\n", "\n")).split("\n")
    body = "\n".join(textwrap.fill(line, WRAP_AT) if len(line) > WRAP_AT else line for line in lines)
    fence = _ticks(body, 3)
    return f"{fence}text\n{body}\n{fence}"


def _folded(title: str, text: str) -> tuple[str, ...]:
    """Return the blocks of a section that starts folded."""
    return f"<details><summary>{title}</summary>", _fenced(text), "</details>"
