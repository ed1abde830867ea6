"""Asks each clearing's questions four times: with the notebook, the handoff, both and neither."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from harness.analysis.notes.history import Channel, Version
from harness.config import Config
from harness.errors import BadInput, Stop
from harness.inquiry.asking import Asker, Progress, Prompt, Tell
from harness.inquiry.probes import wording
from harness.inquiry.probes.clearings import Clearing, clearings
from harness.inquiry.probes.results import Asked
from harness.inquiry.probes.sheet import CHANNELS_SHOWN, write_sheet
from harness.inquiry.store import PROBES
from harness.runlog.run import Run

ANSWER_TOKENS, QUOTE_TOKENS = 4, 8


def probe_runs(
    runs: Sequence[Run], config: Config, *, tell: Tell, progress: Progress, dry_run: bool = False
) -> tuple[str, Stop | None]:
    """The reader's id in `probe_results`, and what stopped it early, if anything."""
    prompts = [prompt for run in runs for prompt in _prompts(run, tell)]
    if not prompts:
        raise BadInput("There is nothing to probe: that takes a scored game and at least one handoff.")
    asker = Asker(config, wording.VERSION, wording.FINGERPRINT, tell)
    try:
        with asker.opened(dict.fromkeys(prompt.store for prompt in prompts)):
            tell(asker.forecast(prompts))
            for done, prompt in enumerate(() if dry_run else prompts, 1):
                if not asker.stored(prompt):
                    asker.ask(prompt)
                    progress(done, len(prompts), asker.spending.known_usd)
    except Stop as stop:
        return asker.reader["id"], stop
    return asker.reader["id"], None


def _prompts(run: Run, tell: Tell) -> list[Prompt]:
    game = run.manifest["game"]
    if not game:
        tell(f"{run.folder} is unscored: no referee logged the answers. `notes trace --reader` needs none.")
        return []
    return [prompt for clearing in clearings(run) for prompt in _four_ways(run, game["name"], clearing)]


def _four_ways(run: Run, game: str, clearing: Clearing) -> Iterator[Prompt]:
    written = {channel: writing for channel, writing in clearing.memory.items() if writing.text.strip()}
    ways: dict[tuple[Channel, ...], list[str]] = {}
    for shown, channels in CHANNELS_SHOWN.items():
        ways.setdefault(tuple(channel for channel in channels if channel in written), []).append(shown)
    for channels, names in ways.items():
        memory: dict[Channel, Version] = {channel: written[channel] for channel in channels}
        text = write_sheet(game, {name: each.text for name, each in memory.items()}, clearing.questions)
        asked = Asked(
            clearing.turn, names, {name: each.name for name, each in memory.items()}, clearing.questions
        )
        reply_tokens = len(clearing.questions) * (ANSWER_TOKENS + QUOTE_TOKENS * bool(memory))
        yield Prompt(run.folder / PROBES, wording.WORDS["system"], text, asdict(asked), reply_tokens)
