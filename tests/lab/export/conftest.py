import json

import pytest
from click.testing import CliRunner

from harness.cli import main

TRAP = '</script><img src=x onerror="document.title=1"><b>bold</b> {{ 7 * 7 }}'
SCRIPT = [
    {"buttons": ["start"], "text": "The title screen.", "notes": "Goal: leave home."},
    {"buttons": ["a", "a"], "text": TRAP, "reasoning": TRAP, "notes": "Goal: leave town. " + TRAP},
    {"buttons": ["jump"], "text": "我先往下走，然后出门。", "handoff": "So far, nothing."},
    {"buttons": ["left", "left", "right"], "text": "long " * 500 + "x" * 500},
]


@pytest.fixture(scope="session")
def played(tmp_path_factory):
    """A short run on Errand that ends with leaving home, and has a checkpoint after its third turn."""
    from harness.backends.solver.pilot import Pilot
    from tests.games.errand.play import TIMING

    with Pilot.switch_on(0, TIMING) as pilot:
        for button in (button for line in SCRIPT for button in line["buttons"] if button != "jump"):
            pilot.pad.press(button)
        lines = [*SCRIPT, {"buttons": pilot.play_to("left_home")}]
    folder = tmp_path_factory.mktemp("private-folder")
    (folder / "script.txt").write_text("".join(json.dumps(line) + "\n" for line in lines))
    (folder / "short.yaml").write_text("extends: blank-page-v1\nhandoff_every: 3\n")
    flags = {"model": f"script:{folder}/script.txt", "protocol": folder / "short.yaml", "out": folder / "run"}
    result = CliRunner().invoke(main, ["run", "--max-turns=5", *(f"--{k}={v}" for k, v in flags.items())])
    assert result.exit_code == 0, result.output
    return folder / "run"
