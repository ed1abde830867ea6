"""Reads an event: a suite file with `official: true`, which fixes all of a comparison but the player."""

from dataclasses import dataclass
from pathlib import Path

from harness.bundled import SUITES
from harness.config import Config, validate
from harness.errors import BadInput
from harness.games.catalogue import GENERATED
from harness.lab.suites.spec import default_outcome, find_file
from harness.lab.suites.suite import grid_of
from harness.protocols import frozen
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.session.cartridges import cartridge_for
from harness.userfiles import read_settings

# Every run of an event has the event's value of these config keys.
FIXED_KEYS = ("max_turns", "max_stall", "goal", "load", "clock")
# With any of these keys, an entrant's runs would not be one arm that plays from power-on.
NOT_IN_AN_EVENT = ("sweep", "scenarios", "fork", "edits", "state", "save", "notes")


@dataclass(frozen=True)
class OfficialEvent:
    """The terms of an event, which every entry must have been played under."""

    name: str
    description: str
    protocol: str  # a frozen protocol's name
    seeds: list[int]
    repeats: int
    max_turns: int
    outcome: str
    milestone: str | None
    config: Config  # its `rom` is None if each entrant brings a cartridge of its `game`

    def misfit(self, run: Run) -> str | None:
        """Return why the run was not played on the event's terms, or None if it was.

        The run's seed, its stop, and whether its manifest is true are for the caller to check.
        """
        manifest, referee = run.manifest, run.manifest["game"]
        if manifest["protocol"]["label"] != self.protocol:
            return f"its protocol is {manifest['protocol']['label']}, and the event's is {self.protocol}"
        if manifest["start"]["kind"] != "power-on" or manifest["parent"]:
            return "it did not start from power-on"
        if self.config.rom:
            is_the_game = manifest["rom"]["identity"] == self._rom_identity()
        else:
            is_the_game = bool(referee and referee["verified"] and referee["name"] == self.config.game)
        if not is_the_game:
            return f"it was played on {manifest['rom']['name']}, which is not the event's cartridge"
        return self.difference_from(run.config())

    def difference_from(self, config: Json) -> str | None:
        """Return the first fixed setting in which a run's config differs, in words, or None."""
        for key in FIXED_KEYS:
            theirs, ours = config.get(key), getattr(self.config, key)
            if key == "load" and (game := GENERATED.get(self.config.rom or "")):
                theirs, ours = theirs or game.default_load, ours or game.default_load
            if theirs != ours:
                return f"its {key} is {theirs or 'not set'}, and the event's is {ours or 'not set'}"
        return None

    def _rom_identity(self) -> str:
        game = None if self.config.patch else GENERATED.get(self.config.rom or "")
        return game.identity(self.config.load) if game else cartridge_for(self.config).sha256


def load_event(name: str) -> OfficialEvent:
    """Read an event's file, or a bundled one. Its `models` are ignored, and no code is loaded."""
    written = read_settings(path := find_file(name, Path(), SUITES, "suite"), "suite")
    grid, shared = grid_of(written, {})
    config = validate(Config, shared, written)
    protocols = [str(protocol).lower() for protocol in grid.protocols or [config.protocol]]
    needs = {
        "`official: true`": grid.official,
        "one frozen protocol": len(protocols) == 1 and protocols[0] in frozen(),
        "`max_turns`": config.max_turns,
        "`rom`, or the `game` that entrants bring": config.rom or config.game,
        **{f"to do without `{key}`": not written.values.get(key) for key in NOT_IN_AN_EVENT},
    }
    if lacking := next((need for need, is_met in needs.items() if not is_met), None):
        raise BadInput(f"{path} is not an event. It needs {lacking}.")
    assert config.max_turns
    return OfficialEvent(
        path.stem,
        grid.description,
        protocols[0],
        grid.seeds or [config.seed],
        grid.repeats,
        config.max_turns,
        grid.outcome or default_outcome(config.rom, grid.milestone),
        grid.milestone,
        config,
    )
