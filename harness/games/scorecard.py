"""Builds what `vharness score` prints: a run's milestones and, if the game has them, its par and recall."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from harness.consoles.pad import Timing, timing_of
from harness.games.catalogue import GENERATED, traits_of
from harness.games.ledger.recall import read_history, recall_over
from harness.games.referee import logged_score
from harness.protocols import load_protocol
from harness.runlog.records import GameRecord, Json
from harness.runlog.run import Run
from harness.runlog.summary import Score

# A par is the presses that the solver takes from power-on, under this timing of the frozen protocols.
TIMING = timing_of(load_protocol("blank-page-v1").rules)


def par_of(run: Run, solve: Callable[[int, Timing], int], tell: Callable[[str], None]) -> dict[str, Any]:
    """Return the run's `par`, which is None unless its game has one, and whether it is comparable.

    `solve` plays a seed whose par is not stored, and `tell` first says that this takes some time.
    """
    manifest = run.manifest
    pars = {game.identity(): game.par for game in GENERATED.values()}.get(manifest["rom"]["identity"])
    if not pars:
        return {"par": None, "par_comparable": False}
    seed, rules = run.world_seed or 0, manifest["protocol"]["mapping"]
    if seed < len(pars):
        par = pars[seed]
    else:
        tell(f"Letting the solver play seed {seed} to find its par, which takes some seconds.")
        par = solve(seed, TIMING)
    same_timing = all(rules.get(name) == value for name, value in asdict(TIMING).items())
    return {"par": par, "par_comparable": same_timing and manifest["start"]["kind"] == "power-on"}


def logged_scorecard(run: Run) -> Json:
    """Return the scorecard as the referee saw it while the run was played."""
    return scorecard(run, run.manifest["game"], logged_score(run), replayed=False)


def scorecard(run: Run, game: GameRecord | None, score: Score, *, replayed: bool) -> Json:
    """Return a run's scorecard. A figure that is unknown is None, never 0."""
    ladder = [_rung(name, title, score) for name, title in game["ladder"].items()] if game else []
    scored = bool(game) and score.scored
    earned = {rung["id"]: rung["turn"] for rung in ladder if rung["status"] == "earned"}
    history = read_history(run, score) if game and traits_of(game["name"]).has_recall else None
    return {
        "run": str(run.folder),
        "rom": run.manifest["rom"]["name"],
        "game": game and game["name"],
        "yardstick": run.manifest["protocol"]["yardstick"],
        "replayed": replayed and not (game and game["name"] == "pictures"),  # those need no replay
        "scored": scored,
        "verified": bool(game and game["verified"]),
        "earned": len(earned) if scored else None,
        "milestones": earned,
        "inherited": [rung["id"] for rung in ladder if rung["status"] == "inherited"],
        "facts": score.facts,
        "place": score.place,
        "ladder": ladder if scored else [],
        "wipes": score.wipes if game and scored and game.get("logs_party") else None,
        "load": history and history.load,
        "recall": history and recall_over(history.questions),
        "questions": history and [asdict(question) for question in history.questions],
        "warnings": _warnings(run.manifest["rom"]["name"], game, scored, replayed),
    }


def _rung(name: str, title: str, score: Score) -> Json:
    status = "earned" if name in score.reached else "inherited" if name in score.inherited else "not reached"
    when = score.reached.get(name) or dict.fromkeys(("turn", "presses", "cost_usd"))
    return {"id": name, "title": title, "status": status, **when}


def _warnings(rom: str, game: GameRecord | None, scored: bool, replayed: bool) -> list[str]:
    if not game and replayed:
        return [f"No referee reads {rom}, so this run is unscored. --game names one."]
    if not game:
        return [
            "No referee watched this run, so it is unscored. --replay tries today's, and --game names one."
        ]
    if not scored:
        return [
            f"The game's memory never made sense as {game['name']}, so this run is unscored. "
            "Either play had not begun, or this is another release: --game names one."
        ]
    if not game["verified"]:
        return [f"{rom} is not a known release of {game['name']}: its score is unverified."]
    return []
