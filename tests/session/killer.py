"""Resumes a run again and again, and kills it with SIGKILL at a seeded, random line of its work.

Each attempt is a fork of this process, which has done the imports and holds no emulator.
"""

import os
import random
import signal
import sys

import harness.consoles.gameboy
import harness.consoles.gba  # noqa: F401
from harness.runlog.run import open_run
from harness.session.resume import resume_run

# About three turns run this many lines, counting a handoff and its checkpoint.
MOST_LINES = 900
WATCHED = ("agent.py", "writer.py", "files.py", "frames.py", "states.py", "playing.py")


def play_until_killed(folder, lines_left):
    def count(frame, event, _):
        nonlocal lines_left
        if not frame.f_code.co_filename.endswith(WATCHED):
            return None
        lines_left -= 1
        if lines_left <= 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return count

    with resume_run(open_run(folder), {"max_turns": None}) as session:
        sys.settrace(count)
        session.play()


def main(folder, kills):
    chance = random.Random(0)
    for _ in range(int(kills)):
        lines = chance.randint(1, MOST_LINES)
        log = open_run(folder).log
        before = log.read_bytes().rpartition(b"\n")[0]
        if (child := os.fork()) == 0:
            play_until_killed(folder, lines)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert log.read_bytes().startswith(before)
        print("killed" if status == -signal.SIGKILL else status, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
