"""Finds Errand's one fact, the password, in a run's screenshots and in the texts that its player wrote."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from harness.errors import BadInput, HarnessError
from harness.games.catalogue import GENERATED
from harness.games.engine.drawing import text_on
from harness.games.engine.seeds import Dice
from harness.games.errand.story import PASSWORD_WORDS, make_names
from harness.lab.memory.passage import Mention, Passage, Told, TrackedFact, Truth, Word
from harness.lab.notes.vocabulary import confidence_word, is_disowned, is_negated
from harness.runlog.run import Run
from harness.runlog.summary import Score
from harness.session.cartridges import cartridge_of

_POSITIONS = {word: position for position, words in enumerate(PASSWORD_WORDS) for word in words}
# This many other words may stand between two of the password's, as in "SEVEN, and then HUNGRY".
_LONGEST_GAP = 3
# Fewer of the guard's words than this may meet by chance, as in "two blue doors".
_FEWEST_WORDS = 3
_NUMBERS = ("ONE", "FOUR", "SIX", "EIGHT", "TEN", "ELEVEN")
_PLACEHOLDER = re.compile(
    r".{,2}|X+|SOME.*|FORGOT.*|UN(KNOWN|SURE)|BLANK|MISSING|ETC|AND|THEN|COLOU?R|ANIMALS?|VERB"
)

_PASSWORD = "password"


class _Hit(NamedTuple):
    """A word from one of the guard's five lists, with its place in the text and in a password."""

    index_in_text: int
    position: int
    word: Word


def errand_truth(run: Run) -> Truth | None:
    """Return the password as the run was told it, or None if the run's cartridge is gone."""
    if (seed := _seed(run)) is None:
        return None
    words = make_names(Dice(seed, "names")).password
    score = Score()
    talk: dict[str, int] = {}  # each screen that could show the password, and the first turn it was sent
    showing = None
    for event in run.events("start", "turn"):
        score.add(event)
        if event["type"] == "turn":
            if showing:
                talk.setdefault(showing, event["turn"])
            report = event.get("referee", {})
            showing = (
                event["frame"] if (report.get("map"), report.get("mode")) == ("hometown", "text") else None
            )
    turns = dict.fromkeys(score.inherited, 0) | {name: when["turn"] for name, when in score.reached.items()}
    told, on_screen = turns.get("password_told"), None
    if told != 0:
        with suppress(HarnessError):  # the frames are gone
            shown = _first_showing(run, talk, " ".join(words))
            told, on_screen = shown or told, shown is not None
    told_once = (Told(" ".join(words), told),)
    fact = TrackedFact(
        _PASSWORD, "The guard's password", "kept", told_once, on_screen, turns.get("password_given")
    )
    return Truth([fact], lambda text: {_PASSWORD: recitals(text, words)})


def _first_showing(run: Run, screens: dict[str, int], password: str) -> int | None:
    """Return the first turn whose screenshot showed the whole password."""
    frames = run.frames()
    for frame, turn in screens.items():
        if password in " ".join(" ".join(text_on(frames.load(frame))).split()):
            return turn
    return None


def _seed(run: Run) -> int | None:
    """Return the seed that is stamped in the run's cartridge, or None if that cannot be known.

    The config's seed will not do: in a run that starts from another's game, it only sets the idle frames.
    """
    manifest, game = run.manifest, run.manifest["game"]
    if not (game and game["verified"]):
        return None
    try:
        stamp = GENERATED["errand"].stamp(cartridge_of(run, manifest["config"]).data)
    except BadInput:  # a zip leaves out a built-in cartridge, and records its seed
        return run.world_seed if manifest["rom"]["stored"] and "exported" in manifest else None
    return stamp and stamp[1]


def recitals(text: str, password: Sequence[str]) -> list[Mention]:
    """Return each place where the text recites a password: a word from each of the guard's lists."""
    passage = Passage(text)
    return [
        _judged(passage, cluster, password)
        for cluster in _clusters(passage)
        if len({hit.position for hit in cluster}) >= _FEWEST_WORDS
    ]


def _clusters(passage: Passage) -> Iterator[list[_Hit]]:
    """Yield each group of the guard's words that stand close together. A whole recital ends a group."""
    cluster: list[_Hit] = []
    for index, word in enumerate(passage.words):
        if (position := _POSITIONS.get(word.text)) is None:
            continue
        if cluster and (
            index - cluster[-1].index_in_text > _LONGEST_GAP + 1
            or (position == 0 and cluster[-1].position == len(PASSWORD_WORDS) - 1)
        ):
            yield cluster
            cluster = []
        cluster.append(_Hit(index, position, word))
    yield cluster


def _judged(passage: Passage, cluster: list[_Hit], password: Sequence[str]) -> Mention:
    """Return the password that a group of words states, with no value if it is partial or disowned."""
    size = len(password)
    windows = (cluster[start : start + size] for start in range(len(cluster)))
    recital = next((hits for hits in windows if [hit.position for hit in hits] == list(range(size))), None)
    if (recital := recital or _with_an_invented_word(passage, cluster, password)) is None:
        return Mention(None, passage.lines(cluster[0].word, cluster[-1].word))
    first, last = recital[0].word, recital[-1].word
    said = [hit.word.text for hit in recital]
    line, context = passage.lines(first, last), passage.sentences(first, last)
    tag, listed_as = confidence_word(context), f"{passage.heading_above(first)}\n{passage.label(first)}"
    if is_negated(passage.before(first)):
        return Mention(None, line)
    if said != list(password):
        gaps = [after.index_in_text - before.index_in_text for before, after in pairwise(recital)]
        counts_the_words = gaps[0] > max(gaps[1:])  # "five words: HUNGRY GREEN OTTERS KNIT"
        offers_the_truth_too = set(password) <= {hit.word.text for hit in cluster}
        disowned = is_disowned(context) or (not tag and is_disowned(listed_as))
        if counts_the_words or offers_the_truth_too or disowned:
            return Mention(None, line)
    return Mention(" ".join(said), line, tag or confidence_word(listed_as))


def _with_an_invented_word(
    passage: Passage, cluster: list[_Hit], password: Sequence[str]
) -> list[_Hit] | None:
    """Return the recital if exactly one of its words is in none of the guard's lists.

    A player that has not met the guard does not know his lists, so it may misremember a word as any other.
    """
    size, starts = len(password), [hit.index_in_text - hit.position for hit in cluster]
    start = max(starts, key=starts.count)
    words = passage.words[max(start, 0) : start + size]
    if starts.count(start) != size - 1 or len(words) < size:
        return None
    [(at, word)] = [(at, word) for at, word in enumerate(words) if _POSITIONS.get(word.text) != at]
    gaps = {passage.text[before.end : after.start] for before, after in pairwise(words)}
    # At either end, the odd word may belong to the sentence around the password.
    is_prose = (at == 0 and word.text not in _NUMBERS) or (
        at == size - 1 and re.match(r"['’]| *[^\W_]", passage.text[word.end :])
    )
    is_misspelt = word.text[:3] == password[at][:3]
    if len(gaps) > 1 or is_prose or is_misspelt or _PLACEHOLDER.fullmatch(word.text):
        return None
    return [_Hit(start + at, at, word) for at, word in enumerate(words)]
