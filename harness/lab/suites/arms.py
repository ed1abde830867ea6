"""A suite's arms: each combination of its scenarios, players, protocols, swept settings and edits."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from harness.config import BUILT_IN_ROMS, PATH_KEYS, Config, names_a_file, validate
from harness.errors import BadInput
from harness.games.catalogue import GENERATED, adapters, traits_of
from harness.lab.reports.design import EDIT, PLAYER, PROTOCOL, Cell, Level, level_name, require_known
from harness.lab.suites.jobs import Job, shown_config
from harness.lab.suites.spec import Scenario
from harness.lab.suites.suite import Suite, SuitePlayer, folder_name, nested, protocol_name
from harness.protocols import RECALL_DEFAULT, UNFROZEN, Protocol, protocol_for, protocol_from
from harness.runlog.conversation import digest
from harness.runlog.records import Json, Manifest
from harness.runlog.run import Run, open_run
from harness.session.cartridges import rom_name
from harness.session.players import is_hosted, kind_of
from harness.userfiles import Settings

GAME_KEYS = ("rom", "patch", "load", "clock", "game", "gba_core")
WORKING = "working"  # the name of an arm's protocol when that is whatever prompts.py holds


def arms_of(suite: Suite, out: Path, stored: list[Manifest]) -> list[Job]:
    """Return one job for each arm, to be copied for each seed and repeat.

    `stored` describes the runs that are in `out`. A suite goes on with the defaults that it began with.
    """
    choices = itertools.product(
        suite.scenarios, suite.players, suite.protocols, suite.protocol_sweep, suite.grid.edits or [None]
    )
    arms = [_arm(suite, out, stored, *choice) for choice in choices]
    for name, count in Counter(arm.arm for arm in arms).items():
        if count > 1:
            raise BadInput(f"{suite.path} gives two arms the name {name}. Remove or rename one of the two.")
    try:
        require_known(cells_of(arms), suite.grid.design)
    except BadInput as error:
        raise BadInput(f"{suite.path}: {error}") from None
    grid = suite.grid
    if arms[0].outcome == "recall" and max(grid.spread or 0, grid.difference or 0) > 1:
        raise BadInput(f"{suite.path}: the outcome is recall, from 0 to 1, so write 15 points as 0.15.")
    return arms


def cells_of(jobs: Iterable[Job]) -> list[Cell]:
    """Return the arms of one scenario, as a report will see them."""
    cells: dict[tuple[Level, ...], Cell] = {}
    for job in {job.arm: job for job in jobs}.values():
        protocol, edit = job.labels["protocol"], job.labels.get("edit")
        identity = protocol.get("before_sweep", job.protocol.fingerprint)
        label = [] if "before_sweep" in protocol else [job.protocol.label]
        cell = {
            PLAYER: Level(
                job.labels["player"],
                job.labels["player"],
                (job.labels["player"], re.sub(r"^script:.*[/\\]", "script:", job.config["model"])),
            ),
            PROTOCOL: Level(identity, protocol["name"], (protocol["name"], *label)),
            **({EDIT: Level(job.labels["settings"]["edit"], edit["name"])} if edit else {}),
            **{
                key: Level(level_name(value), level_name(value)) for key, value in job.labels["sweep"].items()
            },
        }
        cells.setdefault(tuple(cell.values()), cell)
    return list(cells.values())


def _arm(
    suite: Suite,
    out: Path,
    stored: list[Manifest],
    scenario: Scenario | None,
    player: SuitePlayer,
    protocol: str | Json | None,
    fields: Json,
    edit_name: str | None,
) -> Job:
    grid = suite.grid
    predates_clock = any("clock" not in manifest["config"] for manifest in stored)
    values = {
        "clock": "stopped" if predates_clock else "running",
        **player.config.model_dump(exclude_unset=True),
    }
    values["seed"] = max(suite.seeds)
    if protocol:
        values["protocol"] = None if isinstance(protocol, dict) else protocol
    if scenario:
        values |= _scenario_keys(scenario, player.config)
    if grid.fork:
        parent = Run(grid.fork.run).config()
        values |= {key: parent[key] for key in GAME_KEYS} | dict.fromkeys(("state", "save", "notes"))
        values["goal"] = values.get("goal") or parent["goal"]
        values |= {key: suite.flags[key] for key in ("rom", "patch") if suite.flags.get(key)}
    config = validate(Config, values)
    if config.max_turns is None:
        raise BadInput(f"{suite.path} sets no max_turns. Add it: runs are compared under a common cap.")
    if not config.rom and config.game in adapters().keys() - GENERATED.keys():
        raise BadInput(
            f"{suite.path} plays {config.game}, which is not included. Name yours with --rom FILE."
        )
    # A Ledger run of a suite that named no protocol was once played with prompts.py's, as other games are.
    began_unbounded = any(
        protocol_name(run) == WORKING and traits_of(run["game"] and run["game"]["name"]).has_recall
        for run in stored
    )
    has_recall = traits_of(rom_name(config)).has_recall and not began_unbounded
    rule, base = _protocol(suite, protocol, config, has_recall)
    rules = _swept(base, fields, suite.path) if fields else base
    if grid.official and rules.label == UNFROZEN:
        raise BadInput(
            f"{suite.path}: an official suite needs a frozen protocol, and {rule} is none"
            + (f" once {', '.join(fields)} is swept" if fields else "")
            + ". List frozen ones under `protocols`, such as blank-page-v1, or do not ask for official."
        )
    shown = shown_config(config, player.config_file)
    swept = {
        key: _setting(key, shown if key in player.swept else vars(rules.rules) | rules.mapping)
        for key in grid.sweep
    }
    settings = [f"{key}-{_short(level_name(value))}" for key, value in swept.items()]
    name = "+".join(map(folder_name, [player.name, rule, *settings, *filter(None, [edit_name])]))
    labels = {
        "name": out.name,
        "player": player.name,
        "milestone": grid.milestone,
        "protocol": {"name": rule} | ({"before_sweep": base.fingerprint} if fields else {}),
        "sweep": swept,
        "design": grid.design.model_dump(mode="json", exclude_defaults=True),
        **({"edit": {"name": edit_name, "survival_from": grid.survival_from}} if edit_name else {}),
    }
    job = Job(
        suite_file=suite.path,
        flags=suite.flags,
        out=out,
        arm=f"{folder_name(scenario.name)}/{name}" if scenario else name,
        config=shown,
        config_file=player.config_file,
        protocol=rules,
        scenario=scenario,
        fork=grid.fork,
        edit=grid.edits[edit_name] if edit_name else None,
        labels=labels,
        provider=_provider(config),
        official=grid.official,
        worlds=[0, *suite.seeds[:100]],
    )
    job.labels["settings"] = job.read_settings(config)
    return job


def _protocol(
    suite: Suite, entry: str | Json | None, config: Config, has_recall: bool
) -> tuple[str, Protocol]:
    """Return the name that an entry of `protocols` goes by in the suite, and its protocol."""
    if isinstance(entry, dict):
        protocol = protocol_from(Settings(suite.path, entry), _protocol(suite, None, config, has_recall)[1])
        return str(entry.get("name") or f"inline-{protocol.fingerprint[:8]}"), protocol
    if suite.grid.fork and not config.protocol:
        parent = Run(suite.grid.fork.run).manifest["protocol"]
        return parent["label"], Protocol(parent["mapping"], parent["source"], parent["rehearsal"])
    protocol = protocol_for(config, has_recall=has_recall)
    default = RECALL_DEFAULT if has_recall and protocol.label == RECALL_DEFAULT else WORKING
    name = config.protocol or ("own" if config.model == "explorer" else default)
    return Path(name).stem if names_a_file(name) else name, protocol


def _swept(base: Protocol, fields: Json, file: Path) -> Protocol:
    """Return the protocol with the swept fields set."""
    try:
        return replace(protocol_from(Settings(file, nested(fields)), base), source=base.source)
    except BadInput as error:
        raise BadInput(f"{file}: in the sweep, {str(error).removeprefix(f'{file}: ')}") from None


def _setting(key: str, values: Json) -> object:
    """Return a swept value as it was understood. A file loses its folder, since a run may be published."""
    outer, _, inner = key.partition(".")
    value = values[outer].get(inner) if inner else values[outer]
    return Path(value).name if value and key in (*PATH_KEYS, "rom", "game", "notebook") else value


def _short(name: str) -> str:
    """Return a name as it is, or its hash if `folder_name` would cut it or change its characters."""
    return name if len(name) < 30 and folder_name(name) == name.lower() else digest(name)[:8]


def _scenario_keys(scenario: Scenario, config: Config) -> Json:
    """Return the config keys that a scenario sets."""
    rom, game = scenario.rom or config.rom, scenario.game or config.game
    if scenario.start.run:
        parent = open_run(scenario.start.run).manifest
        own = parent["config"]["rom"]
        rom = own if parent["rom"]["stored"] or rom in (None, *BUILT_IN_ROMS) else rom
        game = scenario.game or parent["config"]["game"]
    max_turns = min(scenario.max_turns, config.max_turns or scenario.max_turns)
    start = {"state": scenario.start.state, "save": None, "notes": None}
    return {"rom": rom, "game": game, "goal": scenario.goal, "max_turns": max_turns, **start}


def _provider(config: Config) -> str | None:
    """Return the name under which `max_per_provider` counts this player, or None if it is scripted."""
    if not is_hosted(config.model):
        return None if kind_of(config.model) == "scripted" else config.model.partition(":")[0]
    if config.api_base:
        return urlsplit(config.api_base).netloc.rpartition("@")[2]
    return config.model.partition("/")[0]
