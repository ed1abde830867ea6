"""One run of a suite, as it is handed to a process or a worker. It holds no secret."""

from pathlib import Path

from pydantic import BaseModel

from harness.backends.hosted.params import player_params
from harness.backends.simple import MAX_SCRIPT_BYTES
from harness.config import BUILT_IN_ROMS, Config, validate
from harness.errors import BadInput
from harness.games.catalogue import GENERATED
from harness.lab.reports.records import FAILED
from harness.lab.suites.spec import Edit, Fork, Scenario, file_hash
from harness.lab.suites.suite import load_suite
from harness.protocols import Protocol
from harness.runlog.conversation import digest
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.runlog.summary import Totals
from harness.secrets import HIDDEN
from harness.session.origin import cartridge_for, rom_name
from harness.session.players import secrets_of, without_secrets


class Job(BaseModel):
    suite_file: Path
    flags: Json
    working_folder: Path
    out: Path
    name: str  # of its folder, within `out`
    arm: str
    player: str
    config: Json
    config_file: Path | None
    protocol: Protocol  # as the suite read it, so that a later edit of its file fails no run
    scenario: Scenario | None
    milestone: str | None
    settings: Json  # all that must stay the same for a run to be continued
    provider: str | None  # None for a scripted player, which is free and has no rate limit
    max_total_cost: float | None
    worlds: list[int]  # the seeds of Errand that a starting state may be from
    repeat: int = 1
    official: bool = False
    fork: Fork | None = None
    edit: Edit | None = None
    labels: Json = {}  # what a report needs to know of its place in the suite

    @property
    def folder(self) -> Path:
        return self.out / self.name

    @property
    def found_by_hash(self) -> set[str]:
        """A fork looks for its parent's files wherever they are now, unless a flag names them."""
        return {"rom", "patch"} - self.flags.keys() if self.fork else set()

    def full_config(self) -> Config:
        """With its secrets, which are read again from the files that hold them."""
        hidden = [key for key, value in self.config.items() if HIDDEN in str(value)]
        if not hidden:
            return validate(Config, self.config)
        for player in load_suite(str(self.suite_file), self.flags).players:
            shown = shown_config(player.config, player.config_file)
            if player.name == self.player and all(shown[key] == self.config[key] for key in hidden):
                return validate(Config, self.config | player.config.model_dump(include=set(hidden)))
        raise BadInput(f"The {hidden[0]} of {self.player} changed after the suite began. Run it again.")

    def is_finished(self, summary: Json) -> bool:
        """Under this job's caps, which may be higher than those that stopped the run."""
        reason, max_cost = summary["stop_reason"], self.config["max_cost"]
        if summary["status"] != "stopped":
            return False
        if reason == "max_cost":
            return max_cost is not None and spent(summary) >= max_cost
        if reason == "max_turns":
            return bool(summary["turns"] >= self.config["max_turns"])
        if reason == "max_stall":
            return (
                self.config.get("max_stall") is not None and self.config["max_stall"] <= summary["max_stall"]
            )
        return reason in ("goal", FAILED)


def spent(totals: Json) -> float:
    """As a run's own cap counts it."""
    return Totals.from_summary(totals).cost_towards_cap


def shown_config(config: Config, config_file: Path | None) -> Json:
    return without_secrets(config, secrets_of(config, config_file))


def settings_of(
    config: Config,
    protocol: Protocol,
    shown: Json,
    scenario: Scenario | None,
    milestone: str | None,
    fork: Fork | None = None,
    edit: Edit | None = None,
) -> Json:
    """Files count by their content, so a suite may be moved but a file in it may not be edited.

    A key that an earlier release did not store is None for what that release did.
    """
    model, rom = _by_content(shown["model"]), rom_name(config)
    if fork:
        rom = digest([Run(fork.run).manifest["id"], fork.turn])
    elif rom in GENERATED:
        rom = GENERATED[rom].identity(config.load)
    elif rom not in BUILT_IN_ROMS:
        rom = cartridge_for(config).sha256
    files = {
        "patch": None if fork else config.patch,
        "state": config.state,
        "save": config.save,
        "notes": config.notes,
    }
    return {
        "model": model,
        "params": shown["params"],
        "protocol": protocol.fingerprint,
        "fork": fork and rom,
        "rom": rom,
        "game": config.game and _by_content(config.game),
        **{key: path and file_hash(path, f"{key} file") for key, path in files.items()},
        "clock": None if config.clock == "stopped" else config.clock,
        "goal": config.goal,
        "scenario": scenario and scenario.identity(),
        "edit": edit and digest(edit.model_dump()),
        "milestone": milestone,
    }


def _by_content(name: str) -> str:
    """Of a player or a referee, which may be in a file."""
    file, _, inner = name.rpartition(":")
    if name.startswith("script:"):
        return file_hash(Path(name.removeprefix("script:")), "script", MAX_SCRIPT_BYTES)
    return f"{file_hash(Path(file), 'Python file')}:{inner}" if file.lower().endswith(".py") else name


def first_difference(then: Json, now: Json) -> str | None:
    """Params that only ask to see more, such as reasoning, make none."""
    then, now = (one | {"params": player_params(one["model"], one["params"])} for one in (then, now))
    return next((key for key in now if then.get(key) != now[key]), None)
