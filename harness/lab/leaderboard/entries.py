"""Decides which entries to an event may stand, and says why each of the others may not."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from harness.backends.identity import same_model
from harness.config import BUILT_IN_ROMS
from harness.environment import variable
from harness.errors import BadInput, HarnessError, suggest
from harness.games.catalogue import identify
from harness.lab.export.entries import unpack_entry
from harness.lab.reports.arms import Arm, sort_into_arms
from harness.lab.reports.outcomes import Measure, outcome_called
from harness.lab.reports.records import RunRecord, read_record
from harness.lab.suites.events import OfficialEvent
from harness.plugins import described
from harness.runlog.conversation import digest
from harness.runlog.official import why_unofficial
from harness.runlog.run import Run
from harness.session.approval import consent, needs_to_replay, require
from harness.session.cartridges import cartridge_for
from harness.session.replay import Given
from harness.session.verify import IMPOSSIBLE_VALUE, verify_runs
from harness.text import counted, one_line

# Two honest models can play alike if they only ever press a button or two.
FEWEST_TELLING_REPLIES = 5
ShowProgress = Callable[[str, int, int], None]  # takes what is counted, the count done, and the count in all


@dataclass
class Entry:
    """A zip or a folder that somebody entered. Each of its players is an arm."""

    source: Path
    folder: Path  # where it is unpacked
    runs: list[Run] = field(default_factory=list)
    arms: list[Arm] = field(default_factory=list)
    refusal: str | None = None

    @property
    def name(self) -> str:
        """The entry's name without its folders, which a published page must not show."""
        return self.source.absolute().name

    def refuse(self, why: object) -> None:
        """Record the first reason to refuse this entry, with its paths as they are within the entry."""
        words = str(why).replace(str(self.folder), self.name).replace(str(self.source), self.name)
        self.refusal = self.refusal or one_line(words, 500)


@dataclass(frozen=True)
class Terms:
    """An event as the organiser's own cartridge and referee settle it. No entry has a say in these."""

    event: OfficialEvent
    referee: str | None  # its name
    measure: Measure
    given: Given


def terms_of(event: OfficialEvent, given: Given) -> Terms:
    """Open the event's cartridge and referee. Raise BadInput if its entries could not be ranked."""
    config, is_built_in = event.config, event.config.rom in BUILT_IN_ROMS
    if not (rom := config.rom if is_built_in else given.rom or config.rom or variable("VHARNESS_ROM")):
        raise BadInput(f"To replay these entries, name the ROM of {event.name} with --rom FILE.")
    with consent(given.trust):
        require(needs_to_replay({"game": config.game}))
    config = config.model_copy(update={"rom": os.path.expanduser(rom)})  # noqa: PTH111
    known = identify(cartridge_for(config), config.game)
    if not (event.config.rom or (known and known.verified)):
        raise BadInput(
            f"{rom} is not a cartridge that the referee of {event.name} knows. Name one with --rom."
        )
    game, outcome, milestone = known.record() if known else None, event.outcome, ""
    if game:
        if (milestone := event.milestone or config.goal or game["goal"]) not in game["ladder"]:
            raise BadInput(f"{event.name} has no milestone {milestone}. {suggest(milestone, game['ladder'])}")
    elif (outcome := "explored" if outcome == "turns" else outcome) != "explored":
        raise BadInput(f"{event.name} has no referee, so it cannot rank by {outcome}. Give it a `game`.")
    outside = config.game if game and "source" in game else None
    return Terms(
        replace(event, config=config),
        game["name"] if game else None,
        Measure(outcome_called(outcome), milestone, event.max_turns),
        replace(given, rom=config.rom, patch=config.patch, game=outside),
    )


def checked_entries(
    terms: Terms, sources: Sequence[Path], scratch: Path, on_progress: ShowProgress
) -> list[Entry]:
    """Unpack each entry under `scratch`, replay it, and give it either its arms or a refusal.

    The cheap checks come first, so that a stranger's own protocol is never played.
    """
    sources = list({path.resolve(): path for path in map(Path.expanduser, sources)}.values())
    if missing := next((source for source in sources if not source.exists()), None):
        raise BadInput(f"There is no entry at {missing}. Name a zip, or a suite's folder.")
    entries = [Entry(source, scratch / f"{number:06}") for number, source in enumerate(sources)]

    def check_each(what: str, check: Callable[[Entry, Terms], None]) -> list[Entry]:
        standing = [entry for entry in entries if not entry.refusal]
        for done, entry in enumerate(standing):
            on_progress(what, done, len(standing))
            try:
                check(entry, terms)
            except HarnessError as error:
                entry.refuse(error)
            except IMPOSSIBLE_VALUE as error:
                entry.refuse(f"It holds a value that no run can: {described(error)}")
        return [entry for entry in standing if not entry.refusal]

    owners = {run.folder: entry for entry in check_each("Entries unpacked", _unpack) for run in entry.runs}
    verdicts = verify_runs(list(owners), terms.given, on_progress=partial(on_progress, "Runs replayed"))
    for (folder, entry), verdict in zip(owners.items(), verdicts, strict=True):
        if not verdict.verified:
            entry.refuse(f"{folder} fails its replay. {verdict.problem}")
    _refuse_copies(check_each("Entries read", _sort_runs))
    return entries


