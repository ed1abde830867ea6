"""Asks each clearing's questions four times: with the notebook, the handoff, both and neither.

Grading is in probes.py, which reports import, and which therefore cannot import a hosted backend.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from harness.config import Config
from harness.errors import BadInput, Stop
from harness.lab.memory.asking import Asker, OnProgress, Prompt, Tell
from harness.lab.memory.probes import Asked
from harness.lab.memory.questions import Clearing, clearings
from harness.lab.memory.sheet import CHANNELS_SHOWN, FINGERPRINT, VERSION, WORDS, write_sheet
from harness.lab.memory.store import PROBES
from harness.lab.notes.history import Channel
from harness.runlog.run import Run

# The forecast allows this many tokens for each answer, and for its quote.
ANSWER_TOKENS, QUOTE_TOKENS = 4, 8


def probe_runs(
    runs: Sequence[Run], config: Config, *, tell: Tell, progress: OnProgress, dry_run: bool = False
) -> tuple[set[str], Stop | None]:
    """Ask the probes that are not stored yet.

    Return the ids under which `probe_results` lists this reader, and what stopped it early, if anything.
    """
    prompts = [prompt for run in runs for prompt in _prompts(run, tell)]
    if not prompts:
        raise BadInput("There is nothing to probe: that takes a scored game and at least one handoff.")
    asker = Asker(config, VERSION, FINGERPRINT, tell)
    with asker.opened(prompt.store for prompt in prompts):
        tell(asker.forecast(prompts))
        for done, prompt in enumerate(() if dry_run else prompts, 1):
            if not asker.stored(prompt):
                asker.ask(prompt)
                progress(done, len(prompts), asker.spent.known_cost_usd)
    return {reader["id"] for reader in asker.readers.values()}, asker.stop


def _prompts(run: Run, tell: Tell) -> list[Prompt]:
    game = run.manifest["game"]
    if not game:
        tell(f"{run.folder} is unscored: no referee logged the answers. `notes trace --reader` needs none.")
        return []
    return [prompt for clearing in clearings(run) for prompt in _four_ways(run, game["name"], clearing)]


def _four_ways(run: Run, game: str, clearing: Clearing) -> Iterator[Prompt]:
    """Yield one clearing's prompts. Ways that differ only by an empty channel share a prompt."""
    written = {channel: writing for channel, writing in clearing.memory.items() if writing.text.strip()}
    ways: dict[tuple[Channel, ...], list[str]] = {}
    for shown, channels in CHANNELS_SHOWN.items():
        ways.setdefault(tuple(channel for channel in channels if channel in written), []).append(shown)
    for channels, names in ways.items():
        text = write_sheet(game, {each: written[each].text for each in channels}, clearing.questions)
        memory: dict[Channel, str] = {each: written[each].name for each in channels}
        asked = Asked(clearing.turn, names, memory, clearing.questions)
        reply_tokens = len(clearing.questions) * (ANSWER_TOKENS + QUOTE_TOKENS * bool(memory))
        yield Prompt(run.folder / PROBES, WORDS["system"], text, asdict(asked), reply_tokens)
