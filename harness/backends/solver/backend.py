"""Plays Errand by script, knowing its world. It needs no key, and serves as a demonstration and a par."""

from functools import cache

from harness.backends.base import Setup, notebook_in, tool_call
from harness.backends.solver.pilot import Pilot, notes, objective
from harness.consoles.pad import Timing
from harness.errors import BadInput
from harness.games.engine.seeds import as_memory, stamp_of
from harness.games.errand import VERSION
from harness.games.errand.adapter import TITLE, Flag, GameState
from harness.games.errand.world import make_world
from harness.loop import Reply, Request

PRESSES_A_TURN = 12


class Solver:
    """A backend that tries each turn on a private copy of the game, and then asks for those buttons."""

    def __init__(self, setup: Setup) -> None:
        cartridge = setup.cartridge
        stamp = stamp_of(as_memory(cartridge.data), TITLE)
        if stamp is None or setup.private_game is None or setup.rules is None:
            raise BadInput(
                f"The solver plays only Errand, not {cartridge.name}. "
                "Name a model with --config or --model, or try --model random."
            )
        version, seed = stamp
        if version != VERSION:
            raise BadInput(
                f"This cartridge is Errand version {version}, and the solver knows only version {VERSION}. "
                "Start a new run, or install the vharness that made this one."
            )
        self._world = make_world(seed)
        self._private_game = setup.private_game
        self._most_presses = min(PRESSES_A_TURN, setup.rules.max_buttons)
        self._pilot: Pilot | None = None

    def reply(self, request: Request) -> Reply:
        receipt = {"cost_usd": 0.0, "model": "solver"}
        pilot = self._in_step_with(request)
        state = pilot.state
        if request.purpose == "handoff":
            return Reply(text=self._handoff(state), receipt=receipt)
        calls = []
        if state and any(tool["name"] == "update_notes" for tool in request.tools):
            wanted = notes(state, self._world.names)
            if wanted != notebook_in(request):
                calls.append(tool_call(request, "update_notes", notes=wanted))
        buttons = _play_turn(pilot, self._most_presses)
        calls.append(tool_call(request, "press_buttons", buttons=buttons))
        return Reply(text=self._remark(state), calls=calls, receipt=receipt)

    def _in_step_with(self, request: Request) -> Pilot:
        """Return the pilot, on a fresh copy of the game if its screen is not the request's."""
        if self._pilot is not None:
            shown = [part for part in request.messages[-1]["content"] if part["type"] == "image"]
            mine = self._pilot.pad.screen().tobytes()
            if not shown or request.picture(shown[0] | {"scale": 1}).convert("RGB").tobytes() == mine:
                return self._pilot
            self._pilot.console.close()
        pad = self._private_game()
        self._pilot = Pilot(pad, pad.console, self._world)
        return self._pilot

    def _remark(self, state: GameState | None) -> str:
        names = self._world.names
        if state is None:
            return "The title screen. Starting the game."
        if Flag.BADGE in state.flags:
            return "The badge is won, and the game is over."
        if state.foe:
            foe = names.species[state.foe.species]
            return f"A wild {foe}. Running from it." if state.can_run else f"Fighting {foe}."
        if state.activity == "text":
            return f'Reading: "{state.text}"'
        if set(state.options) & set(names.password):
            return f"Giving the password: {' '.join(names.password)}."
        if state.activity == "menu":
            return "Choosing a companion." if state.options[0] in names.species else "Closing this menu."
        return f"In {state.place}. Next: {objective(state, names).aim}."

    def _handoff(self, state: GameState | None) -> str:
        if state is None:
            return "Still on the title screen."
        return f"I am in {state.place}.\n{notes(state, self._world.names)}"


def _play_turn(pilot: Pilot, limit: int) -> list[str]:
    """Press until a player would want to look: at a door, or where talk or a battle begins or ends."""
    buttons: list[str] = []
    while len(buttons) < limit:
        before = _scene(pilot.state)
        buttons.append(pilot.press_next())
        if _scene(pilot.state) != before or buttons[-1] == "wait":
            break
    return buttons


def _scene(state: GameState | None) -> object:
    """Return a value that changes whenever a turn should end."""
    if state is None or Flag.BADGE in state.flags:
        return None
    return state.foe.species if state.foe else (state.map, state.activity)


make = Solver


@cache
def par(seed: int, timing: Timing) -> int:
    """Return the presses that the solver takes from power-on to the badge, by playing the game."""
    with Pilot.switch_on(seed, timing) as pilot:
        return len(pilot.play_to("badge"))
