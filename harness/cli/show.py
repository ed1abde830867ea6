from typing import Any

import click

from harness.cli import _options as options
from harness.text import counted, duration, marked_player, one_line


@click.command("show")
@click.argument("run")
@options.as_json
def command(run: str, as_json: bool) -> None:
    """Sum up one run: turns, tokens, cost, milestones and why it stopped."""
    from harness.runlog.run import open_run
    from harness.runlog.summary import summarize

    summary = summarize(open_run(run))
    if as_json:
        options.print_json(summary)
    else:
        click.echo(options.aligned(_lines(summary)))


def _lines(run: dict[str, Any]) -> list[tuple[str, object]]:
    from harness.cli._display import cost_so_far

    parent, versions = run["parent"], run["versions"]
    marks = [run["official"] and "official run", run["yardstick"] and "a yardstick that reads game memory"]
    odd_handoffs = f" ({run['forced_handoffs']} forced, {run['carried_handoffs']} carried over)"
    cached = f" ({run['cache_hit_rate']:.0%} cached)" if run["cache_hit_rate"] is not None else ""
    unanswered = f", and {counted(run['unanswered_calls'], 'unanswered call')} that may have been billed"
    code = [versions["vharness"], versions["tag"], versions["commit"] and versions["commit"][:12]]
    code.append(versions["modified"] and "(modified)")
    helped = "; forked from a memory reader" if parent and parent["read_memory"] else ""
    start = "power-on" if run["start"]["kind"] == "power-on" else f"a {run['start']['kind']}"
    return [
        ("Run", run["run"]),
        (
            "Status",
            f"{run['stop_reason']}: {one_line(run['stop_message'], 600)}"
            if run["stop_message"]
            else run["status"],
        ),
        ("Player", marked_player(run["model"], run["player"])),
        ("Served as", one_line(", ".join(run["served_models"])) or None),
        ("Protocol", ", ".join(filter(None, [f"{run['protocol']} ({run['fingerprint'][:12]})", *marks]))),
        ("Game", f"{run['rom']}, seed {run['seed']}, from {start}"),
        ("Parent", parent and f"{parent['run']}, after turn {parent['turn']}" + helped),
        ("Turns", f"{run['turns']:,} in {duration(run['playing_seconds'])}"),
        ("Presses", f"{run['presses']:,}, with {counted(run['refused_calls'], 'refused call')}"),
        (
            "Handoffs",
            f"{run['handoffs']:,}" + odd_handoffs * bool(run["forced_handoffs"] + run["carried_handoffs"]),
        ),
        (
            "Notes",
            f"{counted(run['notes_versions'], 'rewrite')}, now {counted(run['notes_tokens'], 'token')}",
        ),
        ("Tokens", f"{run['input_tokens']:,} in{cached}, {run['output_tokens']:,} out"),
        ("Cost", cost_so_far(run) + unanswered * bool(run["unanswered_calls"])),
        ("Milestones", _milestones(run)),
        ("Place", run["place"]),
        ("Code", f"vharness {' '.join(filter(None, code))}, {versions['emulator']}"),
    ]


def _milestones(run: dict[str, Any]) -> str:
    if not run["scored"]:
        return "unscored"
    reached = ", ".join(f"{name} (turn {turn})" for name, turn in run["milestones"].items()) or "none yet"
    inherited = f"; inherited: {', '.join(run['inherited'])}" if run["inherited"] else ""
    return reached + inherited + ("" if run["verified"] else "; unverified ROM")