def _unpack(entry: Entry, terms: Terms) -> None:
    """Open the entry's runs. Raise HarnessError if one is not official, or is not a run of the event."""
    event, entry.runs = terms.event, [Run(folder) for folder in unpack_entry(entry.source, entry.folder)]
    for run in entry.runs:
        if why := event.misfit(run):
            raise HarnessError(f"{run.folder} is not a run of this event: {why}.")
        if ((game := run.manifest["game"]) and game["name"]) != terms.referee or "scenario" in run.manifest:
            raise HarnessError(f"{run.folder} is not a run of this event: it was scored by other rules.")
        if run.turns_played() > event.max_turns:  # a resume can lower a cap again
            raise HarnessError(f"{run.folder} played on past the event's {counted(event.max_turns, 'turn')}.")
        if run.player.kind != "scripted" and (why := why_unofficial(run)):
            raise HarnessError(f"{run.folder} is not official: {why}.")


def _sort_runs(entry: Entry, terms: Terms) -> None:
    """Sort the runs by player. Raise HarnessError unless each player finished every seed, and no other."""
    entry.arms = sort_into_arms([read_record(run) for run in entry.runs], lambda run: not run.why_apart)
    event, measure = terms.event, terms.measure
    wanted = Counter(dict.fromkeys(event.seeds, event.repeats))
    for arm in entry.arms:
        if arm.apart:
            raise HarnessError(f"{arm.apart[0].folder} did not finish: {arm.apart[0].why_apart}.")
        if unknown := next((run for run in arm.runs if not measure.of(run)), None):
            raise HarnessError(
                f"The outcome of {unknown.folder}, {measure.outcome.name}, is not known exactly."
            )
        played = Counter(run.seed for run in arm.runs)
        for seeds, fault in ((wanted - played, "lacks"), (played - wanted, "has a run too many of")):
            if seeds:
                raise HarnessError(
                    f"{arm.label} {fault} seed {', '.join(map(str, seeds))}. The event takes "
                    f"{counted(event.repeats, 'run')} of each of its {counted(len(wanted), 'seed')}."
                )


def _refuse_copies(entries: list[Entry]) -> None:
    """Refuse each entry that repeats a run."""
    seen: dict[str, tuple[Entry, RunRecord]] = {}
    for entry in sorted(entries, key=_likeliest_original_first):
        own: dict[str, tuple[Entry, RunRecord]] = {}
        for record in (run for arm in entry.arms for run in arm.runs):
            for trace, may_recur in _traces(record):
                owner, original = seen.get(trace) or own.setdefault(trace, (entry, record))
                if original is not record and not (may_recur and original.player.name == record.player.name):
                    entry.refuse(f"{record.folder} is a copy of a run in {owner.name}.")
        if not entry.refusal:
            seen |= own


def _likeliest_original_first(entry: Entry) -> tuple[bool, float]:
    """Return a key that puts first the entries whose receipts name their model, and then the first to arrive.

    A file's modification time travels with it, so is the entrant's word. Only this machine sets its ctime.
    """
    runs = [run for arm in entry.arms for run in arm.runs]
    named = (same_model(run.player.name, served) for run in runs for served in run.summary["served_models"])
    return not all(named), entry.source.stat().st_ctime


def _traces(record: RunRecord) -> Iterator[tuple[str, bool]]:
    """Yield each thing that a copy would share with the run, and whether one model may honestly repeat it."""
    replies = list(record.run.events("reply"))
    said = [digest([one["text"], [call["arguments"] for call in one["calls"]]]) for one in replies]
    yield record.manifest["id"], False
    yield digest([record.seed, said, [one["time"] for one in replies]]), False
    if record.player.is_model and len(set(said)) >= FEWEST_TELLING_REPLIES:
        yield digest([record.seed, said]), True
