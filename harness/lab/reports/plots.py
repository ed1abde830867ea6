"""Draws the plots of a report's group. An arm keeps one colour throughout a report."""

import contextlib
import io
import itertools
import math
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from harness.lab.reports.arms import grouped
from harness.lab.reports.design import level_name, number_in
from harness.lab.reports.outcomes import OUTCOMES
from harness.lab.reports.report import MEASURES
from harness.lab.reports.tables import reference_names
from harness.runlog.records import Json
from harness.text import one_line

# Okabe and Ito's colours, which stay apart for most kinds of colour blindness, and then some more.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#7b3294", "#8c6d31")
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "vharness",
    "font.family": "sans-serif",
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#ececec",
    "axes.axisbelow": True,
}
# Runs are spread over this share of the gap between two rows.
SPREAD = 0.45
# Scripted players are drawn as lines in this colour, and told apart by their dashes.
REFERENCE, DASHES = "#444444", ((0, (5, 2)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)), (0, (9, 3)))
# The units of the settings that are often swept.
UNITS = dict.fromkeys(("notes_budget", "notes_limit", "handoff_budget", "handoff_limit"), "tokens")
UNITS |= {"handoff_every": "turns", "load": "facts"}
WIDTH, HEIGHT = 5.6, 3.6  # inches


def colours_of(group: Json) -> dict[str, str]:
    """Return each arm's colour, by its label."""
    palette = [*COLOURS, *map(to_hex, matplotlib.color_sequences["tab20b"])]
    return {arm["label"]: palette[(arm["number"] - 1) % len(palette)] for arm in group["arms"]}


def outcome_png(group: Json) -> bytes:
    """Return the plot of the outcome as a PNG file, with a title so that it can stand alone."""
    with _styled():
        axes = _outcome(group)
        mark = " (not a vision-only model)"
        players = (arm["model"] + ("" if arm["vision_only_model"] else mark) for arm in group["arms"])
        title = f"{group['title']}: {', '.join(dict.fromkeys(players))}"
        axes.figure.suptitle(textwrap.fill(one_line(title), 80), fontsize=9)
        return _saved(axes, format="png", dpi=160)


def plots_of(group: Json) -> Iterator[tuple[str, str, bytes | None]]:
    """Yield each plot's title, caption and SVG, starting with the outcome's.

    If a plot cannot be drawn, its picture is None and its caption says why.
    """
    runs, outcome = group["runs"], OUTCOMES[group["outcome"]]
    ends = "A line is one run, ending at its goal (dot), cap (bar) or failure (cross)."
    with _styled():
        title = outcome.title.format_map(group) + (f" against {group['sweep'][0]}" if group["sweep"] else "")
        hollow = f", hollow if it never {outcome.event.format_map(group)}" if outcome.event else ""
        caption = f"A dot is one run{hollow}. A diamond is the arm's mean, with its 95% interval."
        yield title, caption, _svg(_outcome(group))
        if group["ladder"]:
            yield "Milestones against turns", ends, _svg(_milestones(group, runs, "turns", "Turns"))
        priced = [run for run in runs if run["cost_usd"] is not None and not run["cost_is_upper_bound"]]
        unknown = len(runs) - len(priced)
        if group["ladder"] and any(run["cost_usd"] for run in priced):
            left_out = f" Not drawn, since their cost is unknown: {unknown}." if unknown else ""
            picture = _svg(_milestones(group, priced, "cost_usd", "US dollars"))
            yield "Milestones against dollars", ends + left_out, picture
        elif group["ladder"]:
            why = "No run has a known cost above zero." if unknown else "These runs cost nothing."
            yield "Milestones against dollars", why, None
        if any(run["notes_sizes"] for run in runs):
            yield "Notebook size", "A line is one run.", _svg(_notebook(group))
        else:
            yield "Notebook size", "No run had any notes.", None


def board_plots(group: Json, progress: str) -> dict[str, bytes]:
    """Return a leaderboard's plots as SVG, by name. `progress` says what each arm's progress counts."""
    with _styled():
        plots = {
            "cost": _against_cost(group),
            "progress": _progress(group, progress),
            "runs": _outcome(group),
        }
        return {name: _svg(axes) for name, axes in plots.items()}


def _axes(x_label: str, height: float = HEIGHT) -> Axes:
    axes = Figure(figsize=(WIDTH, height), layout="constrained").add_subplot()
    axes.set_xlabel(x_label)
    if x_label.startswith(("Turns", "Milestones")):
        axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    return axes


@contextlib.contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own fonts
        yield


def _svg(axes: Axes) -> bytes:
    return _saved(axes, format="svg", metadata={"Date": None, "Creator": None})


