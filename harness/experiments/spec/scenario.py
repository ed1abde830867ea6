"""A scenario file: a short test of one behaviour."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from harness.bundled import CONFIGS
from harness.config import Whole, anchored, validate
from harness.errors import BadInput, suggest
from harness.experiments.spec.files import Section, file_hash, find_file, find_run, text_or_file
from harness.runlog.conversation import digest
from harness.runlog.run import open_run
from harness.userfiles import read_settings, user_path

SCENARIOS = CONFIGS / "scenarios"
PASSWORD = "{password}"
FALSE_PASSWORD = "{false_password}"  # wrong in every word
Positive = Annotated[Whole, Field(ge=1)]
# A map's id may look like a number, and 3.10 is not 3.1.
Id = Annotated[str, BeforeValidator(lambda value: str(getattr(value, "written", value)).lower())]


class Start(Section):
    """With none of `solver`, `state` and `run`, power-on."""

    solver: Id | None = None  # the milestone that it plays to
    talk_to: Id | None = None  # and whom it then hears out
    state: str | None = None
    run: Annotated[str, BeforeValidator(str)] | None = None
    turn: Whole | None = None
    inherit: bool = False  # whether the player is given that run's or the solver's notes and handoff

    @model_validator(mode="after")
    def _is_one_start(self) -> Self:
        if sum(map(bool, (self.solver, self.state, self.run))) > 1:
            raise ValueError("takes one of solver, state and run")
        if bool(self.run) != (self.turn is not None):
            raise ValueError("takes run and turn together, as in {run: logs/my-run, turn: 120}")
        if self.talk_to and not self.solver:
            raise ValueError("talk_to needs solver")
        if self.inherit and not (self.solver or self.run):
            raise ValueError("inherit needs solver or run")
        return self


class Fail(Section):
    enters: Id | None = None  # a map's id
    reaches: Id | None = None  # a milestone


class Scenario(Section):
    is_whole_file: ClassVar[bool] = True

    name: Annotated[str, BeforeValidator(str)]
    description: str = ""
    rom: str | None = None
    game: str | None = None
    start: Start = Field(default_factory=lambda: Start())
    notes: str = ""
    handoff: str = ""  # opens the first conversation, as if the player had written it
    handoff_after: Positive | None = None  # turns until the first handoff is asked for
    goal: Id
    fail: Fail = Field(default_factory=lambda: Fail())
    max_turns: Positive

    def identity(self) -> str:
        """The same for every seed, and wherever its files lie."""
        values = self.model_dump(exclude={"name", "description", "rom", "max_turns"})
        if self.start.state:
            values["start"]["state"] = file_hash(Path(self.start.state), "state")
        if self.start.run:
            values["start"]["run"] = open_run(self.start.run).manifest["id"]
        return digest(values)


def load_scenario(name: str, folder: Path) -> Scenario:
    path = find_file(name, folder, SCENARIOS, "scenario")
    written = read_settings(path, "scenario")
    values: dict[str, Any] = {"name": path.stem} | {k: v for k, v in written.values.items() if v is not None}
    values |= anchored({"rom": values.get("rom")}, path.parent)
    try:
        scenario = validate(Scenario, values, written)
    except BadInput as error:
        raise BadInput(str(error) if str(path) in str(error) else f"{path}: {error}") from None

    start = scenario.start
    if start.state:
        start.state = str(user_path(start.state, path.parent))
    if start.run:
        start.run = find_run(start.run, path.parent)
    scenario.notes = text_or_file(scenario.notes, path.parent, "notes file")
    if start.solver:
        scenario.rom = scenario.rom or "errand"
        if fault := _solver_fault(scenario):
            raise BadInput(f"{written.where('start')}: {fault}")
    elif PASSWORD in scenario.notes + scenario.handoff:
        raise BadInput(f"{path}: only a solver start knows {PASSWORD}. Write the words themselves.")
    if (scenario.handoff_after or 0) >= scenario.max_turns:
        raise BadInput(f"{written.where('handoff_after')}: handoff_after must be below max_turns.")
    if scenario.fail.reaches == scenario.goal:
        raise BadInput(f"{written.where('fail')}: the goal cannot also be the failure.")
    return scenario


def _solver_fault(scenario: Scenario) -> str | None:
    from harness.games.errand.adapter import Errand
    from harness.games.errand.world import make_world

    start, ladder = scenario.start, list(Errand.ladder)
    if scenario.rom != "errand":
        return "the solver plays only Errand. Start from a state or from a turn of a run."
    if start.solver not in ladder:
        return f"there is no milestone called {start.solver}. {suggest(str(start.solver), ladder)}"
    if scenario.goal in ladder[: ladder.index(start.solver) + 1]:
        return f"the solver passes {scenario.goal} on the way to this start. Choose a later goal."
    if start.talk_to and start.talk_to not in (roles := make_world(0).story.roles):
        return f"there is nobody called {start.talk_to}. {suggest(start.talk_to, roles)}"
    return None
