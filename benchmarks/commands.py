"""Times every command, from the command line and from Python, on a small and a large input.

Each input is an entry of two runs of Errand, which the scripted server plays at one press a turn. Each
figure is the wall time of a new process, so it includes the imports.
"""

import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.workload import VHARNESS, Player, serving, single_presses
from harness.runlog.run import find_runs

EVENT = "official: true\nmodels: [kimi-k3.yaml]\nprotocol: blank-page-v1\nrom: errand\nseeds: 2\n"
# Each command, with the Python call that does the same. `run` is one of the runs in the folder `entry`.
JOBS = {
    "--help": None,
    "runs entry": "table('runs', 'entry')",
    "show run": "open_run('run').summary()",
    "score run": "score('run')",
    "stalls entry": "stalls('entry')",
    "notes log run": "table('notes', 'run')",
    "notes show run": "open_run('run').notes({turns})",
    "notes diff run@v1 run": None,
    "notes stats entry": None,
    "notes trace run": "trace_notes('run')",
    "notes export run out/notes": None,
    "memory run": "memory('run')",
    "protocol diff blank-page-v1 run": None,
    "export run out/turns.csv": "export('run', 'out/turns.csv')",
    "export run out/run.html": "export('run', 'out/run.html')",
    "export run out/copy": "export('run', 'out/copy')",
    "export run out/run.gif": "export('run', 'out/run.gif')",
    "export run out/run.mp4": "export('run', 'out/run.mp4')",
    "export entry out/entry.zip": "export('entry', 'out/entry.zip')",
    "import notes --out out/imported": "import_runs('notes', 'out/imported')",
    "report entry --out out/report": "report('entry', out='out/report')",
    "verify run": "verify('run')",
    "leaderboard event.yaml entry --out out/site": "leaderboard('event.yaml', 'entry', out='out/site')",
    "resume run --max-turns {turns}": "resume('run', max_turns={turns})",
    "fork run --turn {turns} --max-turns 1 --out out/f": "fork('run', {turns}, max_turns=1, out='out/f')",
    "suite event.yaml --dry-run": "suite('event.yaml', dry_run=True)",
    "whatif run --turn {turns} --fresh --add Hello --dry-run": (
        "whatif('run', {turns}, fresh=True, add=['Hello'], dry_run=True)"
    ),
}


def seconds(folder: Path, *command: str) -> float:
    """Return how long a command takes in `folder`, with an empty out/ to write in."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()
    started = time.perf_counter()
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if ended.returncode:
        raise SystemExit(f"{shlex.join(command)} failed: {ended.stderr}")
    return time.perf_counter() - started


def prepare(folder: Path, turns: int) -> None:
    """Play the entry, and put a copy of its first run and of that run's notes beside it."""
    folder.mkdir()
    (folder / "event.yaml").write_text(f"{EVENT}max_turns: {turns}\n", encoding="utf-8")
    seconds(folder, VHARNESS, "suite", "event.yaml", "--out", "entry", "--jobs", "1")
    shutil.copytree(find_runs([folder / "entry"])[0], folder / "run")
    seconds(folder, VHARNESS, "notes", "export", "run", "notes")


@click.command()
@click.option("--small", default=30, help="The turns of a small run.")
@click.option("--large", default=600, help="The turns of a large run.")
def main(small: int, large: int) -> None:
    """Print the seconds that each command takes, as a Markdown table."""
    with TemporaryDirectory() as scratch, serving(Player(single_presses())):
        folders = {turns: Path(scratch, str(turns)) for turns in (small, large)}
        for turns, folder in folders.items():
            prepare(folder, turns)
        click.echo(f"| Command | {small:,} turns | {large:,} turns | Python, {small:,} | Python, {large:,} |")
        click.echo("| --- " * 5 + "|")
        for command, call in JOBS.items():
            times = [
                seconds(folder, VHARNESS, *command.format(turns=turns).split())
                for turns, folder in folders.items()
            ]
            times += [
                seconds(folder, sys.executable, "-c", f"import harness; harness.{call.format(turns=turns)}")
                for turns, folder in folders.items()
                if call
            ]
            cells = [f"{each:.1f}" for each in times] + [""] * (4 - len(times))
            click.echo(f"| `{command.format(turns='N')}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
