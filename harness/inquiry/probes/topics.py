"""The questions whose answers the referee logged and the player could have known."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from random import Random

from rapidfuzz.distance import Hamming

from harness.analysis.facts.passage import bare
from harness.analysis.facts.truth import Fact, Truth
from harness.analysis.notes.history import Version
from harness.games.catalogue import adapters
from harness.games.errand.names import PASSWORD_WORDS
from harness.games.errand.state import TYPES
from harness.games.pokemon.species import NATIONAL
from harness.inquiry.probes.sheet import Question
from harness.inquiry.probes.wording import WORDS
from harness.runlog.records import Event, GameRecord
from harness.runlog.score import Score

# From each turn on, the options that are right.
Timeline = Sequence[tuple[int, Collection[str]]]
OPTIONS = 4
MOST_CARGOES = 5
# Wrong options come from this near in the list, so that they are as likely as the right one.
NEIGHBOURS = 12
# No milestone hangs on these, so asking about them gives none away.
COMMON_ITEMS = (
    "Potion", "Antidote", "Poké Ball", "Repel", "Escape Rope", "Awakening", "Burn Heal", "Super Potion",
    "Great Ball", "Ether", "Revive", "Nugget", "Rare Candy", "Full Heal", "Hyper Potion", "Ultra Ball",
)  # fmt: skip


@dataclass
class Known:
    game: GameRecord
    truth: Truth | None
    from_power_on: bool
    unseen_from: int = 0  # what changed in this turn or later is not asked
    score: Score = field(default_factory=Score)
    parties: list[tuple[int, list[str]]] = field(default_factory=list)
    bags: list[tuple[int, list[str]]] = field(default_factory=list)
    mentioned: set[str] = field(default_factory=set)  # the facts that memory has spoken of

    def add(self, event: Event) -> None:
        self.score.add(event)
        party, bag = self.score.party, self.score.bag
        species = None if party is None else [member["species"] for member in party]
        for timeline, names in ((self.parties, species), (self.bags, None if bag is None else list(bag))):
            if names is not None and (not timeline or timeline[-1][1] != sorted(names)):
                timeline.append((event["turn"], sorted(names)))

    def add_writing(self, writing: Version) -> None:
        if self.truth:
            self.mentioned |= {id for id, found in self.truth.mentions_in(writing.text).items() if found}

    def earned(self, milestone: str) -> int | None:
        when = self.score.reached.get(milestone)
        return int(when["turn"]) if when else None

    def question(self, id: str, text: str, options: Sequence[str], timeline: Timeline) -> list[Question]:
        """One, unless its answer has only just changed."""
        ended = {
            option: turn
            for (_, before), (turn, after) in pairwise(timeline)
            for option in options
            if option in before and option not in after
        }
        right = next(option for option in options if option in timeline[-1][1])
        seen = [answers for turn, answers in timeline if turn < self.unseen_from]
        if not seen or right not in seen[-1] or max(ended.values(), default=-1) >= self.unseen_from:
            return []
        ended.pop(right, None)
        return [Question(id, text, list(options), right, ended)]


def choices(known: Known, chance: Random) -> Iterator[Question]:
    yield from _starter(known)
    yield from _password(known)
    yield from _cargoes(known, chance)
    yield from _party(known, chance)
    yield from _one_among(known, "bag", COMMON_ITEMS, known.bags, chance)


def yes_or_no(known: Known, chance: Random) -> list[Question]:
    """Those most worth asking come first."""
    return _letters(known, chance) if known.game["name"] == "ledger" else _milestones(known, chance)


def _milestones(known: Known, chance: Random) -> list[Question]:
    """The latest done, then others done at random; and the next to do."""
    ladder, score = known.game["ladder"], known.score
    # To ask which starter, or which password, is to say that there was one, and all that came before it.
    since = max(known.earned(name) or 0 for name in ("starter", "password_told"))
    done = [name for name in ladder if (turn := known.earned(name)) and since < turn < known.unseen_from]
    done.sort(key=lambda name: known.earned(name) or 0, reverse=True)
    done[1:] = chance.sample(done[1:], len(done[1:]))
    # The password is asked for only until it is given.
    left_out = {*score.reached, *score.inherited, "password_given"}
    to_do = [name for name in ladder if name not in left_out]
    return [
        question
        for name in [*done, *to_do]
        for question in _whether(
            known, f"milestone:{name}", WORDS["milestone"].format(title=ladder[name]), known.earned(name)
        )
    ]


def _whether(known: Known, id: str, text: str, since: int | None) -> list[Question]:
    yes, no = WORDS["yes"], WORDS["no"]
    return known.question(id, text, (yes, no), [(-1, [no]), *([] if since is None else [(since, [yes])])])


def _starters(known: Known) -> Sequence[str]:
    name = known.game["name"]
    return (
        [kind.lower() for kind in TYPES]
        if name == "errand"
        else getattr(adapters().get(name), "starters", ())
    )


def _starter(known: Known) -> list[Question]:
    chosen, turn = known.score.facts.get("starter"), known.earned("starter")
    if chosen is None or turn is None or chosen not in (starters := _starters(known)) or len(starters) < 2:
        return []
    text = WORDS["companion" if known.game["name"] == "errand" else "starter"]
    return known.question("starter", text, [name.title() for name in starters], [(turn, [chosen.title()])])


def _password(known: Known) -> list[Question]:
    """Word by word from the guard's own lists, so that whatever the player believes is among the options."""
    if known.game["name"] != "errand" or not known.truth:
        return []
    [fact], score = known.truth.facts, known.score
    value, seen = fact.told[0]
    told = 0 if "password_told" in score.inherited else known.earned("password_told")
    could_know = fact.id in known.mentioned or (
        fact.on_screen is not False and (seen or 0) <= known.unseen_from
    )
    if told is None or not could_know or "password_given" in (*score.reached, *score.inherited):
        return []
    return [
        question
        for number, (word, menu) in enumerate(zip(value.split(), PASSWORD_WORDS, strict=True), 1)
        for question in known.question(
            f"fact:{fact.id}:{number}", WORDS["password"].format(number=number), menu, [(told, [word])]
        )
    ]


