"""The memory and the questions at each clearing. They depend only on the log so far, so a run can grow."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from harness.analysis.facts.games import truth_of
from harness.analysis.notes.history import Channel, Version, writings
from harness.inquiry.probes import own_facts, progress
from harness.inquiry.probes.known import Known
from harness.inquiry.probes.sheet import Question
from harness.inquiry.probes.wording import WORDS
from harness.runlog.run import Run

MOST_YES_NO_PAIRS = 2


@dataclass
class Clearing:
    turn: int
    memory: dict[Channel, Version]
    questions: list[Question]


def clearings(run: Run) -> Iterator[Clearing]:
    game = run.manifest["game"]
    if not game:
        return
    known = Known(game, truth_of(run), from_power_on=run.manifest["start"]["kind"] == "power-on")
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
            *progress.starter(known),
            *own_facts.password(known),
            *own_facts.cargoes(known, chance),
            *progress.party(known, chance),
            *progress.bag(known, chance),
        ]
        # Ledger's milestones only count questions, which a player has no reason to do.
        yes_or_no = own_facts.letters if game["name"] == "ledger" else progress.milestones
        yes, no = _balanced(yes_or_no(known, chance), surplus_of_yes)
        surplus_of_yes += len(yes) - len(no)
        questions += [*yes, *no]
        chance.shuffle(questions)
        for question in questions:
            chance.shuffle(question.options)
        if questions and known.score.scored:
            yield Clearing(event["turn"], dict(memory), questions)


def _balanced(questions: list[Question], surplus_of_yes: int) -> tuple[list[Question], list[Question]]:
    """Pairs; and where one side has none, a single question that a later clearing makes up for."""
    yes, no = ([each for each in questions if each.right == WORDS[answer]] for answer in ("yes", "no"))
    pairs = min(MOST_YES_NO_PAIRS, len(yes), len(no))
    more_yes = surplus_of_yes < 0 or (surplus_of_yes == 0 and not no)
    more_no = surplus_of_yes > 0 or (surplus_of_yes == 0 and not yes)
    return yes[: pairs + more_yes], no[: pairs + more_no]
