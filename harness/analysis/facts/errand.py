"""Errand's one fact: the password."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from harness.analysis.facts.password import recitals
from harness.analysis.facts.truth import Fact, Told, Truth
from harness.errors import HarnessError
from harness.games.engine.dice import Dice
from harness.games.engine.screen import text_on
from harness.games.errand.names import make_names
from harness.games.errand.state import read_stamp
from harness.runlog.files import OWN_CARTRIDGE
from harness.runlog.run import Run
from harness.runlog.score import Score

PASSWORD = "password"
LARGEST_CARTRIDGE = 8 * 2**20


def errand_truth(run: Run) -> Truth | None:
    if (seed := _seed(run)) is None:
        return None
    words = make_names(Dice(seed, "names")).password
    score = Score()
    talk: dict[str, int] = {}  # the screens that could show it, and the first turn that was sent each
    showing = None
    for event in run.events("start", "turn"):
        score.add(event)
        if event["type"] == "turn":
            if showing:
                talk.setdefault(showing, event["turn"])
            report = event.get("referee", {})
            showing = (
                event["frame"] if (report.get("map"), report.get("mode")) == ("hometown", "text") else None
            )
    turns = dict.fromkeys(score.inherited, 0) | {name: when["turn"] for name, when in score.reached.items()}
    told, on_screen = turns.get("password_told"), None
    if told != 0:
        with suppress(HarnessError):  # the frames are gone
            shown = _first_showing(run, talk, " ".join(words))
            told, on_screen = shown or told, shown is not None
    told_once = (Told(" ".join(words), told),)
    fact = Fact(PASSWORD, "The guard's password", "kept", told_once, on_screen, turns.get("password_given"))
    return Truth([fact], lambda text: {PASSWORD: recitals(text, words)})


def _first_showing(run: Run, screens: dict[str, int], password: str) -> int | None:
    frames = run.frames()
    for frame, turn in screens.items():
        if password in " ".join(" ".join(text_on(frames.load(frame))).split()):
            return turn
    return None


def _seed(run: Run) -> int | None:
    """Not the config's: in a run that starts from another's game, that only sets the idle frames."""
    if not (run.manifest["game"] and run.manifest["game"]["verified"]):
        return None
    for path in (run.folder / OWN_CARTRIDGE, Path(run.manifest["config"].get("rom") or "")):
        if path.is_file() and path.stat().st_size <= LARGEST_CARTRIDGE:
            cartridge = path.read_bytes()
            if sha256(cartridge).hexdigest() == run.manifest["rom"]["sha256"]:
                return _stamped_seed(cartridge)
    return None


def _stamped_seed(cartridge: bytes) -> int | None:
    stamp = read_stamp(lambda at, length: cartridge[at : at + length])
    return stamp and stamp[1]
