"""The bill for 2,000 turns, against the least that these requests could cost."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.workload import MODEL, Figure, Player, ratio, serving, single_presses
from harness.config import Config
from harness.session.start import new_run
from tests.servers.seen import text_tokens

TURNS = 2000
SAVING_TURNS = 300  # about one game of Ledger


class Repeats:
    """Counts the tokens of whatever the request before also held, wherever in it that stood."""

    def __init__(self) -> None:
        self.tokens = 0
        self._player = Player(single_presses())
        self._before: Counter[tuple[str, int]] = Counter()

    def __call__(self, seen: Any) -> Any:
        head = seen.system + str(seen.tools)
        pieces = Counter([(head, text_tokens(head)), *((repr(m), m.tokens) for m in seen.messages)])
        self.tokens += sum(tokens * times for (_, tokens), times in (pieces & self._before).items())
        self._before = pieces
        return self._player(seen)


def _saving(folder: Path) -> Figure:
    """Return the bill under bounded-v2 against that under bounded-v1, for the same replies."""
    cents = []
    for protocol in ("bounded-v2", "bounded-v1"):
        config = Config(model=MODEL, protocol=protocol, max_turns=SAVING_TURNS)
        with serving(Player(single_presses())) as served, new_run(config, out=folder / protocol) as session:
            session.play()
        cents.append(100 * served.server.bill.usd)
    return ratio(f"Bill for {SAVING_TURNS} turns: `bounded-v2`", cents[0], cents[1], "cents", 0.75)


def figures(folder: Path) -> Iterator[Figure]:
    """Yield the bill under each protocol, and the saving of bounded-v2 over bounded-v1."""
    yield _saving(folder)
    for protocol in ("blank-page-v1", "blank-page-lean-v1"):
        repeats, config = Repeats(), Config(model=MODEL, protocol=protocol, max_turns=TURNS)
        with serving(repeats) as served, new_run(config, out=folder / protocol) as session:
            session.play()
        bill, rates = served.server.bill, served.server.wire.rates
        uncached = (bill.input_tokens * rates.input + bill.output_tokens * rates.output) / 1e6
        least = uncached - repeats.tokens * (rates.input - rates.cached) / 1e6
        logged = session.loop.totals.known_cost_usd
        yield Figure(
            f"Bill for {TURNS:,} turns: `{protocol}`",
            f"${logged:.2f} (uncached: ${uncached:.2f})",
            f"${least:.2f}",
            "within 2%",
            abs(logged / least - 1) <= 0.02 and abs(logged - bill.usd) < 1e-6,
        )
