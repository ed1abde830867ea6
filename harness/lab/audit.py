"""Does the work of `notes trace`, `notes stats` and `memory`, over one run or many.

Each function returns what its command prints with --json. The code that asks a model, and the code that
groups runs into arms, are slow to import, so each is imported only when it is needed.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

from harness.errors import BadInput, HarnessError, Stop
from harness.lab.notes.history import without_stand_ins
from harness.lab.notes.stats import by_arm, mean_stats, notes_stats, total_losses, total_mentions, with_ratios
from harness.lab.notes.trace import trace_losses, trace_text
from harness.runlog.records import Json
from harness.runlog.run import Run, find_runs, is_run, open_run

Name = str | Path
Tell = Callable[[str], None]


def trace_notes(
    name: Name,
    text: str | None = None,
    *,
    top: int = 10,
    reader: Name | None = None,
    max_cost: float | str | None = None,
    trust: bool = False,
    tell: Tell,
    progress: Callable[[int, int, float], None],
    on_stop: Callable[[Stop], None],
) -> Json:
    """Return what a run's memory lost or, given `text`, when that entered and left it.

    `top` is the most findings to keep for a run, and 0 keeps all. `reader` is the config of a model that
    also reads the history; `on_stop` is called if it ends early. A folder of runs gives `arms` and `runs`.
    """
    if reader is not None and text is not None:
        raise BadInput("--reader looks for losses, and takes no TEXT. Leave one of them out.")
    if reader is None and max_cost is not None:
        raise BadInput("--max-cost caps what --reader spends. Without it, tracing is free.")
    by_run = _read_each([name], trace_losses if text is None else lambda run: trace_text(run, text), tell)
    traces = list(by_run.values())
    arms = None if is_run(name) else by_arm(traces, total_losses if text is None else total_mentions)
    for traced in traces if text is None else ():
        traced |= {"found": len(traced["findings"]), "findings": traced["findings"][: top or None]}
    if reader is not None:
        from harness.lab.memory.asking import reader_config
        from harness.lab.memory.reader import read_runs

        config = reader_config(reader, max_cost, trust)
        readings, stop = read_runs(list(by_run), config, tell=tell, progress=progress)
        for run, reading in zip(by_run, readings, strict=True):
            by_run[run]["reader"] = without_stand_ins(run, reading)
        if stop:
            on_stop(stop)
    return traces[0] if arms is None else {"arms": arms, "runs": traces}


def compare_notes(names: Sequence[Name], tell: Tell) -> list[Json] | Json:
    """Return each run's notes statistics in a list or, if any name is a folder of runs, `arms` and `runs`."""
    figures = list(_read_each(names, notes_stats, tell).values())
    if all(map(is_run, names)):
        return with_ratios(figures)
    return {"arms": with_ratios(by_arm(figures, mean_stats)), "runs": figures}


def check_memory(
    names: Sequence[Name],
    *,
    probe: Name | None = None,
    max_cost: float | str | None = None,
    dry_run: bool = False,
    on_run: Callable[[int, int], None] = lambda done, total: None,
    trust: bool = False,
    tell: Tell,
    progress: Callable[[int, int, float], None],
    on_stop: Callable[[Stop], None],
) -> Json:
    """Return flat lists of `runs`, `facts` and `probes`, whose entries each name their `run`.

    `probe` is the config of a model to ask, and then only its probes are listed. `on_stop` is called if the
    asking ends early, and `on_run` before each run's facts are followed.
    """
    from harness.lab.memory.facts import fact_lives, measures_of
    from harness.lab.memory.probes import probe_results

    if probe is None and (max_cost is not None or dry_run):
        raise BadInput("--max-cost and --dry-run go with --probe CONFIG. Without it, nothing is paid for.")
    runs = [Run(folder) for folder in find_runs(names)]
    readers = stop = None
    if probe is not None:
        from harness.lab.memory.asking import reader_config
        from harness.lab.memory.probing import probe_runs

        config = reader_config(probe, max_cost, trust)
        readers, stop = probe_runs(runs, config, tell=tell, progress=progress, dry_run=dry_run)
    if stop:
        on_stop(stop)
    report: Json = {"runs": [], "facts": [], "probes": [], "stop_reason": stop and stop.reason}
    for done, run in enumerate(runs):
        on_run(done, len(runs))
        lives, game, named = fact_lives(run), run.manifest["game"], {"run": str(run.folder)}
        about = {"game": game and game["name"], "player": run.player.name, "marks": run.player.marks}
        report["runs"].append({**named, **about, "measures": measures_of(lives)})
        report["facts"] += [named | asdict(life) for life in lives]
        results = probe_results(run)
        report["probes"] += [named | one for one in results if not readers or one["reader"]["id"] in readers]
    return report


def _read_each(names: Sequence[Name], read: Callable[[Run], Json], tell: Tell) -> dict[Run, Json]:
    """Read each run. If any name is a folder, each record gains its `arm`, and damaged runs are skipped."""
    if all(map(is_run, names)):
        return {run: without_stand_ins(run, read(run)) for run in map(open_run, names)}
    from harness.lab.reports.arms import arm_labels

    records: dict[Run, Json] = {}
    for folder in find_runs(names):
        try:
            run = Run(folder)
            records[run] = without_stand_ins(run, read(run))
        except HarnessError as error:
            tell(f"Warning: {error}")
    if not records:
        raise BadInput("No run could be read.")
    labels = arm_labels(list(records))
    return {run: record | {"arm": labels[run.folder]} for run, record in records.items()}
