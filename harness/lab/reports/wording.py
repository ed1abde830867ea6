"""A comparison in sentences: who arrived, which arm is better and by how much, and how surely."""

from harness.lab.reports.outcomes import Outcome
from harness.runlog.records import Json
from harness.text import counted

SIDES = ("sizes", "runs", "arrived", "means")


def in_words(comparison: Json, outcome: Outcome, milestone: str, cap: int, family: int, later: int) -> Json:
    """`later` counts the runs that reached the milestone after the cap."""
    event = outcome.event.format(milestone=milestone)
    both, arrivals, evidence = f"{comparison['first']} and {comparison['second']}", "", ""
    if comparison["verdict"] == "unknown":
        headline = f"{both}: not compared. The outcome of a run is unknown, or no world is shared"
    elif comparison["verdict"] == "not_reached" and later and outcome.name == "turns":
        headline = (
            f"{both}: {counted(later, 'run')} {event}, but only after turn {cap:,}, the cap at which "
            "arms are compared. Give every run the same cap to compare them"
        )
    elif comparison["verdict"] == "not_reached":
        what = "got there" if outcome.name == "turns" else event
        headline = f"{both}: no run {what}, so there is nothing to compare"
    elif comparison["kind"] == "interaction":
        headline, evidence = _interaction(comparison, outcome, family)
    else:
        ordered = _better_first(comparison, outcome)
        headline, evidence = _difference(ordered, outcome, family)
        if ordered["arrived"] != ordered["runs"]:
            (a, b), (of_a, of_b) = ordered["arrived"], ordered["runs"]
            arrivals = (
                f"{ordered['first']} {event} by turn {cap:,} in {a} of {counted(of_a, 'run')}, "
                f"and {ordered['second']} in {b} of {of_b}. "
            )
    if comparison["kind"] != "pair":
        headline = (
            f"{comparison['kind'].replace('_', ' ').capitalize()} of {comparison['varied']}: {headline}"
        )
    words = arrivals + headline + (f" ({evidence})." if evidence else ".")
    if comparison["verdict"] == "unclear":
        words += " That does not show that there is none."
    return {"words": words, "arrivals": arrivals.strip(), "headline": f"{headline}.", "evidence": evidence}


def _better_first(comparison: Json, outcome: Outcome) -> Json:
    """With a difference that is then positive."""
    gap, low, high = (comparison["difference"][key] for key in ("value", "low", "high"))
    if gap and (gap > 0) != outcome.higher_is_better:
        turned = {key: comparison[key][::-1] for key in SIDES}
        comparison = comparison | turned | {"first": comparison["second"], "second": comparison["first"]}
    if gap < 0 and low is not None:
        low, high = -high, -low
    return comparison | {"difference": {"value": abs(gap), "low": low, "high": high}}


def _difference(comparison: Json, outcome: Outcome, family: int) -> tuple[str, str]:
    first, second, gap = comparison["first"], comparison["second"], comparison["difference"]["value"]
    cut_short = [
        arrived < runs for arrived, runs in zip(comparison["arrived"], comparison["runs"], strict=True)
    ]
    means = " against ".join(
        ("at least " if short else "") + outcome.figure(mean)
        for mean, short in zip(comparison["means"], cut_short, strict=True)
    )
    # Where only the worse arm met the cap, the gap can only be wider than it looks.
    is_bound = cut_short == [False, True]
    amount = ("at least " if is_bound else "") + outcome.amount(gap)
    evidence = f"{means}; {_how_surely(comparison, outcome, family, is_bound)}"
    if comparison["verdict"] == "too_few":
        return f"{first} and {second}: too few runs to tell", evidence
    if comparison["verdict"] == "unclear":
        chance = f". The gap of {amount} could be chance" if gap else ""
        return f"{first} and {second}: no clear difference{chance}", evidence
    (arrived, rival), (runs, rival_runs) = comparison["arrived"], comparison["runs"]
    if outcome.name == "dollars" and (not arrived or arrived / runs < rival / rival_runs):
        how = "got there less often" if arrived else "never got there"
        return f"{first} spent {amount} less than {second} but {how}, so it may not be cheaper", evidence
    if cut_short[0]:
        amount += " within the turns played" if outcome.name == "survival" else " up to the cap"
    return f"{first} {outcome.better} {second}, by {amount}", evidence


def _interaction(comparison: Json, outcome: Outcome, family: int) -> tuple[str, str]:
    (here, there), (gap_here, gap_there) = comparison["within"], comparison["means"]
    verdict = {
        "different": "the effect of each depends on the other",
        "unclear": "none is clear",
        "too_few": "too few runs to tell",
    }[comparison["verdict"]]
    gaps = (
        f"{comparison['first']} minus {comparison['second']} is {outcome.amount(gap_here)} with {here}, "
        f"and {outcome.figure(gap_there)} with {there}"
    )
    capped = "; runs that met the cap distort it" if comparison["arrived"] != comparison["runs"] else ""
    return verdict, f"{gaps}; {_how_surely(comparison, outcome, family, False)}{capped}"


def _how_surely(comparison: Json, outcome: Outcome, family: int, is_bound: bool) -> str:
    (size, other), unit, p = comparison["sizes"], comparison["unit"], comparison["p_holm"]
    units = (
        counted(size, f"paired {unit}") if comparison["paired"] else f"{size} against {counted(other, unit)}"
    )
    if comparison["verdict"] == "too_few":
        return units
    low, high, interval = comparison["difference"]["low"], comparison["difference"]["high"], ""
    if low is not None:
        interval = f"95% interval {outcome.figure(low)} to {outcome.figure(high)}{' or more' * is_bound}; "
    corrected = " after Holm’s correction" if family > 1 else ""
    return f"{interval}{'p < 0.001' if p < 0.001 else f'p = {p:.3f}'}{corrected}; {units}"
