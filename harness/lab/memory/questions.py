"""Chooses the probes' questions at each clearing, from what the referee logged.

The questions depend only on the log so far, so a run can grow without any being paid for again.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from random import Random

from harness.games.catalogue import Traits, traits_of
from harness.games.errand.story import PASSWORD_WORDS
from harness.games.ledger.schedule import CRATES
from harness.games.pokemon.names import NATIONAL
from harness.lab.memory.facts import truth_of
from harness.lab.memory.passage import TrackedFact, Truth, bare
from harness.lab.memory.sheet import WORDS, ProbeQuestion
from harness.lab.notes.history import Channel, Version, writings
from harness.runlog.records import Event
from harness.runlog.run import Run
from harness.runlog.summary import Score

# Each entry is a turn, and the options that are right from that turn on.
Timeline = Sequence[tuple[int, Collection[str]]]
OPTIONS = 4

MOST_CARGOES = 5

# Wrong options come from this many neighbours in the list, so that they are as plausible as the right one.
NEIGHBOURS = 12
PARTY_SIZES = ("1", "2", "3", "4", "5", "6")
# No milestone depends on these items, so asking about them gives none away.
COMMON_ITEMS = (
    "Potion", "Antidote", "Poké Ball", "Repel", "Escape Rope", "Awakening", "Burn Heal", "Super Potion",
    "Great Ball", "Ether", "Revive", "Nugget", "Rare Candy", "Full Heal", "Hyper Potion", "Ultra Ball",
)  # fmt: skip

MOST_YES_NO_PAIRS = 2


@dataclass
class _Knowledge:
    """What the player could have known so far, by the referee's log."""

    traits: Traits
    ladder: Mapping[str, str]  # the title of each milestone
    truth: Truth | None
    from_power_on: bool
    unseen_from: int = 0  # what changed in this turn or later is not asked
    score: Score = field(default_factory=Score)
    parties: list[tuple[int, list[str]]] = field(default_factory=list)
    bags: list[tuple[int, list[str]]] = field(default_factory=list)
    mentioned: set[str] = field(default_factory=set)  # the facts that memory has spoken of

    def add(self, event: Event) -> None:
        """Take in the next event, and note any change to the party or the bag."""
        self.score.add(event)
        party, bag = self.score.party, self.score.bag
        species = None if party is None else [member["species"] for member in party]
        for timeline, names in ((self.parties, species), (self.bags, None if bag is None else list(bag))):
            if names is not None and (not timeline or timeline[-1][1] != sorted(names)):
                timeline.append((event["turn"], sorted(names)))

    def add_writing(self, writing: Version) -> None:
        """Note which facts a notebook version or handoff speaks of."""
        if self.truth:
            self.mentioned |= {id for id, found in self.truth.mentions_in(writing.text).items() if found}

    def earned(self, milestone: str) -> int | None:
        """Return the turn in which this run reached a milestone, or None if it has not."""
        when = self.score.reached.get(milestone)
        return int(when["turn"]) if when else None

    def question(self, id: str, text: str, options: Sequence[str], timeline: Timeline) -> list[ProbeQuestion]:
        """Return the question in a list, which is empty if the player has not yet seen its latest answer."""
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
        return [ProbeQuestion(id, text, list(options), right, ended)]

    def whether(self, id: str, text: str, since: int | None) -> list[ProbeQuestion]:
        """Return a yes-or-no question whose answer became yes at the turn `since`, as `question` does."""
        yes, no = WORDS["yes"], WORDS["no"]
        return self.question(id, text, (yes, no), [(-1, [no]), *([] if since is None else [(since, [yes])])])


@dataclass
class Clearing:
    """A turn at which the conversation was cleared, with the memory that remained and the questions on it."""

    turn: int
    memory: dict[Channel, Version]
    questions: list[ProbeQuestion]


