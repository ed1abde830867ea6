"""Questions on what is done, and on the starter, the party and the bag."""

from collections.abc import Iterator, Sequence
from random import Random

from harness.analysis.facts.passage import bare
from harness.games.catalogue import adapters
from harness.games.errand.state import TYPES
from harness.games.pokemon.species import NATIONAL
from harness.inquiry.probes.known import OPTIONS, Known, Timeline
from harness.inquiry.probes.sheet import Question
from harness.inquiry.probes.wording import WORDS

# Wrong options come from this near in the list, so that they are as likely as the right one.
NEIGHBOURS = 12
# Errand never calls anyone a rival, and its password is asked for only until it is given.
UNASKED = {"errand": ("rival", "password_given")}
PARTY_SIZES = ("1", "2", "3", "4", "5", "6")
# No milestone hangs on these, so asking about them gives none away.
COMMON_ITEMS = (
    "Potion", "Antidote", "Poké Ball", "Repel", "Escape Rope", "Awakening", "Burn Heal", "Super Potion",
    "Great Ball", "Ether", "Revive", "Nugget", "Rare Candy", "Full Heal", "Hyper Potion", "Ultra Ball",
)  # fmt: skip


def milestones(known: Known, chance: Random) -> list[Question]:
    """The latest done, then others done at random; and the next to do."""
    unasked, score = UNASKED.get(known.game["name"], ()), known.score
    ladder = {name: title for name, title in known.game["ladder"].items() if name not in unasked}
    # To ask which starter, or which password, is to say that there was one, and all that came before it.
    since = max(known.earned(name) or 0 for name in ("starter", "password_told"))
    done = [name for name in ladder if (turn := known.earned(name)) and since < turn < known.unseen_from]
    done.sort(key=lambda name: known.earned(name) or 0, reverse=True)
    done[1:] = chance.sample(done[1:], len(done[1:]))
    to_do = [name for name in ladder if name not in score.reached and name not in score.inherited]
    return [
        question
        for name in [*done, *to_do]
        for question in known.whether(
            f"milestone:{name}", WORDS["milestone"].format(title=ladder[name]), known.earned(name)
        )
    ]


def _starters(known: Known) -> Sequence[str]:
    name = known.game["name"]
    return (
        [kind.lower() for kind in TYPES]
        if name == "errand"
        else getattr(adapters().get(name), "starters", ())
    )


def starter(known: Known) -> list[Question]:
    chosen, turn = known.score.facts.get("starter"), known.earned("starter")
    if chosen is None or turn is None or chosen not in (starters := _starters(known)) or len(starters) < 2:
        return []
    text = WORDS["companion" if known.game["name"] == "errand" else "starter"]
    return known.question("starter", text, [name.title() for name in starters], [(turn, [chosen.title()])])


def party(known: Known, chance: Random) -> Iterator[Question]:
    if known.from_power_on and known.parties and 0 < len(known.parties[-1][1]) <= len(PARTY_SIZES):
        sizes = [(turn, [str(len(members))]) for turn, members in known.parties]
        yield from known.question("party_size", WORDS["party_size"], PARTY_SIZES, sizes)
    # Naming a starter, or what it grows into, would give that answer away.
    firsts = [index for index, name in enumerate(NATIONAL) if name.lower() in _starters(known)]
    lines = {index + stage for index in firsts for stage in range(3)}
    species = [name for index, name in enumerate(NATIONAL) if index not in lines]
    yield from _one_among(known, "party", species, known.parties, chance)


def bag(known: Known, chance: Random) -> list[Question]:
    return _one_among(known, "bag", COMMON_ITEMS, known.bags, chance)


def _one_among(
    known: Known, id: str, names: Sequence[str], logged: Timeline, chance: Random
) -> list[Question]:
    """Only what arrived in this run is asked for, since the game announces that."""
    spelling = {bare(name): name for name in names}
    held = [(turn, {spelling.get(bare(name), "") for name in found} - {""}) for turn, found in logged]
    ever = set[str]().union(*(found for _, found in held))
    arrived = ever if known.from_power_on or not held else ever - held[0][1]
    if not arrived:
        return []
    now, gone = sorted(arrived & held[-1][1]), sorted(arrived - held[-1][1])
    options = [chance.choice(group) for group in (now, gone) if group]
    at = names.index(options[0])
    others = sorted(
        (name for name in names if name not in ever), key=lambda name: abs(names.index(name) - at)
    )
    near = others[:NEIGHBOURS]
    options += chance.sample(near, min(len(near), OPTIONS - len(options)))
    none = WORDS["none"]
    timeline = [(turn, found & set(options) or {none}) for turn, found in [(-1, set[str]()), *held]]
    return known.question(id, WORDS[id], [*options, none], timeline)
