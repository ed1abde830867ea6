"""Reads every version of a run's notebook and every handoff, and finds the one that a user names."""

import re
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, Literal, NamedTuple

from harness.errors import BadInput
from harness.lab.notes.diff import as_file, line_counts
from harness.runlog.records import Event, Json, NotesEvent
from harness.runlog.run import Run, is_run, open_run
from harness.text import counted

Channel = Literal["notes", "handoff"]

_TURN_KEYS = ("turn", "turns", "since_turn", "back_turn", "until_turn", "retired_turn", "gone_turn")


class Version(NamedTuple):
    """One version of the notebook, or one handoff. The code calls either of them a writing.

    Each channel is numbered from 1, and 0 is what the run began with. A handoff's text is empty if the
    conversation was cleared without one.
    """

    number: int
    turn: int  # 0 if a user or the run's parent gave the text
    time: str
    text: str
    tokens: int
    channel: Channel = "notes"

    @classmethod
    def of(cls, event: NotesEvent) -> "Version":
        """Return the version of the notebook that a `notes` event logged."""
        return cls(event["version"], event["turn"], event["time"], event["text"], event["tokens"])

    @property
    def name(self) -> str:
        """Return the name that a user writes after the @, such as v12 or h3."""
        return f"{'v' if self.channel == 'notes' else 'h'}{self.number}"

    def record(self) -> Json:
        """Return the version as JSON, without its text."""
        which = {"channel": self.channel, "name": self.name, "version": self.number}
        return {**which, "turn": self.turn, "time": self.time, "chars": len(self.text), "tokens": self.tokens}


def writings_in(events: Iterable[Event], run: Run) -> Iterator[Version]:
    """Yield the notebook versions and handoffs among these events of a run, in the order written."""
    return (writing for _, writing in _with_writings(run, events) if writing)


def _with_writings(run: Run, events: Iterable[Event]) -> Iterator[tuple[Event, Version | None]]:
    """Yield each event with the notebook version or handoff that it logged, if any."""
    numbers = count(1)
    for event in events:
        if event["type"] == "handoff":
            yield event, _handoff(run, next(numbers), event, event["text"])
        elif event["type"] == "start" and (inherited := event["state"].get("handoff")):
            yield event, _handoff(run, 0, event, inherited)
        else:
            yield event, Version.of(event) if event["type"] == "notes" else None


def _handoff(run: Run, number: int, event: Event, text: str) -> Version:
    from harness.tokens import tokenizer_for  # reading the notebook alone does not load the root files

    tokens = tokenizer_for(run.manifest["protocol"]["mapping"]).count(text)
    return Version(number, event["turn"], event["time"], text, tokens, "handoff")


def writings(run: Run) -> list[Version]:
    """Return a run's notebook versions and handoffs, in the order written."""
    return list(writings_in(run.events("start", "notes", "handoff"), run))


def versions(run: Run) -> list[Version]:
    """Return a run's notebook versions, oldest first, without the empty notebook that it began with."""
    return list(writings_in(run.events("notes"), run))


def find_version(name: str) -> tuple[Run, Version]:
    """Return the run and the writing that RUN, RUN@v12, RUN@t340 or RUN@h3 names.

    Number 0 of either channel is empty, unless the run was given one.
    """
    run_name, selector = _split(name)
    run = open_run(run_name)
    if selector is None:
        return run, _from_zero(run, "notes")[-1]
    parts = re.fullmatch(r"([vth])([0-9]{1,12})", selector.lower())
    if not parts:
        raise BadInput(
            f"@{selector} names no version. Write @v12 for version 12, @t340 for turn 340, "
            "or @h3 for handoff 3."
        )
    known, wanted = _from_zero(run, "handoff" if parts[1] == "h" else "notes"), int(parts[2])
    if parts[1] == "t":
        if "turns" in run.unknown:
            raise BadInput(f"The turns of {run_name} are not known. Name a version, such as @v1.")
        if wanted > known[-1].turn and wanted > (played := run.turns_played()):
            raise BadInput(f"{run_name} has only {counted(played, 'turn')}. Choose one up to @t{played}.")
        return run, [version for version in known if version.turn <= wanted][-1]
    for version in known:
        if version.number == wanted:
            return run, version
    what = "handoff" if parts[1] == "h" else "version"
    raise BadInput(f"{run_name} has no {what} {wanted}. Its latest is @{known[-1].name}.")


