"""The tables of `notes log` and `notes stats`."""

from pathlib import Path
from typing import Any

import click

from harness.cli import _options as options
from harness.cli._display import cost_so_far
from harness.text import one_line

Json = dict[str, Any]
COUNTS = {"Chars": "chars", "Tokens": "tokens", "Added": "added", "Changed": "changed", "Dropped": "dropped"}
BARS, BAR_COUNT = " ▁▂▃▄▅▆▇█", 16


def print_log(entries: list[Json]) -> None:
    if not entries:
        click.echo("The notebook has not been written to, and there has been no handoff.")
        return
    rows = [
        (
            _what(entry),
            entry["turn"],
            entry["time"][5:19].replace("T", " "),
            *("" if entry.get(key) is None else f"{entry[key]:,}" for key in COUNTS.values()),
        )
        for entry in entries
    ]
    options.print_table(("Version", "Turn", "Time (UTC)", *COUNTS), rows, right=("Turn", *COUNTS))


def _what(entry: Json) -> str:
    if entry["kind"] == "version":
        return f"v{entry['version']}" + ("" if entry["source"] == "player" else f" ({entry['source']}'s)")
    if entry["kind"] == "refused":
        return "refused: too long" if entry["tokens"] else "refused: bad call"
    return f"handoff{', forced' * entry['forced']}{', carried' * entry['carried_over']}"


def print_stats(runs: list[Json]) -> None:
    longest = max(run["turns"] for run in runs)
    largest = max((size["tokens"] for run in runs for size in run["sizes"]), default=0)
    tags = list({tag: None for run in runs for tag in run["tags"] | run["final_tags"]})
    columns = [_column(run, tags, _bars(run, longest, largest)) for run in runs]
    names = [Path(run["run"]).resolve().name for run in runs]
    heads = names if len(set(names)) == len(names) else [run["run"] for run in runs]
    options.print_table(
        ("", *heads), [(label, *(column[label] for column in columns)) for label in columns[0]]
    )

    click.echo(f"\nSize over time spans turns 1 to {longest:,}, and a full bar is {largest:,} tokens.")
    if not all(run["vision_only_model"] for run in runs):
        click.echo("* Not a vision-only model: its notes say nothing of how one plays.")
    if len({run["fingerprint"] for run in runs}) > 1:
        click.echo("These runs were played under different protocols.")


def _column(run: Json, tags: list[str], bars: str) -> dict[str, str]:
    marks = [run["player"]] * (run["player"] != "model") + ["reads game memory"] * bool(run["yardstick"])
    marks += ["forked from a memory reader"] * run["forked_from_memory_reader"]
    gaps = (run[f"{which}_turns_between"] for which in ("mean", "median", "most"))
    return {
        "Player": one_line(run["model"]) + (f" * ({', '.join(marks)})" if marks else ""),
        "Protocol": f"{run['protocol']} ({run['fingerprint'][:8]})",
        "Game": run["rom"],
        "Turns": f"{run['turns']:,}",
        "Rewrites": f"{run['rewrites']:,}" + ", after given notes" * run["given_notes"],
        "Refused": f"{run['refusals']:,}",
        "Characters, mean / final": _figures(run["mean_chars"], run["final_chars"]),
        "Tokens, mean / final": _figures(run["mean_tokens"], run["final_tokens"]),
        "Size over time": bars,
        "Gap, mean / median / most": _figures(*gaps),
        "Sections, mean / final": _figures(run["mean_sections"], len(run["final_sections"])),
        "Final sections": one_line(", ".join(run["final_sections"]), 60) or "-",
        "Rewrites with tags": f"{run['rewrites_with_tags']:,}",
        **{f'  final "{tag}"': f"{run['final_tags'].get(tag, 0):,}" for tag in tags},
        "Cost": cost_so_far(
            {"unpriced_calls": run["cost_usd"] is None, "known_cost_usd": run["known_cost_usd"]}
        ),
    }


def _figures(*values: float | None) -> str:
    return " / ".join("-" if value is None else f"{value:,.1f}".removesuffix(".0") for value in values)


def _bars(run: Json, longest: int, largest: int) -> str:
    """On the same scales for every run, so a shorter run has fewer bars."""
    bars = ""
    for step in range(BAR_COUNT):
        if longest * step / BAR_COUNT < run["turns"]:
            sizes = [
                size["tokens"] for size in run["sizes"] if size["turn"] <= longest * (step + 1) / BAR_COUNT
            ]
            tokens = sizes[-1] if sizes else 0
            bars += BARS[max(1, round(tokens / largest * (len(BARS) - 1)))] if tokens else "·"
    return bars
