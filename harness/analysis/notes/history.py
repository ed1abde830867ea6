"""Every version of a run's notebook, and how a user names one."""

import re
from pathlib import Path
from typing import NamedTuple

from harness.errors import BadInput
from harness.runlog.events import Event
from harness.runlog.files import MANIFEST
from harness.runlog.run import LOGS, Run, open_run
from harness.text import counted


class Version(NamedTuple):
    number: int
    turn: int  # 0 for notes that the run was given, by a user or by its parent
    time: str
    text: str
    tokens: int

    @classmethod
    def of(cls, event: Event) -> "Version":
        return cls(event["version"], event["turn"], event["time"], event["text"], event["tokens"])

    def record(self) -> dict[str, int | str]:
        """For JSON, without the text."""
        size = {"chars": len(self.text), "tokens": self.tokens}
        return {"version": self.number, "turn": self.turn, "time": self.time, **size}


def versions(run: Run) -> list[Version]:
    """Oldest first. The empty notebook that a run begins with is not among them."""
    return [Version.of(event) for event in run.events("notes")]


def turns_played(run: Run) -> int:
    return max((event["turn"] for event in run.events("turn")), default=0)


def is_refused_rewrite(event: Event) -> bool:
    return event["type"] == "result" and event["name"] == "update_notes" and not event["ok"]


def find_version(name: str) -> tuple[Run, Version]:
    """RUN, RUN@v12 or RUN@t340. Before the first rewrite, that is an empty version 0."""
    run_name, selector = _split(name)
    run = open_run(run_name)
    known = _from_version_zero(run)
    if selector is None:
        return run, known[-1]
    parts = re.fullmatch(r"([vt])([0-9]{1,12})", selector.lower())
    if not parts:
        raise BadInput(f"@{selector} names no version. Write @v12 for version 12, or @t340 for turn 340.")
    wanted = int(parts[2])
    if parts[1] == "t":
        if wanted > known[-1].turn and wanted > (played := turns_played(run)):
            raise BadInput(f"{run_name} has only {counted(played, 'turn')}. Choose one up to @t{played}.")
        return run, [version for version in known if version.turn <= wanted][-1]
    for version in known:
        if version.number == wanted:
            return run, version
    raise BadInput(f"{run_name} has no version {wanted}. Its latest is @v{known[-1].number}.")


def version_before(run: Run, version: Version) -> Version:
    earlier = [other for other in versions(run) if other.number < version.number]
    return earlier[-1] if earlier else _blank(run)


def _from_version_zero(run: Run) -> list[Version]:
    known = versions(run)
    return known if known and known[0].number == 0 else [_blank(run), *known]


def _blank(run: Run) -> Version:
    return Version(0, 0, run.manifest["created"], "", 0)


def _split(name: str) -> tuple[str, str | None]:
    """A folder may have an @ in its own name."""
    run_name, at, selector = name.rpartition("@")
    if at and not _is_run(name) and (_is_run(run_name) or re.fullmatch("[vt][0-9]+", selector)):
        return run_name or ".", selector
    return name, None


def _is_run(name: str) -> bool:
    given = Path(name).expanduser()
    return any((folder / MANIFEST).is_file() for folder in (given, LOGS / given))
