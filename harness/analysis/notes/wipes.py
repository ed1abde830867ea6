"""Tells whether a rewrite left the notebook all but empty."""

from harness.analysis.notes.findings import Finding
from harness.analysis.notes.past import Past
from harness.analysis.notes.statements import Statement

# A wipe leaves no more than this share of the text, of a notebook with this many statements.
MOST_LEFT, LEAST_STATEMENTS = 0.25, 2
# Shares of their words: of a statement that another sentence keeps, and of a notebook that is back.
KEPT, RESTORED = 0.6, 0.5
LOOK_AHEAD = 10  # writings


def wiped(index: int, past: Past) -> Finding | None:
    """What the handoff holds has only moved."""
    writings, weights, notebook = past.writings, past.weights, past.channels["notes"]
    if writings[index].channel != "notes" or len(notebook) < LEAST_STATEMENTS:
        return None
    before = writings[notebook[0].written_in[-1]]
    if len(writings[index].text.strip()) > MOST_LEFT * len(before.text):
        return None

    def is_in(statement: Statement, others: list[Statement]) -> bool:
        return any(weights.share(statement.terms, other.context) >= KEPT for other in others)

    held = past.statements[index] + [wording.statement for wording in past.channels["handoff"]]
    later = range(index + 1, min(index + 1 + LOOK_AHEAD, len(writings)))
    if later and (writings[later[0]].channel, writings[later[0]].turn) == ("handoff", writings[index].turn):
        held += past.statements[later[0]]
    lost = [wording for wording in notebook if not is_in(wording.statement, held)]
    if not lost:
        return None

    since = writings[min(wording.written_in[0] for wording in lost)]
    share = len(lost) / len(notebook)
    finding = Finding.of("wiped", before.text, "", share, since=since, last_in=before, at=writings[index])
    for again in later:
        back = sum(is_in(wording.statement, past.statements[again]) for wording in notebook)
        if writings[again].channel == "notes" and back >= RESTORED * len(notebook):
            return finding.came_back(writings[again], writings[again].text)
    return finding
