import json
from pathlib import Path

import pytest


@pytest.fixture
def play(vharness):
    """Return a function that plays a run. Each turn is a notebook, None for no rewrite, or a script line."""
    Path("quick.yaml").write_text("extends: blank-page-v1\nfixed_wait: 1\n")

    def play(name, turns, *options, rom="testcard-gb"):
        lines = [
            turn if isinstance(turn, dict) else {} if turn is None else {"notes": turn} for turn in turns
        ]
        script = Path(f"{Path(name).name}.jsonl")
        script.write_text("".join(json.dumps(line | {"buttons": ["a"]}) + "\n" for line in lines))
        setup = ("--rom", rom, "--protocol", "quick.yaml", "--model", f"script:{script}")
        vharness("run", *setup, "--max-turns", len(turns), "--out", name, *options)
        return Path(name)

    return play