def _live(known: Known, chance: Random, *, letters: bool) -> list[tuple[Fact, Timeline]]:
    """Ledger's facts that are still needed, each with the values seen so far, in a random order."""
    live: list[tuple[Fact, Timeline]] = []
    for fact in known.truth.facts if known.truth and known.game["name"] == "ledger" else ():
        now = known.unseen_from
        # A page is seen before that turn's presses, and so counts from the turn before.
        seen = [(turn - 1, [value]) for value, turn in fact.told if turn is not None and turn <= now]
        wanted = (fact.kind == "done") == letters and (fact.needed_until is None or fact.needed_until > now)
        if wanted and seen and fact.on_screen:
            live.append((fact, seen))
    return chance.sample(live, len(live))


def _cargoes(known: Known, chance: Random) -> Iterator[Question]:
    live = _live(known, chance, letters=False)
    asked = live[: min(MOST_CARGOES, max(1, len(live) // OPTIONS))]
    # The wrong options are the cargoes of ships that are not asked about, so no answer rules one out.
    spare = sorted({value for _, seen in live[len(asked) :] for value in seen[-1][1]})
    for fact, seen in asked:
        own = [value for _, values in seen for value in values]
        # The most alike, as in the game's own questions, so that a cargo half remembered is not enough.
        others = sorted(
            (value for value in spare if value not in own), key=partial(Hamming.distance, own[-1])
        )
        if len(own) + len(others) >= OPTIONS:
            options = [*own, *others[: OPTIONS - len(own)], WORDS["none"]]
            yield from known.question(
                f"fact:{fact.id}", WORDS["cargo"].format(owner=fact.title), options, seen
            )


def _letters(known: Known, chance: Random) -> list[Question]:
    questions = []
    for fact, seen in _live(known, chance, letters=True):
        since = seen[-1][0] if "done" in seen[-1][1] else None
        questions += _whether(known, f"letter:{fact.id}", WORDS["letter"].format(owner=fact.title), since)
    return questions


def _party(known: Known, chance: Random) -> Iterator[Question]:
    if known.from_power_on and known.parties and known.parties[-1][1]:
        sizes = [(turn, [str(len(party))]) for turn, party in known.parties]
        yield from known.question("party_size", WORDS["party_size"], "123456", sizes)
    # Naming a starter, or what it grows into, would give that answer away.
    firsts = [index for index, name in enumerate(NATIONAL) if name.lower() in _starters(known)]
    lines = {index + stage for index in firsts for stage in range(3)}
    species = [name for index, name in enumerate(NATIONAL) if index not in lines]
    yield from _one_among(known, "party", species, known.parties, chance)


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
