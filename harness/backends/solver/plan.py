"""What to do next, and what to write down about it. Both follow from the game's state alone."""

from dataclasses import dataclass, replace

from harness.games.errand.names import Names
from harness.games.errand.state import TYPES, Flag, GameState, Item

_BEYOND_THE_DARK = ("cave", "summit", "hall")


@dataclass(frozen=True)
class Objective:
    role: str  # whom to talk to
    aim: str


def objective(state: GameState, names: Names) -> Objective:
    flags, places = state.flags, names.places
    if Flag.STARTER not in flags:
        return Objective("professor", f"see {names.professor} in the LAB")
    if Flag.PASSWORD_TOLD not in flags:
        return Objective("elder", "talk to the old man on the north road")
    if Flag.SCOUT not in flags:
        return Objective("scout", f"go north through {places['meadow']}")
    if Item.PARCEL in state.bag:
        return Objective("professor", f"take the PARCEL back to the LAB in {places['hometown']}")
    if Flag.DELIVERED not in flags:
        return Objective("clerk", f"fetch the PARCEL from the SHOP in {places['market']}")
    if Flag.RIVAL not in flags:
        return Objective("rival", f"find the north way out of {places['woods']}")
    if Item.LAMP not in state.bag and state.map not in _BEYOND_THE_DARK:
        return Objective("keeper", "get a LAMP at the LODGE")
    if Flag.MINER not in flags:
        return Objective("miner", f"find the ladder out of {places['cave']}")
    # The nurse is on the way to the hall; from inside it, only a bad wound is worth the walk.
    share_needed = 2 / 3 if state.map == "hall" else 1
    if state.own and state.own.hp < share_needed * state.own.max_hp:
        return Objective("medic", f"see the NURSE on {places['summit']}")
    if Flag.PASSWORD_GIVEN not in flags:
        return Objective("guard", "give the password at the HALL")
    if Flag.PUPIL not in flags:
        return Objective("pupil", "get past the PUPIL in the HALL")
    return Objective("leader", f"beat {names.leader} in the HALL")


def notes(state: GameState, names: Names) -> str:
    """Only what a player could know by now."""
    places = names.places
    learned = {
        Flag.LEFT_HOME: "The white box on the floor at home is only a doormat. Leave rooms downwards.",
        Flag.STARTER: f"Companion: {state.companion}, from {names.professor}.",
        Flag.PASSWORD_TOLD: (
            f"PASSWORD for the HALL guard: {' '.join(names.password)}. "
            f"{names.elder} by the pond in {places['hometown']} repeats it."
        ),
        Flag.SCOUT: f"Beat the SCOUT at the top of {places['meadow']}. Ledges only go down.",
        Flag.DELIVERED: "PARCEL delivered. That errand is done: do not go back to the SHOP.",
        Flag.RIVAL: f"Beat {names.rival}. Mighty hits: "
        + ", ".join(f"{TYPES[move]} on {TYPES[foe]}" for move, foe in enumerate(names.beats))
        + ".",
        Flag.LODGE_LEFT: "The LODGE door faces south. Go round the building; straight up leads back in.",
        Flag.CAVE_CROSSED: f"Through the cave, on {places['summit']}. A NURSE stands by the road.",
        Flag.PASSWORD_GIVEN: "The guard took the password.",
    }
    # A battle's wounds come and go too fast to be worth a rewrite.
    lines = [f"Goal: {objective(replace(state, own=None), names).aim}."]
    if state.bag:
        lines.append(f"Bag: {', '.join(item.name for item in state.bag)}.")
    return "\n".join([*lines, *(f"- {line}" for flag, line in learned.items() if flag in state.flags)])
