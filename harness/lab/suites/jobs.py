"""One run of a suite, as it is handed to a process, and the settings that must hold for it to be resumed."""

from dataclasses import dataclass, field
from pathlib import Path

from harness.backends.identity import player_identity
from harness.backends.simple import MAX_SCRIPT_BYTES
from harness.config import BUILT_IN_ROMS, Config, validate
from harness.environment import env_files_for_this_call
from harness.errors import BadInput
from harness.games.catalogue import GENERATED, default_game
from harness.lab.reports.records import FAILED
from harness.lab.suites.spec import Edit, Fork, Scenario, default_outcome, file_hash
from harness.lab.suites.suite import load_suite
from harness.protocols import Protocol
from harness.runlog.conversation import digest
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.runlog.summary import Totals
from harness.secrets import HIDDEN
from harness.session.cartridges import cartridge_for
from harness.session.stored_config import filled_in, secrets_of, without_secrets


@dataclass
class Job:
    """One run of a suite. Its config holds no secret, since a job may pass through a cluster's scheduler."""

    suite_file: Path
    flags: Json
    out: Path
    arm: str
    config: Json
    config_file: Path | None
    protocol: Protocol  # as the suite read it, so that a later edit of its file fails no run
    scenario: Scenario | None
    fork: Fork | None
    edit: Edit | None
    labels: Json  # what the run stores of its place in the suite, for reports
    provider: str | None  # None for a scripted player, which is free and has no rate limit
    official: bool
    worlds: list[int]  # the seeds of Errand that a starting state may be from
    repeat: int = 1
    approved: list[str] = field(default_factory=list)  # what the user has allowed the suite to do
    max_total_cost: float | None = None
    needs_costs: bool = True  # False if the total cap is the default, and this player may have no price
    working_folder: Path = field(default_factory=Path.cwd)

    @property
    def seed(self) -> int:
        return int(self.config["seed"])

    @property
    def rom(self) -> str:
        """The ROM's path, or the name of the built-in game that is played."""
        return str(self.config["rom"] or default_game(self.config["model"], self.config["load"]))

    @property
    def outcome(self) -> str:
        """The outcome that the suite declares, or else the one that a report takes if there is a referee."""
        return self.labels["design"].get("outcome") or default_outcome(self.rom, self.labels["milestone"])

    @property
    def name(self) -> str:
        """The path of the run's folder, within `out`."""
        return f"{self.arm}/seed-{self.seed}" + f"-repeat-{self.repeat}" * (self.repeat > 1)

    @property
    def folder(self) -> Path:
        return self.out / self.name

    @property
    def found_by_hash(self) -> set[str]:
        """The keys whose files a fork looks for wherever they are now, because no flag names them."""
        return {"rom", "patch"} - self.flags.keys() if self.fork else set()

    def full_config(self) -> Config:
        """Return the config with its secrets, which are read again from the files that hold them."""
        hidden, name = [k for k, value in self.config.items() if HIDDEN in str(value)], self.labels["player"]
        if not hidden:
            return validate(Config, self.config)
        for player in load_suite(str(self.suite_file), self.flags).players:
            shown = shown_config(player.config, player.config_file)
            if player.name == name and all(shown[key] == self.config[key] for key in hidden):
                return validate(Config, self.config | player.config.model_dump(include=set(hidden)))
        raise BadInput(f"The {hidden[0]} of {name} changed after the suite began. Run it again.")

    def is_finished(self, summary: Json) -> bool:
        """Return True if the run is over under this job's caps, which may be above those that stopped it."""
        reason = summary["stop_reason"]
        used = {"max_cost": spent(summary), "max_turns": summary["turns"], "max_stall": summary["max_stall"]}
        if reason in used:
            return self.config[reason] is not None and used[reason] >= self.config[reason]
        return reason in ("goal", FAILED)

    def read_settings(self, config: Config) -> Json:
        """Return all that must stay the same for the run to be resumed, from the files as they are now.

        Files count by their content, so a suite may be moved but a file in it may not be edited.
        A key that an earlier release did not store is None for what that release did.
        """
        rom, fork = self.rom, self.fork
        if fork:
            rom = digest([Run(fork.run).manifest["id"], fork.turn])
        elif rom in GENERATED:
            rom = GENERATED[rom].identity(config.load)
        elif rom not in BUILT_IN_ROMS:
            rom = cartridge_for(config).sha256
        files = {key: getattr(config, key) for key in ("patch", "state", "save", "notes")}
        if fork:
            files["patch"] = None  # it is the parent's, which `rom` already stands for
        return {
            "model": _by_content(self.config["model"]),
            "params": self.config["params"],
            "protocol": self.protocol.fingerprint,
            "fork": fork and rom,
            "rom": rom,
            "game": config.game and _by_content(config.game),
            **{key: path and file_hash(path, f"{key} file") for key, path in files.items()},
            "clock": None if config.clock == "stopped" else config.clock,
            "goal": config.goal,
            "scenario": self.scenario and self.scenario.identity(),
            "edit": self.edit and digest(self.edit.model_dump()),
            "milestone": self.labels["milestone"],
        }

    def first_difference(self, settings: Json, config: Config) -> str | None:
        """Return the first of the job's settings that differs from these. Transport params never differ."""
        live = self.labels["settings"] | {"params": config.params}  # each release hides other values
        ours, theirs = (one | player_identity(one) for one in (live, filled_in(settings, live)))
        return next((key for key in ours if theirs.get(key) != ours[key]), None)


def spent(totals: Json) -> float:
    """Return the dollars in a run's summary or post, as the run's own cap counts them."""
    return Totals.from_summary(totals).cost_towards_cap


@env_files_for_this_call()
def shown_config(config: Config, config_file: Path | None) -> Json:
    """Return the config as a run stores it, with its secrets hidden."""
    return without_secrets(config, secrets_of(config, config_file))


def _by_content(name: str) -> str:
    """Return the name of a player or a referee, with any file in it replaced by the file's hash."""
    file, _, inner = name.rpartition(":")
    if name.startswith("script:"):
        return file_hash(Path(name.removeprefix("script:")), "script", MAX_SCRIPT_BYTES)
    return f"{file_hash(Path(file), 'Python file')}:{inner}" if file.lower().endswith(".py") else name