def _saved(axes: Axes, **options: Any) -> bytes:
    picture = io.BytesIO()
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(picture, **options)
    return picture.getvalue()


def _wrapped(name: str) -> str:
    return textwrap.fill(one_line(name, 160), 28, break_on_hyphens=False)


def _axes_with_legend(x_label: str, group: Json) -> Axes:
    """Return new axes with a legend of the group's arms below them."""
    lines = [Line2D([], [], color=colour) for colour in colours_of(group).values()]
    names = [_wrapped(arm["name"]) for arm in group["arms"]]
    columns = 3 if max(map(len, names)) < 20 else 2
    axes = _axes(x_label, HEIGHT + 0.2 * len(names) / columns)
    axes.figure.legend(lines, names, loc="outside lower center", ncols=columns, frameon=False)
    return axes


def _offset(index: int, count: int) -> float:
    """Return how far to move one of `count` marks from their shared place, so that none hides another."""
    return SPREAD * ((index + 0.5) / count - 0.5)


def _outcome_label(group: Json) -> str:
    outcome = OUTCOMES[group["outcome"]]
    units = {"recall": ", points above chance", "explored": ", blocks of the screen"}
    return outcome.title.format_map(group) + units.get(outcome.name, "")


def _outcome(group: Json) -> Axes:
    """Plot the outcome against the swept setting or, without a sweep, with a row for each arm."""
    outcome, arms, colours = OUTCOMES[group["outcome"]], group["arms"], colours_of(group)
    title = _outcome_label(group)
    is_sweep = bool(group["sweep"]) and all(group["sweep"][0] in arm["sweep"] for arm in arms)
    axes = _axes(group["sweep"][0]) if is_sweep else _axes(title, max(2.4, 1.2 + 0.42 * len(arms)))
    if is_sweep:
        places, width = _sweep_axis(axes, group, outcome.scale)
        axes.set_ylabel(title)
    else:
        places, width = list(range(len(arms))), 1
        axes.set_yticks(places, [_wrapped(arm["name"]) for arm in arms])
        axes.set_ylim(len(arms) - 0.5, -0.5)

    def draw(along: list[float], values: list[float], *form: str, **style: Any) -> None:
        scaled = [outcome.scale * value for value in values]
        axes.plot(*((along, scaled) if is_sweep else (scaled, along)), *form, **style)

    for arm, place in zip(arms, places, strict=True):
        colour, mean = colours[arm["label"]], arm["outcome"]
        runs = [run for run in group["runs"] if run["arm"] == arm["label"] and run["outcome"] is not None]
        for index, run in enumerate(runs):
            face, spot = colour if run["arrived"] else "white", place + width * _offset(index, len(runs))
            draw([spot], [run["outcome"]], "o", color=colour, markerfacecolor=face, markersize=4.5, alpha=0.7)
        if mean["low"] is not None:
            draw([place] * 2, [mean["low"], mean["high"]], "-", color=colour, linewidth=2)
        if mean["value"] is not None:
            draw([place], [mean["value"]], "D", color=colour, markeredgecolor="black", markersize=7)
    for name, dashes in zip(reference_names(group), itertools.cycle(DASHES)):
        # Each arm has a stretch of the line, since a scribe's recall depends on the protocol and the seeds.
        ends = [place + side * width * (0.7 if is_sweep else 0.5) for place in places for side in (-1, 1, 0)]
        values = [(arm["references"] or {}).get(name, math.nan) for arm in arms]
        stretches = [value for one in values for value in (one, one, math.nan)]
        draw(ends, stretches, linestyle=dashes, color=REFERENCE, label=f"{name} (scripted)")
    if axes.get_legend_handles_labels()[0]:
        axes.figure.legend(loc="outside lower center", ncols=2, frameon=False)
    rule = axes.axhline if is_sweep else axes.axvline
    rule(0, color="#888888", linewidth=0.8, zorder=1)
    if limit := {"turns": group["cap"], "recall": outcome.scale}.get(outcome.name):
        rule(limit, color="#bbbbbb", linewidth=0.8, zorder=1)
    return axes


