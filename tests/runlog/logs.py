"""Turn events made by hand, for what would take an emulator too long to act out."""

import hashlib
import json

MANIFEST = {
    "format": 1,
    "id": "0" * 32,
    "created": "2026-01-01T00:00:00+00:00",
    "official": False,
    "config": {"model": "some/model", "seed": 0, "max_turns": None, "max_cost": None},
    "config_file": None,
    "player": {"name": "some/model", "kind": "model", "turns_before": 0},
    "endpoint": None,
    "rom": {"name": "errand", "sha256": "0" * 64, "stored": False}
    | {"title": "ERRAND", "console": "gbc", "identity": "errand-v1"},
    "game": {"name": "errand", "ladder": {"parcel": "Fetched the parcel"}, "goal": "parcel"}
    | {"version": [1, 1], "verified": True, "player_at": [64, 64]},
    "start": {"kind": "power-on"},
    "parent": None,
    "files": {},
    "versions": {"vharness": "0.1.0"}
    | dict.fromkeys(("commit", "tag", "modified", "loop_sha256", "emulator", "litellm", "python")),
    "protocol": {"label": "blank-page-v1", "fingerprint": "f" * 64, "rehearsal": None, "yardstick": None}
    | {"source": "blank-page-v1.yaml", "mapping": {"screenshots_kept": None}},
    "system": "",
    "tools": [],
}


class Log:
    def __init__(self, *, scored=True):
        self.events, self.turns, self._scored, self._at = [], 0, scored, None

    def add(self, kind, **fields):
        self.events.append({"type": kind, "turn": self.turns, "time": "2026-01-01T00:00:00+00:00", **fields})
        return self

    def turn(self, buttons, path=(), *, screen=None, mode="world", milestones=(), **more):
        self.turns += 1
        self._at = path[-1] if path else self._at
        frame = hashlib.sha256(str(screen or self._at).encode()).hexdigest()
        self.add("turn", buttons=buttons.split(), frame=frame, totals={"cost_usd": 1.5})
        if self._scored:
            area, x, y = self._at
            report = {"map": area, "place": area.upper(), "x": x, "y": y, "mode": mode}
            news = {"path": [list(step) for step in path], "milestones": dict.fromkeys(milestones, 1)}
            self.events[-1]["referee"] = report | {
                key: value for key, value in (news | more).items() if value
            }
        return self

    def walk(self, columns, presses_a_turn=1):
        steps = [("town", x, 0) for x in columns]
        for start in range(0, len(steps), presses_a_turn):
            path = steps[start : start + presses_a_turn]
            self.turn("left " * len(path), path)
        return self

    def mash(self, turns, buttons="a a a a"):
        for _ in range(turns):
            self.turn(buttons)
        return self

    def notes(self, version, text):
        return self.add("notes", version=version, tokens=1, text=text)

    def write(self, folder, **manifest):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "run.json").write_text(json.dumps(MANIFEST | manifest))
        (folder / "events.jsonl").write_text("".join(json.dumps(event) + "\n" for event in self.events))
        return folder
