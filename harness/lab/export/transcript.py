"""Writes a run as Markdown pages that a code host can show."""

import re
import textwrap
from collections.abc import Iterator

from harness.lab.notes.history import Version, file_name
from harness.runlog.conversation import frames_named
from harness.runlog.files import FRAMES
from harness.runlog.records import Event, Json
from harness.runlog.run import Run
from harness.runlog.summary import summarize
from harness.runlog.turns import turns
from harness.text import counted, dollars, one_line, printable

NOTES = "notes"  # the folder of the notebook's versions, which the pages link to
# Code hosts stop rendering Markdown at about 500 kB, and browsers slow down under many pictures.
PAGE_BYTES, PAGE_TURNS = 400_000, 200
WRAP_AT = 110


def write_transcript(run: Run, name: str) -> None:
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
        "Arm": run.arm and _code(run.arm),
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
