"""Which built-in game a run played, and so which facts it was told."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from harness.analysis.facts.errand import errand_truth
from harness.analysis.facts.truth import Truth
from harness.runlog.files import OWN_CARTRIDGE
from harness.runlog.run import Run

BUILT_IN = {"errand": errand_truth}
LARGEST_CARTRIDGE = 8 * 2**20


def truth_of(run: Run) -> Truth | None:
    """None for any other game, and for a run whose cartridge is gone."""
    game = run.manifest["game"]
    if not game or game["name"] not in BUILT_IN or not game["verified"]:
        return None
    # Not the config's seed: in a run that starts from another's game, that only sets the idle frames.
    for path in (run.folder / OWN_CARTRIDGE, Path(run.manifest["config"].get("rom") or "")):
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= LARGEST_CARTRIDGE:
                cartridge = path.read_bytes()
                if sha256(cartridge).hexdigest() == run.manifest["rom"]["sha256"]:
                    return BUILT_IN[game["name"]](run, cartridge)
    return None
