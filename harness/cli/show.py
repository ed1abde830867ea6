from typing import Any

import click

from harness.cli import _options as options
from harness.text import counted, duration, marked_player, one_line


@click.command("show")
@click.argument("run")
@options.as_json
def command(run: str, as_json: bool) -> None:
    """Sum up one run: turns, tokens, cost, milestones and why it stopped."""
    from harness.api.reading import open_run

    summary = open_run(run).summary()
    if as_json:
        options.print_json(summary)
    else:
        click.echo(options.aligned(_lines(summary)))


def _lines(run: dict[str, Any]) -> list[tuple[str, object]]:
    from harness.cli._display import cost_so_far, lost_calls
    from harness.runlog.totals import Totals

    def known(key: str, words: str) -> str:
        """An imported run's source may not tell."""
        return "unknown" if run[key] is None else words.format_map(run)

    def remark(key: str, words: str) -> str:
        return words.format_map(run) if run[key] else ""

    versions = run["versions"]
    code = [versions["vharness"], versions["tag"], versions["commit"] and versions["commit"][:12]]
    code.append(versions["modified"] and "(modified)")
    odd = {"forced": "forced_handoffs", "carried over": "carried_handoffs", "cut": "cut_handoffs"}
    odd_handoffs = ", ".join(f"{run[key]:,} {how}" for how, key in odd.items() if run[key])
    status = f"{run['stop_reason']}: {one_line(run['stop_message'] or '', 600)}"
    return [
        ("Run", run["run"]),
        ("Status", status if run["stop_message"] else run["status"]),
        ("Player", marked_player(run["model"] or "unknown", run["player"])),
        ("Served as", one_line(", ".join(run["served_models"] or ())) or None),
        *_setting(run),
        (
            "Turns",
            known("turns", "{turns:,}") + (f" in {duration(s)}" if (s := run["playing_seconds"]) else ""),
        ),
        (
            "Presses",
            known("presses", "{presses:,}") + remark("refused_calls", "; refused calls: {refused_calls:,}"),
        ),
        ("Handoffs", known("handoffs", "{handoffs:,}") + (f" ({odd_handoffs})" if odd_handoffs else "")),
        (
            "Notes",
            f"{counted(run['notes_versions'], 'rewrite')}, now {counted(run['notes_tokens'], 'token')}",
        ),
        (
            "Tokens",
            known("input_tokens", "{input_tokens:,} in")
            + (f" ({run['cache_hit_rate']:.0%} cached)" if run["cache_hit_rate"] is not None else "")
            + ("" if run["output_tokens"] is None else f", {run['output_tokens']:,} out")
            + remark("reasoning_tokens", " ({reasoning_tokens:,} of them reasoning)"),
        ),
        ("Cost", cost_so_far(run) + lost_calls(Totals.from_summary(run))),
        (
            "Repairs",
            ", ".join(f"{name} ({counted(n, 'call')})" for name, n in (run["repairs"] or {}).items()) or None,
        ),
        ("Milestones", _milestones(run)),
        ("Place", run["place"]),
        ("Code", ", ".join(filter(None, [f"vharness {' '.join(filter(None, code))}", versions["emulator"]]))),
    ]


def _setting(run: dict[str, Any]) -> list[tuple[str, object]]:
    if imported := run["imported"]:
        return [("Imported", f"from {imported['source']} ({imported['layout']}), and never pooled")]
    parent = run["parent"]
    marks = [run["official"] and "official run", run["yardstick"] and "a yardstick that reads game memory"]
    helped = "; forked from a memory reader" if parent and parent["read_memory"] else ""
    start = "power-on" if run["start"]["kind"] == "power-on" else f"a {run['start']['kind']}"
    patched = f" with {run['patch']}" if run["patch"] else ""
    return [
        ("Protocol", ", ".join(filter(None, [f"{run['protocol']} ({run['fingerprint'][:12]})", *marks]))),
        ("Game", f"{run['rom']}{patched}, seed {run['seed']}, from {start}"),
        ("Parent", parent and f"{parent['run']}, after turn {parent['turn']}" + helped),
    ]


def _milestones(run: dict[str, Any]) -> str:
    if not run["scored"]:
        return "unscored"
    reached = ", ".join(f"{name} (turn {turn})" for name, turn in run["milestones"].items()) or "none yet"
    inherited = f"; inherited: {', '.join(run['inherited'])}" if run["inherited"] else ""
    return reached + inherited + ("" if run["verified"] else "; unverified ROM")
