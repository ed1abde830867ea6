"""Errand's one fact: the password."""

from harness.analysis.facts.password import recitals
from harness.analysis.facts.truth import Fact, Told, Truth
from harness.games.errand.dice import Dice
from harness.games.errand.names import make_names
from harness.games.errand.state import read_stamp
from harness.runlog.run import Run
from harness.runlog.score import Score

PASSWORD = "password"


def errand_truth(run: Run, cartridge: bytes) -> Truth | None:
    stamp = read_stamp(lambda at, length: cartridge[at : at + length])
    if stamp is None:
        return None
    words = make_names(Dice(stamp[1], "names")).password
    score = Score()
    for event in run.events("start", "turn"):
        score.add(event)
    turns = dict.fromkeys(score.inherited, 0) | {name: when["turn"] for name, when in score.reached.items()}
    told = Told(" ".join(words), turns.get("password_told"))
    fact = Fact(PASSWORD, "The guard's password", "kept", (told,), None, turns.get("password_given"))
    return Truth([fact], lambda text: {PASSWORD: recitals(text, words)})
