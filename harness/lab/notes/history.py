"""Every version of a run's notebook and every handoff, and how a user names one."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from harness.errors import BadInput
from harness.lab.notes.diff import as_file, line_counts
from harness.runlog.files import MANIFEST
from harness.runlog.records import Event, Json, NotesEvent
from harness.runlog.run import LOGS, Run, open_run
from harness.text import counted

Channel = Literal["notes", "handoff"]


class Version(NamedTuple):
    number: int
    turn: int  # 0 for what the run was given, by a user or by its parent
    time: str
    text: str
    tokens: int

    @classmethod
    def of(cls, event: NotesEvent) -> "Version":
        return cls(event["version"], event["turn"], event["time"], event["text"], event["tokens"])

    @property
    def channel(self) -> Channel:
        return "notes"

    @property
    def name(self) -> str:
        """As it follows the @: v12 or h3."""
        return f"v{self.number}"

    def record(self) -> dict[str, int | str]:
        """For JSON, without the text."""
        size = {"chars": len(self.text), "tokens": self.tokens}
        which: dict[str, int | str] = {"channel": self.channel, "name": self.name, "version": self.number}
        return {**which, "turn": self.turn, "time": self.time, **size}


class Handoff(Version):
    """Numbered from 1, or 0 if the run began with it. Empty where a conversation was cleared without one."""

    @classmethod
    def numbered(cls, number: int, event: Event, text: str) -> "Handoff":
        from harness.loop import count_tokens

        return cls(number, event["turn"], event["time"], text, count_tokens(text))

    @property
    def channel(self) -> Channel:
        return "handoff"

    @property
    def name(self) -> str:
        return f"h{self.number}"


def writings_in(events: Iterable[Event]) -> Iterator[Version]:
    """Notes versions and handoffs, in the order written. Each replaces the last of its channel."""
    count = 0
    for event in events:
        if event["type"] == "notes":
            yield Version.of(event)
        elif event["type"] == "handoff":
            count += 1
            yield Handoff.numbered(count, event, event["text"])
        elif event["type"] == "start" and (inherited := event["state"].get("handoff")):
            yield Handoff.numbered(0, event, inherited)


def writings(run: Run) -> list[Version]:
    return list(writings_in(run.events("start", "notes", "handoff")))


def versions(run: Run) -> list[Version]:
    """Oldest first. The empty notebook that a run begins with is not among them."""
    return list(writings_in(run.events("notes")))


def handoffs(run: Run) -> list[Version]:
    return list(writings_in(run.events("start", "handoff")))


def turns_played(run: Run) -> int:
    return max((event["turn"] for event in run.events("turn")), default=0)


def unknown_of(run: Run) -> list[str]:
    """The keys of its summary that an imported run's source does not tell."""
    return run.manifest["imported"]["unknown"] if "imported" in run.manifest else []


def is_refused_rewrite(event: Event) -> bool:
    return event["type"] == "result" and event["name"] == "update_notes" and not event["ok"]


def find_version(name: str) -> tuple[Run, Version]:
    """RUN, RUN@v12, RUN@t340 or RUN@h3. Before the first of its channel, there is an empty number 0."""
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
        if "turns" in unknown_of(run):
            raise BadInput(f"The turns of {run_name} are not known. Name a version, such as @v1.")
        if wanted > known[-1].turn and wanted > (played := turns_played(run)):
            raise BadInput(f"{run_name} has only {counted(played, 'turn')}. Choose one up to @t{played}.")
        return run, [version for version in known if version.turn <= wanted][-1]
    for version in known:
        if version.number == wanted:
            return run, version
    what = "handoff" if parts[1] == "h" else "version"
    raise BadInput(f"{run_name} has no {what} {wanted}. Its latest is @{known[-1].name}.")


def version_before(run: Run, version: Version) -> Version:
    """Of the same channel."""
    earlier = [other for other in _from_zero(run, version.channel) if other.number < version.number]
    return earlier[-1] if earlier else _blank(run, version.channel)


def _from_zero(run: Run, channel: Channel) -> list[Version]:
    known = versions(run) if channel == "notes" else handoffs(run)
    return known if known and known[0].number == 0 else [_blank(run, channel), *known]


def _blank(run: Run, channel: Channel) -> Version:
    return (Version if channel == "notes" else Handoff)(0, 0, run.manifest["created"] or "", "", 0)


def _split(name: str) -> tuple[str, str | None]:
    """A folder may have an @ in its own name."""
    run_name, at, selector = name.rpartition("@")
    if at and not is_run(name) and (is_run(run_name) or re.fullmatch("[vth][0-9]+", selector)):
        return run_name or ".", selector
    return name, None


def is_run(name: str) -> bool:
    given = Path(name).expanduser()
    return any((folder / MANIFEST).is_file() for folder in (given, LOGS / given))


# The notebook as plain files, one for each version.


def file_name(version: Version) -> str:
    return f"v{version.number:04}-t{version.turn:05}.txt"


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} is in use. Name a new or empty folder, so that nothing is overwritten.")


def write_versions(versions: list[Version], folder: Path) -> list[Path]:
    require_empty(folder)
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / file_name(version) for version in versions]
    for path, version in zip(paths, versions, strict=True):
        path.write_bytes(as_file(version.text).encode(errors="replace"))
    return paths


# All that happened to a run's memory, in order: rewrites, refused rewrites and handoffs.


def notes_log(run: Run) -> list[Json]:
    """Lines are counted against the last writing of the same channel."""
    events = list(run.events("start", "notes", "result", "handoff"))
    writings = writings_in(events)
    previous = {"notes": "", "handoff": ""}
    entries = []
    for event in events:
        entry: Json = {"turn": event["turn"], "time": event["time"]}
        if event["type"] == "result":
            if is_refused_rewrite(event):
                size = {"chars": event.get("chars"), "tokens": event.get("tokens")}
                entries.append(entry | {"kind": "refused", **size, "reason": event["text"]})
            continue
        if event["type"] == "notes":
            entry |= {"kind": "version", "version": event["version"], "source": event.get("source", "player")}
        elif event["type"] == "handoff":
            entry |= {"kind": "handoff", "source": "player", "forced": event["forced"]}
            entry |= {"carried_over": event.get("carried_over", False), "cut_from": event.get("cut_from")}
        elif event["type"] == "start" and event["state"].get("handoff"):
            entry |= {"kind": "handoff", "source": "given", "forced": False}
            entry |= {"carried_over": False, "cut_from": None}
        else:
            continue
        writing = next(writings)
        if writing.channel == "handoff":
            entry |= {"handoff": writing.number, "text": writing.text}
        entry |= {"name": writing.name, "chars": len(writing.text), "tokens": writing.tokens}
        entries.append(entry | line_counts(previous[writing.channel], writing.text))
        previous[writing.channel] = writing.text
    return entries


# An imported run's log has stand-ins for turns and times that its source does not tell. These hide them.

_TURNS = ("turn", "turns", "since_turn", "back_turn", "until_turn", "retired_turn")


def without_stand_ins(run: Run, value: Any) -> Any:
    if "turns" not in unknown_of(run):
        return value
    return _blanked(value, (*_TURNS, "time") if "created" in unknown_of(run) else _TURNS)


def _blanked(value: Any, keys: tuple[str, ...]) -> Any:
    if isinstance(value, dict):
        return {key: None if key in keys else _blanked(item, keys) for key, item in value.items()}
    return [_blanked(item, keys) for item in value] if isinstance(value, list) else value
