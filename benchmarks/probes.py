"""What probing 2,000 turns costs beside the run, and how a reader that takes the first option scores.

python -m benchmarks.probes
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import harness
from benchmarks.workload import MODEL, OUTPUT_TOKENS, Figure, Player, prose, serving, single_presses
from harness.config import Config
from harness.games.errand.world import make_world
from harness.lab.memory.probes import probe_results
from harness.lab.memory.probing import probe_runs
from harness.lab.memory.questions import clearings
from tests.lab.memory.readers import answering

TURNS = 2000
QUOTE_CHARACTERS = 30
PASSWORD = " ".join(make_world(0).names.password)


def first_option_quoting(lines: list[str], question: str, options: list[str]) -> tuple[str, str]:
    """Choose the first option, and quote a line whenever one is shown, which makes replies costly."""
    return options[0], lines[0][:QUOTE_CHARACTERS] if lines else ""


def figures(folder: Path) -> Iterator[Figure]:
    player: Any = Player(single_presses())

    def knows_the_password(seen: Any) -> Any:
        """Add the password to each handoff. The workload skips past it, so it would not be asked for."""
        said = player(seen)
        return replace(said, text=f"{said.text} {PASSWORD}") if seen.is_handoff else said

    with serving(knows_the_password):
        run = harness.run(model=MODEL, max_turns=TURNS, out=folder / "probed")
    with serving(answering(first_option_quoting, prose(0, 4 * OUTPUT_TOKENS))) as served:
        probe_runs([run], Config(model=MODEL), tell=print, progress=lambda *_: None)
    [result] = probe_results(run)
    played, probed = run.summary()["cost_usd"], result["cost_usd"]
    holds = probed < played / 10 and abs(probed - served.server.bill.usd) < 1e-6
    name = f"Probing {TURNS:,} turns ({served.server.count} requests)"
    yield Figure(name, f"${probed:.2f}, {probed / played:.1%}", f"${played:.2f}", "under 10%", holds)

    questions = [question for clearing in clearings(run) for question in clearing.questions]
    chance = sum(1 / len(question.options) for question in questions) / len(questions)
    outcomes = Counter(result["by_channel"]["neither"])
    right = outcomes["right"] / outcomes.total()
    yield Figure(
        f"The first option, of {len(questions)} questions", f"{right:.0%}", f"{chance:.0%}", "none", None
    )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        print(*figures(Path(scratch)), sep="\n")
