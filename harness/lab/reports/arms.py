"""Sorts comparable runs into arms: those that share a player, a protocol and every other setting."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from harness.lab.reports.design import ABSENT, PLAYER, PROTOCOL, STALL, Cell, Level, cell_of, number_in
from harness.lab.reports.records import Record, read_record
from harness.protocols import UNFROZEN
from harness.runlog.conversation import digest
from harness.runlog.run import Run

Item = TypeVar("Item")
# The ends of the names under which providers serve one model: gpt-x-2026-01-31, x@20260131, x-latest.
DATED_ALIAS = re.compile(r"([-@_:](20\d\d-?(0[1-9]|1[0-2])-?[0-3]\d|latest|preview))+$")
# As in x-0613 and x-001. Checkpoints are numbered alike, so these count only after the name asked for.
SHORT_ALIAS = re.compile(r"([-@_:]((0[1-9]|1[0-2])-?[0-3]\d|0\d\d|latest|preview))+$")


@dataclass
class Arm:
    cell: Cell
    runs: list[Record]  # those that count
    apart: list[Record]
    label: str = ""
    name: str = ""  # the label, without what every arm shares

    @property
    def first(self) -> Record:
        return (self.runs or self.apart)[0]


def grouped(items: Iterable[Item], key: Callable[[Item], object]) -> list[list[Item]]:
    groups: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        groups[digest(key(item))].append(item)
    return list(groups.values())


def arm_labels(runs: Sequence[Run]) -> dict[Path, str]:
    """The arm of each run, by its folder, as a report would sort them. An imported run stands alone."""
    labels = {run.folder: f"{run.name} [imported]" for run in runs if run.player.imported}
    records = [read_record(run) for run in runs if not run.player.imported]
    groups = grouped(records, lambda record: record.conditions)
    for number, group in enumerate(groups, 1):
        where = f"{number}. {group[0].manifest['rom']['name']}: " if len(groups) > 1 else ""
        for arm in sort_into_arms(group, lambda _: True):
            labels |= {Path(record.folder): where + arm.label for record in arm.runs}
    return labels


def marks(record: Record) -> list[str]:
    """What keeps a player from being a vision-only model, in brief."""
    player = record.player
    reads_memory = player.yardstick or player.name == "solver"
    found = {
        player.kind: not player.is_model,
        "reads memory": reads_memory,
        "forked from a memory reader": player.inherited_memory and not reads_memory,
        "imported": player.imported,
    }
    return [mark for mark, applies in found.items() if applies]


def protocol_name(record: Record) -> str:
    protocol = record.manifest["protocol"]
    if protocol["label"] != UNFROZEN:
        return protocol["label"]
    name = record.suite.get("protocol", {}).get("name") or _protocol_file(record)
    return f"{name + ', ' if name else ''}unfrozen {protocol['fingerprint'][:8]}"


def sort_into_arms(records: Sequence[Record], counts: Callable[[Record], bool]) -> list[Arm]:
    arms = []
    for player, same_player in _players(records):
        for alike in grouped(
            same_player,
            lambda run: [
                _rules(run),
                run.opening,
                run.params,
                [level.identity for level in _cell(run).values()],
            ],
        ):
            for stall_cap, runs in _by_stall_cap(alike):
                runs.sort(key=lambda run: (run.summary["seed"], run.repeat, run.folder))
                cell = {PLAYER: player, STALL: stall_cap} | _cell(runs[0])
                arms.append(Arm(cell, [*filter(counts, runs)], [run for run in runs if not counts(run)]))
    for twins in grouped(arms, lambda arm: [level.identity for level in arm.cell.values()]):
        for arm in twins:
            if (
                len({_rules(twin.first) for twin in twins}) > 1
            ):  # one sweep, played by two versions of the loop
                arm.cell[PROTOCOL] = Level(_rules(arm.first), protocol_name(arm.first))
            if len({twin.first.opening for twin in twins}) > 1:
                arm.cell["opening"] = Level(arm.first.opening, arm.first.opening)
    _name(arms)
    return sorted(arms, key=_order)


def _protocol_file(record: Record) -> str:
    file = PureWindowsPath(record.manifest["protocol"]["source"] or "")  # which reads either kind of slash
    return file.stem if file.suffix in (".yaml", ".yml") else ""


def _rules(record: Record) -> str:
    """An edit to the loop's code changes the rehearsal, though not the fingerprint."""
    return f"{record.summary['fingerprint']} {record.summary['rehearsal']}"


