"""Sorts comparable runs into arms. The runs of an arm share a player, a protocol and every other setting."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from harness.backends.identity import same_model, server_of, snapshot_date
from harness.lab.reports.design import ABSENT, PLAYER, PROTOCOL, STALL, Cell, Level, cell_of, number_in
from harness.lab.reports.records import RunRecord
from harness.protocols import UNFROZEN
from harness.runlog.conversation import digest
from harness.runlog.run import Player, Run

Item = TypeVar("Item")


@dataclass
class Arm:
    """A set of runs with the same settings."""

    cell: Cell
    runs: list[RunRecord]  # the runs that the figures count
    apart: list[RunRecord]  # the runs that they leave out
    label: str = ""
    name: str = ""  # the label, without what every arm shares

    @property
    def first(self) -> RunRecord:
        """Any one of the arm's runs, from which to read the settings that they share."""
        return (self.runs or self.apart)[0]


def grouped(items: Iterable[Item], key: Callable[[Item], object]) -> list[list[Item]]:
    """Split items into lists that have equal keys, in order of first appearance. A key is any JSON value."""
    groups: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        groups[digest(key(item))].append(item)
    return list(groups.values())


def arm_labels(runs: Sequence[Run]) -> dict[Path, str]:
    """Return the label of each run's arm, by the run's folder. An imported run is an arm of its own."""
    labels = {run.folder: f"{run.name} [imported]" for run in runs if run.player.imported}
    records = [RunRecord(run) for run in runs if not run.player.imported]
    groups = grouped(records, lambda record: record.conditions)
    for number, group in enumerate(groups, 1):
        where = f"{number}. {group[0].manifest['rom']['name']}: " if len(groups) > 1 else ""
        for arm in sort_into_arms(group, lambda _: True):
            labels |= {record.run.folder: where + arm.label for record in arm.runs}
    return labels


def marks_suffix(player: Player) -> str:
    """Return a suffix such as " [scripted]" for a player that is not a vision-only model, or else ""."""
    reads_memory = player.yardstick or player.name == "solver"
    found = {
        player.kind: not player.is_model,
        "imported": player.imported,
        "reads memory": reads_memory,
        "forked from a memory reader": player.inherited_memory and not reads_memory,
    }
    marks = ", ".join(mark for mark, applies in found.items() if applies)
    return marks and f" [{marks}]"


def protocol_name(record: RunRecord) -> str:
    """Return a frozen protocol's label, or an unfrozen one's name with the start of its fingerprint."""
    protocol = record.manifest["protocol"]
    if protocol["label"] != UNFROZEN:
        return protocol["label"]
    name = record.suite.get("protocol", {}).get("name") or _protocol_file(record)
    return f"{name + ', ' if name else ''}unfrozen {protocol['fingerprint'][:8]}"


def sort_into_arms(records: Sequence[RunRecord], counts: Callable[[RunRecord], bool]) -> list[Arm]:
    """Sort runs that share their conditions into named arms. A run that fails `counts` is set apart."""
    arms = []
    for player, same_player in _players(records):
        for alike in grouped(same_player, _settings):
            for stall_cap, runs in _by_stall_cap(alike):
                runs.sort(key=lambda run: (run.seed, run.repeat, run.folder))
                cell = {PLAYER: player, STALL: stall_cap} | _cell(runs[0])
                arms.append(Arm(cell, [*filter(counts, runs)], [run for run in runs if not counts(run)]))
    # Arms with equal cells differ in the loop's code or in a fork's opening, so that becomes a factor.
    for twins in grouped(arms, lambda arm: [level.identity for level in arm.cell.values()]):
        for arm in twins:
            if len({_rules(twin.first) for twin in twins}) > 1:
                arm.cell[PROTOCOL] = Level(_rules(arm.first), protocol_name(arm.first))
            if len({twin.first.opening for twin in twins}) > 1:
                arm.cell["opening"] = Level(arm.first.opening, arm.first.opening)
    _name(arms)
    return sorted(arms, key=_order)


def _settings(record: RunRecord) -> list[object]:
    """Return what one player's runs must agree in to be of one arm, except for the stall cap."""
    levels = [level.identity for level in _cell(record).values()]
    return [_rules(record), record.opening, record.params, levels]


def _protocol_file(record: RunRecord) -> str:
    file = PureWindowsPath(record.manifest["protocol"]["source"] or "")  # it reads either kind of slash
    return file.stem if file.suffix in (".yaml", ".yml") else ""


def _rules(record: RunRecord) -> str:
    """Identify the protocol as played. An edit to the loop changes the rehearsal, but not the fingerprint."""
    return f"{record.summary['fingerprint']} {record.summary['rehearsal']}"


def _cell(record: RunRecord) -> Cell:
    """Return the run's levels, except for the player and the stall cap, which depend on the other runs."""
    labels, label = {"protocol": {"name": _protocol_file(record)}} | record.suite, record.summary["protocol"]
    title = protocol_name(record)
    return cell_of(labels, rules=_rules(record), label=label, title=title, notes=record.given_notes)


