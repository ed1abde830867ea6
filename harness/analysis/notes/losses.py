"""Finds what a run's memory lost: a wiped notebook, a finished goal set again, a lesson learned twice."""

from collections.abc import Iterator
from typing import get_args

from harness.analysis.notes.findings import Finding, Pattern
from harness.analysis.notes.history import Version
from harness.analysis.notes.past import Past
from harness.analysis.notes.relearning import relearned
from harness.analysis.notes.revivals import revived
from harness.analysis.notes.wipes import wiped


def find_losses(versions: list[Version]) -> list[Finding]:
    """Give it notes and handoffs in the order written. The gravest patterns come first, then the surest."""
    order = get_args(Pattern)
    found = sorted(_findings(Past(versions)), key=lambda each: (order.index(each.pattern), -each.score))
    wipes = {finding.name for finding in found if finding.pattern == "wiped"}
    told: set[tuple[str | None, str | None]] = set()
    distinct = []
    for finding in found:
        goal = finding.revived
        ends = {
            (finding.name, finding.text),
            (goal.name, goal.text) if goal else (finding.back_name or finding.name, finding.back_text),
        }
        part_of_a_wipe = finding.pattern == "relearned" and finding.name in wipes
        if not part_of_a_wipe and not ends & told:
            distinct.append(finding)
        told |= ends
    return distinct


def _findings(past: Past) -> Iterator[Finding]:
    for index in range(len(past.writings)):
        found = [wiped(index, past)]
        for statement in past.news_in(index):
            if statement.role == "goal":
                found.append(revived(statement, index, past))
            elif statement.role in ("lesson", "plain"):
                found.append(relearned(statement, index, past))
        yield from filter(None, found)
        past.take_in(index)