def _sweep_axis(axes: Axes, group: Json, scale: int) -> tuple[list[float], float]:
    """Lay out the swept setting's axis, and draw a line through arms that differ only in it.

    Return each arm's place on the axis, and the width that its runs may take.
    """
    key, arms = group["sweep"][0], group["arms"]
    names = [level_name(arm["sweep"][key]) for arm in arms]
    numbers = {name: number for name in names if (number := number_in(name)) is not None}
    ticks = sorted(numbers, key=numbers.__getitem__) + [n for n in dict.fromkeys(names) if n not in numbers]
    at = {name: float(rank) for rank, name in enumerate(ticks)}
    if len(numbers) == len(ticks):
        is_wide = 0 < 8 * min(numbers.values()) <= max(numbers.values())
        at = {name: math.log(number) if is_wide else number for name, number in numbers.items()}
        unit = f", in {UNITS[key]}" if key in UNITS else ""
        axes.set_xlabel(key + unit + (", on a log scale" if is_wide else ""))
    axes.set_xticks([at[name] for name in ticks], [_wrapped(name) for name in ticks])
    step = min((at[b] - at[a] for a, b in itertools.pairwise(ticks)), default=1)
    rest = [arm["name"].replace(f"{key}={names[index]}", "").strip(" ·") for index, arm in enumerate(arms)]
    series, places = grouped(range(len(arms)), rest.__getitem__), [0.0] * len(arms)
    for number, members in enumerate(series):
        for index in members:
            places[index] = at[names[index]] + step * _offset(number, len(series))
        means = [(places[index], arms[index]["outcome"]["value"]) for index in members]
        points = sorted((x, scale * y) for x, y in means if y is not None)
        style = ("-", "--", ":", "-.")[number % 4]
        label = rest[members[0]] if series[1:] else None
        axes.plot([x for x, _ in points], [y for _, y in points], style, color="#888888", label=label)
    return places, 0.4 * step / len(series)


def _milestones(group: Json, runs: list[Json], measure: str, x_label: str) -> Axes:
    """Plot each run's milestones against its turns or its cost."""
    axes, colours, order = _axes_with_legend(x_label, group), colours_of(group), list(group["ladder"])
    for index, run in enumerate(runs):
        earned = {name: when[MEASURES[measure]] for name, when in run["milestones"].items()}
        steps = sorted((earned[name], rung) for rung, name in enumerate(order, 1) if name in earned)
        xs = [0, *(x for x, _ in steps), run[measure]]
        levels = list(itertools.accumulate([0, *(level for _, level in steps), 0], max))
        ys, colour = [level + _offset(index, len(runs)) for level in levels], colours[run["arm"]]
        axes.step(xs, ys, where="post", color=colour, alpha=0.6, linewidth=1.1)
        end = "x" if run["failure"] else "o" if run["stop_reason"] == "goal" else "|"
        axes.plot(xs[-1], ys[-1], end, color=colour, markersize=4.5)
    axes.set_yticks(range(len(order) + 1), ["start", *order])
    axes.set_ylim(-0.5, len(order) + 0.5)
    axes.set_xlim(left=0)
    return axes


def _notebook(group: Json) -> Axes:
    """Plot each run's notebook size against its turns."""
    axes, colours = _axes_with_legend("Turns", group), colours_of(group)
    for run in group["runs"]:
        points = [[0, 0], *run["notes_sizes"]]
        turns, tokens = zip(*points, [run["turns"], points[-1][1]], strict=True)
        axes.step(turns, tokens, where="post", color=colours[run["arm"]], alpha=0.6, linewidth=1.1)
    axes.set_ylabel("Tokens")
    axes.set_xlim(left=0)
    return axes


def _against_cost(group: Json) -> Axes:
    """Plot each arm's mean outcome against the mean cost of its runs, if that is known exactly."""
    axes, scale = _axes_with_legend("US dollars a run", group), OUTCOMES[group["outcome"]].scale
    for arm, colour in zip(group["arms"], colours_of(group).values(), strict=True):
        if arm["cost_usd"] is not None and not arm["cost_is_upper_bound"]:
            cost, mean = arm["cost_usd"] / arm["runs"], arm["outcome"]
            if mean["low"] is not None:
                axes.plot([cost] * 2, [scale * mean["low"], scale * mean["high"]], color=colour, linewidth=2)
            axes.plot(cost, scale * mean["value"], "D", color=colour, markeredgecolor="black", clip_on=False)
    for name, dashes in zip(reference_names(group), itertools.cycle(DASHES)):
        value = scale * group["arms"][0]["references"][name]
        axes.axhline(value, color=REFERENCE, linestyle=dashes, linewidth=1)
        label, edge = f"{one_line(name, 40)} (scripted)", axes.get_yaxis_transform()
        axes.annotate(label, (0, value), (4, 3), edge, "offset points", color=REFERENCE)
    axes.set_ylabel(_outcome_label(group))
    axes.set_xlim(0, axes.get_xlim()[1] * 1.05)
    return axes


def _progress(group: Json, y_label: str) -> Axes:
    """Plot each arm's mean progress against turns."""
    axes = _axes_with_legend("Turns", group)
    for arm, colour in zip(group["arms"], colours_of(group).values(), strict=True):
        axes.plot(*zip(*arm["progress"], strict=True), color=colour, linewidth=1.8, alpha=0.85)
    axes.set_ylabel(y_label)
    axes.set_xlim(left=0)
    return axes
