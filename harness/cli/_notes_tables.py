"""The tables of `notes log` and `notes stats`."""

from pathlib import Path

import click

from harness.cli import _options as options
from harness.cli._display import cost_so_far
from harness.runlog.records import Json
from harness.text import one_line

COUNTS = {"Chars": "chars", "Tokens": "tokens", "Added": "added", "Changed": "changed", "Dropped": "dropped"}
ARM_FIGURES = {
    "Runs": "runs",
    "Turns": "turns",
    "Rewrites": "rewrites",
    "Refused": "refusals",
    "Notes size": "mean_tokens",
    "Final size": "final_tokens",
    "Handoffs": "written_handoffs",
    "Handoff size": "mean_handoff_tokens",
}
BARS, BAR_COUNT = " ▁▂▃▄▅▆▇█", 16


def print_log(entries: list[Json], *, in_utc: bool) -> None:
    if not entries:
        click.echo("The notebook has not been written to, and there has been no handoff.")
        return
    rows = [
        (
            _what(entry),
            "-" if entry["turn"] is None else entry["turn"],
            (entry["time"] or "")[5:19].replace("T", " ") or "-",
            *("" if entry.get(key) is None else f"{entry[key]:,}" for key in COUNTS.values()),
        )
        for entry in entries
    ]
    time = "Time (UTC)" if in_utc else "Time"
    options.print_table(("Version", "Turn", time, *COUNTS), rows, right=("Turn", *COUNTS))


def _what(entry: Json) -> str:
    if entry["kind"] == "version":
        return f"v{entry['version']}" + ("" if entry["source"] == "player" else f" ({entry['source']}'s)")
    if entry["kind"] == "refused":
        return "refused: too long" if entry["tokens"] else "refused: bad call"
    marks = {
        "given": entry["source"] == "given",
        "none written": not entry["text"],
        "forced": entry["forced"],
        "carried": entry["carried_over"],
        "cut": entry["cut_from"],
    }
    return ", ".join([f"{entry['name']} handoff", *filter(marks.get, marks)])


def print_stats(runs: list[Json]) -> None:
    longest = max(run["turns"] or 0 for run in runs)
    largest = max((size["tokens"] for run in runs for size in run["sizes"] + run["handoff_sizes"]), default=0)
    tags = list({tag: None for run in runs for tag in run["tags"] | run["final_tags"]})
    columns = [_column(run, tags, longest, largest) for run in runs]
    names = [Path(run["run"]).resolve().name for run in runs]
    heads = names if len(set(names)) == len(names) else [run["run"] for run in runs]
    options.print_table(
        ("", *heads), [(label, *(column[label] for column in columns)) for label in columns[0]]
    )

    click.echo()
    if longest:
        click.echo(f"Sizes over time span turns 1 to {longest:,}, and a full bar is {largest:,} tokens.")
    if any(run["imported"] for run in runs):
        click.echo("An imported run was played under another harness's rules, so compare it with care.")
    if not all(run["vision_only_model"] or run["imported"] for run in runs):
        click.echo("* Not a vision-only model: its notes say nothing of how one plays.")
    if len({run["fingerprint"] for run in runs}) > 1:
        click.echo("These runs were played under different protocols.")


def print_arm_stats(arms: list[Json]) -> None:
    rows = [(arm["arm"], *(_figures(arm[key]) for key in ARM_FIGURES.values())) for arm in arms]
    options.print_table(("Arm", *ARM_FIGURES), rows, right=ARM_FIGURES)
    click.echo("\nMeans over each arm's runs, with sizes in tokens. Name runs to see them side by side.")


def _column(run: Json, tags: list[str], longest: int, largest: int) -> dict[str, str]:
    star = "" if run["vision_only_model"] or run["imported"] else " *"
    marks = f" ({', '.join(run['marks'])})" if run["marks"] else ""
    gaps = (run[f"{which}_turns_between"] for which in ("mean", "median", "most"))
    return {
        "Player": one_line(run["model"] or "unknown") + star + marks,
        "Protocol": f"{run['protocol']} ({run['fingerprint'][:8]})" if run["fingerprint"] else "-",
        "Game": run["rom"] or "-",
        "Turns": _figures(run["turns"]),
        "Rewrites": f"{run['rewrites']:,}" + ", after given notes" * run["given_notes"],
        "Refused": _figures(run["refusals"]),
        "Characters, mean / final": _figures(run["mean_chars"], run["final_chars"]),
        "Tokens, mean / final": _figures(run["mean_tokens"], run["final_tokens"]),
        "Size over time": _bars(run["sizes"], run["turns"], longest, largest),
        "Gap, mean / median / most": _figures(*gaps),
        "Sections, mean / final": _figures(run["mean_sections"], len(run["final_sections"])),
        "Final sections": one_line(", ".join(run["final_sections"]), 60) or "-",
        "Rewrites with tags": f"{run['rewrites_with_tags']:,}",
        **{f'  final "{tag}"': f"{run['final_tags'].get(tag, 0):,}" for tag in tags},
        "Handoffs written": _figures(run["written_handoffs"]),
        "  characters, mean / final": _figures(run["mean_handoff_chars"], run["final_handoff_chars"]),
        "  tokens, mean / final": _figures(run["mean_handoff_tokens"], run["final_handoff_tokens"]),
        "  size over time": _bars(run["handoff_sizes"], run["turns"], longest, largest),
        "Cost": cost_so_far(
            {"unpriced_calls": run["cost_usd"] is None, "known_cost_usd": run["known_cost_usd"]}
        ),
    }


def _figures(*values: float | None) -> str:
    return " / ".join("-" if value is None else f"{value:,.1f}".removesuffix(".0") for value in values)


def _bars(sizes: list[Json], turns: int | None, longest: int, largest: int) -> str:
    """On the same scales for every run, so a shorter run has fewer bars."""
    if turns is None:
        return "-"
    bars = ""
    for step in range(BAR_COUNT):
        if longest * step / BAR_COUNT < turns:
            so_far = [size["tokens"] for size in sizes if size["turn"] <= longest * (step + 1) / BAR_COUNT]
            tokens = so_far[-1] if so_far else 0
            bars += BARS[max(1, round(tokens / largest * (len(BARS) - 1)))] if tokens else "·"
    return bars
