"""Which built-in game a run played, and so which facts it was told."""

from harness.analysis.facts.errand import errand_truth
from harness.analysis.facts.ledger import ledger_truth
from harness.analysis.facts.truth import Truth
from harness.runlog.run import Run

BUILT_IN = {"errand": errand_truth, "ledger": ledger_truth}


def truth_of(run: Run) -> Truth | None:
    """None for any other game, and for a run of Errand whose cartridge is gone."""
    game = run.manifest["game"]
    return BUILT_IN[game["name"]](run) if game and game["name"] in BUILT_IN else None