def clearings(run: Run) -> Iterator[Clearing]:
    """Yield each clearing of a scored run that has a question to ask."""
    game = run.manifest["game"]
    if not game:
        return
    from_power_on = run.manifest["start"]["kind"] == "power-on"
    known = _Knowledge(traits_of(game["name"]), game["ladder"], truth_of(run), from_power_on)
    written = iter(writings(run))
    memory: dict[Channel, Version] = {}
    surplus_of_yes = 0
    for event in run.events("start", "turn", "handoff"):
        known.add(event)
        if event["type"] != "handoff":
            continue
        for writing in written:
            memory[writing.channel] = writing
            known.add_writing(writing)
            if writing.channel == "handoff" and writing.number:
                break
        # The player has not seen what its last presses did, nor the turns that a forced handoff left out.
        known.unseen_from = event["turn"] - event.get("dropped_turns", 0)
        chance = Random(f"{run.manifest['config']['seed']} {event['turn']}")
        questions = [
            *_starter(known),
            *_password(known),
            *_cargoes(known, chance),
            *_party(known, chance),
            *_one_among(known, "bag", COMMON_ITEMS, known.bags, chance),
        ]
        # Ledger's milestones only count questions, which a player has no reason to do.
        yes_or_no = _letters if known.traits.has_recall else _milestones
        yes, no = _balanced(list(yes_or_no(known, chance)), surplus_of_yes)
        surplus_of_yes += len(yes) - len(no)
        questions += [*yes, *no]
        chance.shuffle(questions)
        for question in questions:
            chance.shuffle(question.options)
        if questions and known.score.scored:
            yield Clearing(event["turn"], dict(memory), questions)


def _balanced(
    questions: list[ProbeQuestion], surplus_of_yes: int
) -> tuple[list[ProbeQuestion], list[ProbeQuestion]]:
    """Return as many questions answered yes as answered no.

    If one side has none, a single question of the other is kept, and a later clearing makes up for it.
    """
    yes, no = ([each for each in questions if each.right == WORDS[answer]] for answer in ("yes", "no"))
    pairs = min(MOST_YES_NO_PAIRS, len(yes), len(no))
    more_yes = surplus_of_yes < 0 or (surplus_of_yes == 0 and not no)
    more_no = surplus_of_yes > 0 or (surplus_of_yes == 0 and not yes)
    return yes[: pairs + more_yes], no[: pairs + more_no]


def _password(known: _Knowledge) -> Iterator[ProbeQuestion]:
    """Ask for each word of Errand's password, with the guard's own lists as options."""
    if known.traits.facts != "password" or not known.truth:
        return
    [fact], score = known.truth.facts, known.score
    value, seen, _ = fact.told[0]
    told = 0 if "password_told" in score.inherited else known.earned("password_told")
    could_know = fact.id in known.mentioned or (
        fact.on_screen is not False and (seen or 0) <= known.unseen_from
    )
    if told is None or not could_know or "password_given" in (*score.reached, *score.inherited):
        return
    for number, (word, menu) in enumerate(zip(value.split(), PASSWORD_WORDS, strict=True), 1):
        text, options = WORDS["password"].format(number=number), [*menu, WORDS["none"]]
        yield from known.question(f"fact:{fact.id}:{number}", text, options, [(told, [word])])


def _live(known: _Knowledge, chance: Random, *, of_letters: bool) -> list[tuple[TrackedFact, Timeline]]:
    """Return Ledger's facts that are still needed, each with the values seen so far, in a random order."""
    live: list[tuple[TrackedFact, Timeline]] = []
    for fact in known.truth.facts if known.truth and known.traits.facts == "cargoes" else ():
        now = known.unseen_from
        # A page is seen before that turn's presses, and so counts from the turn before.
        told = [each for each in fact.told if each.true_from is not None and each.true_from <= now]
        seen = [(turn - 1, [value]) for value, turn, _ in told if turn is not None and turn <= now]
        needed = fact.needed_until is None or fact.needed_until > now
        if (fact.kind == "done") == of_letters and needed and seen and len(seen) == len(told):
            live.append((fact, seen))
    return chance.sample(live, len(live))