def _cell(record: Record) -> Cell:
    """Return the run's levels, except for the player and the stall cap, which depend on the other runs."""
    return cell_of(
        {"protocol": {"name": _protocol_file(record)}} | record.suite,
        rules=_rules(record),
        label=record.summary["protocol"],
        title=protocol_name(record),
        notes=record.given_notes,
    )


def _players(records: Sequence[Record]) -> Iterable[tuple[Level, list[Record]]]:
    def configured(record: Record) -> object:
        model = record.suite.get("settings", record.manifest["config"])["model"]
        params = {key: value for key, value in record.params.items() if f"params.{key}" not in record.sweep}
        return [model, record.player.name, "params" in record.sweep or params]

    for alike in grouped(records, configured):
        # A suite that gave one model two names meant two players, such as two servers.
        by_suite = grouped((run for run in alike if run.suite), lambda run: run.suite["name"])
        twins = any(len({run.suite["player"] for run in runs}) > 1 for runs in by_suite)
        for named in grouped(alike, lambda run: twins and run.suite.get("player")):  # noqa: B023
            by_served = _by_served_model(named)
            for served, runs in by_served.items():
                names = {run.suite.get("player") for run in runs}
                name = (len(names) == 1 and names.pop()) or runs[0].player.name
                parts = [name + (f" ({served or 'no reply'})" if len(by_served) > 1 else "")]
                parts += _own_params(runs[0], records)
                identity = digest([configured(runs[0]), twins and name, len(by_served) > 1 and served])
                yield Level(identity, " · ".join(parts), (name, runs[0].player.name)), runs


def _by_served_model(records: list[Record]) -> dict[str, list[Record]]:
    """A local server answers to any name, so the name that it reports is what tells two models apart."""
    found: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        asked = DATED_ALIAS.sub("", record.player.name.lower()).rpartition("/")[2]
        undated = {DATED_ALIAS.sub("", name.lower()) for name in record.summary["served_models"]}
        served = {asked if _is_alias(name.rpartition("/")[2], asked) else name for name in undated}
        found["" if "api_base" in record.sweep else " and ".join(sorted(served))].append(record)
    if len(found) == 2 and "" in found:  # those that never had a reply
        return {"": records}
    return found


def _is_alias(served: str, asked: str) -> bool:
    return asked in (served, SHORT_ALIAS.sub("", served))


def _own_params(record: Record, records: Sequence[Record]) -> list[str]:
    """Those in which it differs from other runs of its model."""
    namesakes = [other.params for other in records if other.player.name == record.player.name]
    return [
        f"{key}={record.params.get(key, 'default')}"
        for key in sorted({key for params in namesakes for key in params})
        if not {"params", f"params.{key}"} & record.sweep.keys()
        and any(params.get(key) != record.params.get(key) for params in namesakes)
    ]


def _by_stall_cap(records: list[Record]) -> Iterable[tuple[Level, list[Record]]]:
    """A suite that raises the cap resumes only the runs that met it. The others are still of that arm."""
    found: dict[int | None, list[Record]] = defaultdict(list)
    for runs in grouped(records, lambda run: run.suite.get("name") or run.folder):
        found[max((run.max_stall for run in runs), key=lambda cap: cap or float("inf"))] += runs
    return [(Level(str(cap), str(cap)) if cap else ABSENT, runs) for cap, runs in found.items()]


def _name(arms: list[Arm]) -> None:
    """By what tells them apart."""
    factors = dict.fromkeys([PLAYER, PROTOCOL, *(factor for arm in arms for factor in arm.cell)])
    varied = [factor for factor in factors if len({arm.cell.get(factor, ABSENT) for arm in arms}) > 1]
    used: Counter[str] = Counter()
    for arm in arms:
        parts = {factor: arm.cell.get(factor, ABSENT).shown(factor) for factor in [PLAYER, *varied]}
        used[label := " · ".join(parts.values())] += 1
        number = f" ({used[label]})" if used[label] > 1 else ""
        arm.name = " · ".join(parts[factor] for factor in varied or [PLAYER]) + number
        arm.label = label + number + (f" [{', '.join(marks(arm.first))}]" if marks(arm.first) else "")


def _order(arm: Arm) -> list[tuple[bool, float, str]]:
    names = [level.name for factor, level in arm.cell.items() if factor != STALL] + [arm.label]
    return [(number_in(name) is None, number_in(name) or 0, name) for name in names]
