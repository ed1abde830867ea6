"""A group's plots, as SVG. Arms are told by colour, and the page holds their names."""

import io
import itertools
from collections.abc import Iterator

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from harness.reports.arms import MEASURES
from harness.reports.records import Json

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
# Of the height between two milestones: runs are spread over this much, so that none hides another.
SPREAD = 0.45


def colours_of(group: Json) -> dict[str, str]:
    return dict(zip((arm["label"] for arm in group["arms"]), itertools.cycle(COLOURS)))


def plots_of(group: Json) -> Iterator[tuple[str, str, bytes | None]]:
    """Each one's title, caption and picture. Without a picture, the caption says why."""
    runs = group["runs"]
    ends = "A line is one run, ending at its goal (dot), cap (bar) or failure (cross)."
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        caption = "A dot is one run, hollow if it did not get there. A bar is the arm's mean."
        yield f"Turns to {group['milestone']}", caption, _svg(_primary(group))
        yield "Milestones against turns", ends, _svg(_ladder(group, "turns", "Turns"))
        unknown = sum(run["cost_usd"] is None for run in runs)
        if any(run["cost_usd"] for run in runs):
            left_out = f" Not drawn, since their cost is unknown: {unknown}." if unknown else ""
            yield (
                "Milestones against dollars",
                ends + left_out,
                _svg(_ladder(group, "cost_usd", "US dollars")),
            )
        else:
            why = "No run has a known cost above zero." if unknown else "These runs cost nothing."
            yield "Milestones against dollars", why, None
        if any(run["notes_sizes"] for run in runs):
            yield "Notebook size", "A line is one run.", _svg(_notebook(group))
        else:
            yield "Notebook size", "No run had any notes.", None


def _axes(x_label: str) -> Axes:
    axes = Figure(figsize=(5.6, 3.6), layout="constrained").add_subplot()
    axes.set_xlabel(x_label)
    if x_label == "Turns":
        axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    return axes


def _svg(axes: Axes) -> bytes:
    axes.set_xlim(left=0)
    picture = io.BytesIO()
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    return picture.getvalue()


def _offset(index: int, count: int) -> float:
    return SPREAD * ((index + 0.5) / count - 0.5)


def _primary(group: Json) -> Axes:
    axes, colours = _axes("Turns"), colours_of(group)
    for row, arm in enumerate(group["arms"]):
        colour, runs = colours[arm["label"]], [run for run in group["runs"] if run["arm"] == arm["label"]]
        for index, run in enumerate(runs):
            arrived = run["milestones"].get(group["milestone"], {}).get("turn") == run["capped_turns"]
            height, face = row + _offset(index, len(runs)), colour if arrived else "white"
            axes.plot(run["capped_turns"], height, "o", color=colour, markerfacecolor=face, clip_on=False)
        axes.vlines(arm["mean_turns"], row - 0.33, row + 0.33, color=colour, linewidth=2.5)
    axes.axvline(group["cap"], color="#888888", linestyle=":", zorder=1)
    axes.set_yticks(range(len(colours)), [f"Arm {number + 1}" for number in range(len(colours))])
    axes.set_ylim(len(colours) - 0.5, -0.5)
    return axes


def _ladder(group: Json, measure: str, x_label: str) -> Axes:
    axes, colours, order = _axes(x_label), colours_of(group), list(group["ladder"])
    at_milestone, at_end = MEASURES[measure]
    runs = [run for run in group["runs"] if run[at_end] is not None]
    for index, run in enumerate(runs):
        steps = sorted(
            (when[at_milestone], order.index(n) + 1) for n, when in run["milestones"].items() if n in order
        )
        xs = [0, *(x for x, _ in steps), run[at_end]]
        levels = list(itertools.accumulate([0, *(level for _, level in steps), 0], max))
        ys, colour = [level + _offset(index, len(runs)) for level in levels], colours[run["arm"]]
        axes.step(xs, ys, where="post", color=colour, alpha=0.6, linewidth=1.1)
        end = "x" if run["failure"] else "o" if run["stop_reason"] == "goal" else "|"
        axes.plot(xs[-1], ys[-1], end, color=colour, markersize=4.5)
    axes.set_yticks(range(len(order) + 1), ["start", *order])
    axes.set_ylim(-0.5, len(order) + 0.5)
    return axes


def _notebook(group: Json) -> Axes:
    axes, colours = _axes("Turns"), colours_of(group)
    for run in group["runs"]:
        points = [[0, 0], *run["notes_sizes"]]
        turns, tokens = zip(*points, [run["turns"], points[-1][1]], strict=True)
        axes.step(turns, tokens, where="post", color=colours[run["arm"]], alpha=0.6, linewidth=1.1)
    axes.set_ylabel("Tokens")
    return axes