def version_before(run: Run, version: Version) -> Version:
    """Return the previous writing of the same channel, or an empty one if there is none."""
    earlier = [other for other in _from_zero(run, version.channel) if other.number < version.number]
    return earlier[-1] if earlier else _blank(run, version.channel)


def _from_zero(run: Run, channel: Channel) -> list[Version]:
    """Return a channel's writings, starting with an empty number 0 if the run was given none."""
    known = versions(run) if channel == "notes" else list(writings_in(run.events("start", "handoff"), run))
    return known if known and known[0].number == 0 else [_blank(run, channel), *known]


def _blank(run: Run, channel: Channel) -> Version:
    return Version(0, 0, run.manifest["created"] or "", "", 0, channel)


def _split(name: str) -> tuple[str, str | None]:
    """Split a name into its run and the part after the @. A folder may have an @ in its own name."""
    run_name, at, selector = name.rpartition("@")
    if at and not is_run(name) and (is_run(run_name) or re.fullmatch("[vth][0-9]+", selector)):
        return run_name or ".", selector
    return name, None


def file_name(version: Version) -> str:
    """Return the name of the file that a notebook version is exported to."""
    return f"v{version.number:04}-t{version.turn:05}.txt"


def write_versions(versions: list[Version], folder: Path) -> list[Path]:
    """Write each version to a plain file in a new or empty folder, all or none, and return the paths."""
    from harness.runlog.claim import whole_folder

    with whole_folder(folder) as place:
        for version in versions:
            (place / file_name(version)).write_bytes(as_file(version.text).encode(errors="replace"))
    return [folder / file_name(version) for version in versions]


def notes_log(run: Run) -> list[Json]:
    """Return every rewrite, refused rewrite and handoff, in order.

    Lines added, changed and dropped are counted against the previous writing of the same channel.
    """
    from harness.runlog.summary import notebook_tools

    previous = {"notes": "", "handoff": ""}
    tools = notebook_tools(run)
    entries = []
    for event, writing in _with_writings(run, run.events("start", "notes", "result", "handoff")):
        entry: Json = {"turn": event["turn"], "time": event["time"]}
        if event["type"] == "result" and event["name"] in tools and not event["ok"]:
            size = {"chars": event.get("chars"), "tokens": event.get("tokens")}
            entries.append(entry | {"kind": "refused", **size, "reason": event["text"]})
        if not writing:
            continue
        if writing.channel == "notes":
            entry |= {"kind": "version", "version": writing.number, "source": event.get("source", "player")}
            entry |= {"imported_from": origin} if (origin := event.get("imported_from")) else {}
        else:
            entry |= {"kind": "handoff", "source": "player" if writing.number else "given"}
            entry |= {flag: event.get(flag, False) for flag in ("forced", "carried_over")}
            entry |= {"cut_from": event.get("cut_from"), "handoff": writing.number, "text": writing.text}
        entry |= {"name": writing.name, "chars": len(writing.text), "tokens": writing.tokens}
        entries.append(entry | line_counts(previous[writing.channel], writing.text))
        previous[writing.channel] = writing.text
    return entries


def without_stand_ins(run: Run, value: Any) -> Any:
    """Return a copy of some JSON with null for each turn and time that the run does not know.

    An imported run's log holds placeholders for what its source does not tell.
    """
    if "turns" not in run.unknown:
        return value
    return _blanked(value, (*_TURN_KEYS, "time") if "created" in run.unknown else _TURN_KEYS)


def _blanked(value: Any, keys: tuple[str, ...]) -> Any:
    """Return a copy of some JSON with these keys set to null at any depth."""
    if isinstance(value, dict):
        return {key: None if key in keys else _blanked(item, keys) for key, item in value.items()}
    return [_blanked(item, keys) for item in value] if isinstance(value, list) else value
