"""The command that goes on from each kind of stop."""

import shlex

RESUME_FLAGS = {
    "max_turns": " --max-turns N",
    "max_cost": " --max-cost USD",
    "max_stall": " --max-stall N",
    "cost_unknown": " --max-cost none",
}


def command_to_go_on(folder: str, reason: str = "killed", turn: int = 0) -> str | None:
    if reason == "goal":
        return None
    if reason == "emulator_hung":  # a resume would make the same presses
        return f"vharness fork {shlex.quote(folder)} --turn {turn}"
    return f"vharness resume {shlex.quote(folder)}{RESUME_FLAGS.get(reason, '')}"