def _players(records: Sequence[RunRecord]) -> Iterable[tuple[Level, list[RunRecord]]]:
    """Yield each distinct player with its runs."""

    def configured(record: RunRecord) -> object:
        model = record.suite.get("settings", record.manifest["config"])["model"]
        params = {key: value for key, value in record.params.items() if f"params.{key}" not in record.sweep}
        return [model, record.player.name, "params" in record.sweep or params]

    for alike in grouped(records, configured):
        # A suite that gave one model two names meant two players, such as two servers.
        by_suite = grouped((run for run in alike if run.suite), lambda run: run.suite["name"])
        twins = any(len({run.suite["player"] for run in runs}) > 1 for runs in by_suite)
        servers = _servers(alike)
        for named in grouped(alike, lambda run: [twins and run.suite.get("player"), servers[run]]):  # noqa: B023
            server = servers[named[0]] if len(set(servers.values())) > 1 else ""
            by_served = _by_served_model(named)
            for served, runs in by_served.items():
                names = {run.suite.get("player") for run in runs}
                name = (len(names) == 1 and names.pop()) or runs[0].player.name
                parts = [name + (f" ({served or 'no reply'})" if len(by_served) > 1 else "")]
                parts[0] += f" at {server}" if server and not twins else ""
                parts += _own_params(runs[0], records)
                identity = [configured(runs[0]), twins and name, server, len(by_served) > 1 and served]
                yield Level(digest(identity), " · ".join(parts), (name, runs[0].player.name)), runs


def _servers(records: list[RunRecord]) -> dict[RunRecord, str]:
    """Return the server of each run whose model's name, such as "local", is only that server's word.

    A suite may move its player to another address as it goes on, so all of that player's runs share theirs.
    """
    servers: dict[RunRecord, str] = {}
    for runs in grouped(records, lambda run: [str(run.suite_folder or run.folder), run.suite.get("player")]):
        hosts = {server_of(run.player.name, run.manifest["endpoint"]) for run in runs if run.player.is_model}
        is_swept = "api_base" in runs[0].sweep
        servers |= dict.fromkeys(runs, "" if is_swept else " and ".join(sorted(filter(None, hosts))))
    return servers


def _by_served_model(records: list[RunRecord]) -> dict[str, list[RunRecord]]:
    """Split one configured player's runs by the model that the server said had answered.

    A local server answers to any name, so only the name that it reports can tell two models apart.
    """
    found: dict[str, list[RunRecord]] = defaultdict(list)
    names = sorted({name for record in records for name in record.summary["served_models"]})
    for record in records:
        served = {_usual_name(name, names) for name in record.summary["served_models"]}
        found["" if "api_base" in record.sweep else " and ".join(sorted(served))].append(record)
    if len(found) == 2 and "" in found:  # runs that never had a reply belong to the one model that answered
        return {"": records}
    return found


def _usual_name(served: str, names: list[str]) -> str:
    """Return the one of `names` that stands for this served model. An alias goes by its only dated form."""
    if served.startswith("/") or PureWindowsPath(served).drive:  # two folders may each hold a model.gguf
        return served
    same = [name for name in names if same_model(served, name)]
    dated = [name for name in same if snapshot_date(name)]
    return served if len(set(map(snapshot_date, dated))) > 1 else (dated or same)[0]


def _own_params(record: RunRecord, records: Sequence[RunRecord]) -> list[str]:
    """Return, as key=value, the params in which this run differs from other runs of its model."""
    namesakes = [other.params for other in records if other.player.name == record.player.name]
    return [
        f"{key}={record.params.get(key, 'default')}"
        for key in sorted({key for params in namesakes for key in params})
        if not {"params", f"params.{key}"} & record.sweep.keys()
        and any(params.get(key) != record.params.get(key) for params in namesakes)
    ]


def _by_stall_cap(records: list[RunRecord]) -> Iterable[tuple[Level, list[RunRecord]]]:
    """Split runs by `max_stall`, and give all the runs of a suite its highest.

    A suite that raises the cap resumes only the runs that met it, and the others still belong to that arm.
    """
    found: dict[int | None, list[RunRecord]] = defaultdict(list)
    for runs in grouped(records, lambda run: run.suite.get("name") or run.folder):
        found[max((run.max_stall for run in runs), key=lambda cap: cap or float("inf"))] += runs
    return [(Level(str(cap), str(cap)) if cap else ABSENT, runs) for cap, runs in found.items()]


def _name(arms: list[Arm]) -> None:
    """Give each arm a label and a name, made of the factors that tell the arms apart."""
    factors = dict.fromkeys([PLAYER, PROTOCOL, *(factor for arm in arms for factor in arm.cell)])
    varied = [factor for factor in factors if len({arm.cell.get(factor, ABSENT) for arm in arms}) > 1]
    used: Counter[str] = Counter()
    for arm in arms:
        parts = {factor: arm.cell.get(factor, ABSENT).shown(factor) for factor in [PLAYER, *varied]}
        used[label := " · ".join(parts.values())] += 1
        number = f" ({used[label]})" if used[label] > 1 else ""
        arm.name = " · ".join(parts[factor] for factor in varied or [PLAYER]) + number
        arm.label = label + number + marks_suffix(arm.first.player)


def _order(arm: Arm) -> list[tuple[bool, float, str]]:
    """Return a key that sorts arms by their levels, with numbers first and in numeric order."""
    names = [level.name for factor, level in arm.cell.items() if factor != STALL] + [arm.label]
    return [(number_in(name) is None, number_in(name) or 0, name) for name in names]