def _cargoes(known: _Knowledge, chance: Random) -> Iterator[ProbeQuestion]:
    """Ask for one crate of each ship, as the game does, and for the same crate at every clearing."""
    live = _live(known, chance, of_letters=False)
    places = {fact.id: Random(fact.id).randrange(CRATES) for fact, _ in live}
    for fact, seen in live[:MOST_CARGOES]:
        at = places[fact.id]
        timeline = [(turn, [cargo.split()[at] for cargo in cargoes]) for turn, cargoes in seen]
        own = {crate for _, crates in timeline for crate in crates}
        # Wrong options are other ships' numbers that are not asked for, so recognising one is not enough.
        spare = {
            crate
            for other, _ in live
            for index, crate in enumerate(other.value_at(known.unseen_from).split())
            if index != places[other.id] and not any(crate in told.value for told in fact.told)
        }
        if len(own) + len(spare) >= OPTIONS:
            options = [*sorted(own), *chance.sample(sorted(spare), OPTIONS - len(own)), WORDS["none"]]
            text = WORDS["cargo"].format(owner=fact.title, number=at + 1)
            yield from known.question(f"fact:{fact.id}", text, options, timeline)


def _letters(known: _Knowledge, chance: Random) -> Iterator[ProbeQuestion]:
    """Ask whether each of Ledger's letters has been delivered."""
    for fact, seen in _live(known, chance, of_letters=True):
        since = seen[-1][0] if "done" in seen[-1][1] else None
        yield from known.whether(f"letter:{fact.id}", WORDS["letter"].format(owner=fact.title), since)


def _milestones(known: _Knowledge, chance: Random) -> Iterator[ProbeQuestion]:
    """Ask about the latest milestone reached, then earlier ones at random, then those still to come."""
    score = known.score
    ladder = {name: title for name, title in known.ladder.items() if name not in known.traits.unasked}
    # A question on the starter or the password gives away that milestone, and all that came before it.
    since = max(known.earned(name) or 0 for name in ("starter", "password_told"))
    done = [name for name in ladder if (turn := known.earned(name)) and since < turn < known.unseen_from]
    done.sort(key=lambda name: known.earned(name) or 0, reverse=True)
    done[1:] = chance.sample(done[1:], len(done[1:]))
    to_do = [name for name in ladder if name not in score.reached and name not in score.inherited]
    for name in [*done, *to_do]:
        text = WORDS["milestone"].format(title=ladder[name])
        yield from known.whether(f"milestone:{name}", text, known.earned(name))


def _starter(known: _Knowledge) -> list[ProbeQuestion]:
    """Ask which starter the player chose, if the game offered several."""
    chosen, turn = known.score.facts.get("starter"), known.earned("starter")
    if (
        chosen is None
        or turn is None
        or chosen not in (starters := known.traits.starters)
        or len(starters) < 2
    ):
        return []
    text = WORDS[known.traits.starter_word]
    return known.question("starter", text, [name.title() for name in starters], [(turn, [chosen.title()])])


def _party(known: _Knowledge, chance: Random) -> Iterator[ProbeQuestion]:
    """Ask how large the party is, and which species is in it."""
    if known.from_power_on and known.parties and 0 < len(known.parties[-1][1]) <= len(PARTY_SIZES):
        sizes = [(turn, [str(len(members))]) for turn, members in known.parties]
        yield from known.question("party_size", WORDS["party_size"], PARTY_SIZES, sizes)
    # Naming a starter, or what it grows into, would give that answer away.
    firsts = [index for index, name in enumerate(NATIONAL) if name.lower() in known.traits.starters]
    lines = {index + stage for index in firsts for stage in range(3)}
    species = [name for index, name in enumerate(NATIONAL) if index not in lines]
    yield from _one_among(known, "party", species, known.parties, chance)


def _one_among(
    known: _Knowledge, id: str, names: Sequence[str], logged: Timeline, chance: Random
) -> list[ProbeQuestion]:
    """Ask which of several names is held. Only what arrived in this run counts: the game announced it."""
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
