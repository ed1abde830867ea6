"""Times each emulator, litellm and a plain POST with none of the harness around them."""

import io
import json
import time
from collections.abc import Sequence
from typing import Any

import httpx

from harness.backends.hosted.endpoint import load_litellm
from harness.consoles import gameboy, gba
from harness.consoles.cartridge import Cartridge
from harness.consoles.libretro import Core
from harness.runlog.run import Run
from harness.session.replay import Replay

Steps = list[tuple[int, str | None]]  # frames, of which the last is drawn, and the button held


def steps_of(run: Run) -> tuple[Cartridge, Steps]:
    """Replay a run, and return its cartridge and every step that the emulator was told to take."""
    replay = Replay(run, run.config())
    steps: Steps = []
    advance = replay.loop.console.run

    def recorded(frames: int, held: str | None = None) -> None:
        steps.append((frames, held))
        advance(frames, held)

    replay.loop.console.run = recorded  # type: ignore[method-assign]
    for _ in replay:
        pass
    replay.loop.close()
    return replay.loop.cartridge, steps


def drawing_every_frame(steps: Steps) -> Steps:
    """Return the steps a frame at a time. The harness has PyBoy draw only the frames that it looks at."""
    return [(1, held) for frames, held in steps for _ in range(frames)]


def emulator_seconds(cartridge: Cartridge, steps: Steps) -> float:
    """Return the time that the bare emulator takes for these steps."""
    return _mgba(cartridge, steps) if cartridge.console == "gba" else _pyboy(cartridge, steps)


def _pyboy(cartridge: Cartridge, steps: Steps) -> float:
    from pyboy import PyBoy

    pyboy = PyBoy(io.BytesIO(cartridge.data), window="null", no_input=True, log_level=gameboy.SILENT)
    pyboy.set_emulation_speed(0)
    pyboy.tick(gameboy.WARM_UP_FRAMES, True, False)
    down = None
    started = time.perf_counter()
    for frames, held in steps:
        if down and held != down:
            pyboy.button_release(down)
        if held and held != down:
            pyboy.button_press(held)
        down = held
        pyboy.tick(frames, True, False)
    seconds = time.perf_counter() - started
    pyboy.stop(save=False)
    return seconds


def _mgba(cartridge: Cartridge, steps: Steps) -> float:
    core = Core(gba.bundled_core().read_bytes())
    core.load_game(cartridge.data)
    started = time.perf_counter()
    for frames, held in steps:
        core.held = gba.BUTTON_IDS[held] if held else None
        core.run(frames)
    seconds = time.perf_counter() - started
    core.close()
    return seconds


def litellm_seconds(model: str, bodies: Sequence[dict[str, Any]]) -> float:
    """Return the time that litellm takes to send these requests with its own HTTP client."""
    litellm = load_litellm()
    litellm.client_session = None  # the harness's own HTTP client
    litellm.in_memory_llm_clients_cache.flush_cache()
    started = time.perf_counter()
    for body in bodies:
        litellm.completion(model=model, messages=body["messages"], tools=body["tools"], max_retries=0)
    return time.perf_counter() - started


def post_seconds(url: str, bodies: Sequence[dict[str, Any]]) -> float:
    """Return the time to post these requests, already encoded, and to parse the replies."""
    contents = [json.dumps(body).encode() for body in bodies]
    with httpx.Client(trust_env=False) as client:
        started = time.perf_counter()
        for content in contents:
            client.post(url, content=content).json()
        return time.perf_counter() - started
