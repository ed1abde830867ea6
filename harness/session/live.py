"""A live run: asks the backend, stores each event before taking the next, and decides when to stop."""

import contextlib
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from harness.backends.base import Setup, Wait
from harness.config import Config
from harness.errors import HarnessError, Stop
from harness.loop import Reply, Request
from harness.runlog.events import Event, shape_fault
from harness.runlog.files import FRAMES
from harness.runlog.states import Checkpoints
from harness.runlog.writer import NO_SPACE, LogWriter
from harness.secrets import Secrets
from harness.session.cache_watch import CacheWatch
from harness.session.game_loop import GameLoop
from harness.session.interrupts import Interrupts
from harness.session.players import is_hosted, make_backend
from harness.text import counted, dollars, one_line

# The stops that a user asked for. Any other is a fault.
PLANNED_STOPS = ("max_turns", "max_cost", "goal")
MAX_REPLY_BYTES = 4_000_000


class Session:
    """Made by `new_run`, `resume_run` or `fork_run`, which check everything. Only `play` writes or spends."""

    manifest: dict[str, Any]
    stream: Iterator[Event]
    open_log: Callable[[], LogWriter]

    def __init__(
        self,
        folder: Path,
        config: Config,
        loop: GameLoop,
        secrets: Secrets,
        *,
        turns_before: int = 0,
        goal: str | None = None,
    ) -> None:
        self.folder, self.config, self.loop, self.secrets, self.goal = folder, config, loop, secrets, goal
        self.warnings: list[str] = list(loop.cartridge.warnings)
        self.writer: LogWriter | None = None
        self.checkpoints = Checkpoints(folder)
        self.reached_goal = False
        self.owes_work = False  # a logged reply has yet to be acted on
        self._on_event: Callable[[Event], None] = lambda event: None
        self._guard: Callable[[], None] = lambda: None
        self._interrupts = Interrupts(self._notice)
        self._last_reply: Event = {}
        self._unpriced_before = loop.totals.unpriced_calls
        self._cache_watch: CacheWatch | None = None
        setup = Setup(
            config,
            loop.pad.buttons,
            loop.cartridge,
            loop.private_copy,
            loop.protocol.yardstick,
            turns_before,
            answered_before=loop.totals.turns > 0,
            wait=self._wait,
            secrets=secrets,
        )
        self.backend, self.player_kind = make_backend(setup)
        self.hosted = is_hosted(config.model)
        self.endpoint: str | None = None  # the host, which may have come from the environment
        if self.hosted:
            from harness.backends.hosted import expects_cache
            from harness.backends.hosted.endpoint import find_endpoint

            self.endpoint = find_endpoint(config, secrets).host
            self._cache_watch = CacheWatch() if expects_cache(config) else None

    def play(
        self, on_event: Callable[[Event], None] | None = None, guard: Callable[[], None] | None = None
    ) -> Stop:
        """Until something stops it.

        `on_event` hears each event once it is stored, and "notice" events, which never are.
        `guard` is called between turns, before calls and during waits, and may raise Stop.
        """
        self._on_event, self._guard = on_event or self._on_event, guard or self._guard
        with self._interrupts.caught():
            self.writer = self.open_log()
            self.loop.frames.writable = True
            stop, more = self._play_until_stopped()
            stop = Stop(stop.reason, self.secrets.hide(str(stop)))
            event = {
                "type": "stop",
                "turn": self.loop.state.turn,
                "reason": stop.reason,
                "message": str(stop),
            }
            with contextlib.suppress(OSError):  # a log without it resumes all the same
                self._store(event | more)
        return stop

    def move_to(self, folder: Path) -> None:
        """Before anything is written."""
        self.folder, self.checkpoints, self.loop.frames.folder = folder, Checkpoints(folder), folder / FRAMES

    def answer(self, request: Request) -> Reply:
        assert self.writer
        self._stop_if_due()
        self.writer.require_space()
        with self._interrupts.in_call():
            reply = self.backend.reply(request)
        return self._as_logged(reply)

    @property
    def cost_is_unbounded(self) -> bool:
        """A call in this sitting had no cost, and there is no priced one to go by."""
        totals = self.loop.totals
        return totals.unpriced_calls > self._unpriced_before and not totals.dearest_call_usd

    def due_stop(self) -> Stop | None:
        totals, config = self.loop.totals, self.config
        if self.reached_goal:
            return Stop("goal", f"Reached the goal, {self.goal}.")
        if config.max_turns is not None and totals.turns >= config.max_turns:
            return Stop("max_turns", f"Reached the cap of {counted(config.max_turns, 'turn')}.")
        if (
            config.max_cost is not None
            and totals.cost_towards_cap >= config.max_cost
            and self.player_kind != "scripted"
        ):
            return Stop("max_cost", f"Reached the cap of {dollars(config.max_cost)}.")
        if config.max_cost is not None and self.cost_is_unbounded:
            return Stop(
                "cost_unknown",
                "A reply came without its token counts or cost, so max_cost cannot be kept. "
                "Resume with `--max-cost none` to go on without it.",
            )
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        if self.writer:
            self.writer.close()
        self.loop.close()

    def _play_until_stopped(self) -> tuple[Stop, Event]:
        try:
            if not self.owes_work:
                self._stop_if_due()
            while True:
                self._take(next(self.stream))
        except Stop as stop:
            return stop, {}
        except KeyboardInterrupt:
            message = "Interrupted during a call, which the provider may bill all the same."
            return Stop("interrupted", message), {"maybe_billed": self.player_kind != "scripted"}
        except HarnessError as error:
            return Stop("error", str(error)), {}
        except Exception as error:
            if isinstance(error, OSError) and error.errno in NO_SPACE:
                return Stop("disk_full", f"There is no room to write {self.folder}. Free some space."), {}
            return Stop(
                "error", f"Unexpected {type(error).__name__}: {one_line(self.secrets.hide(str(error)), 500)}"
            ), {}

    def _take(self, event: Event) -> None:
        assert self.writer
        self._store(event)
        if warning := self._cache_watch and self._cache_watch.warning(event):
            self._store({"type": "warning", "turn": event["turn"], "message": warning})
        match event["type"]:
            case "reply":
                self._last_reply = event
            case "handoff":
                self.checkpoints.save(event["turn"], self.writer.position, self.loop.checkpoint())
            case "halt":
                raise Stop(event["reason"], self._likely_cause(event["reason"]))
            case "turn":
                self.reached_goal |= self.goal in event.get("referee", {}).get("milestones", ())
                self._stop_if_due()

    def _store(self, event: Event) -> None:
        assert self.writer
        self._on_event(self.writer.append(event))

    def _notice(self, message: str) -> None:
        self._on_event({"type": "notice", "turn": self.loop.state.turn, "message": message})

    def _stop_if_due(self) -> None:
        if stop := self.due_stop():
            raise stop
        self._interrupts.check()
        self._guard()

    def _wait(self, wait: Wait) -> None:
        with self._interrupts.in_call(waiting=False):
            self._store({"type": "wait", "turn": self.loop.state.turn, **self.secrets.hide_in(asdict(wait))})
            end = time.monotonic() + wait.seconds
            while True:
                self._stop_if_due()
                if (left := end - time.monotonic()) <= 0:
                    return
                time.sleep(min(left, 0.2))

    def _as_logged(self, reply: Reply) -> Reply:
        """The loop gets exactly what a replay will read back: plain JSON, valid Unicode and no key."""
        fields = self.secrets.hide_in(asdict(reply), keep_words=True)
        fields["receipt"] = self.secrets.hide_in(fields["receipt"])
        stored = json.dumps(fields, ensure_ascii=False).encode(errors="replace")
        fields = json.loads(stored)
        if len(stored) > MAX_REPLY_BYTES:
            error = f"the reply is over {MAX_REPLY_BYTES:,} bytes"
            return Reply(receipt=fields["receipt"] | {"error": error})
        if fault := shape_fault(
            {"type": "reply", "turn": 0, "time": "2000-01-01", "purpose": "turn", **fields}
        ):
            raise HarnessError(f"The backend returned a Reply with no valid {fault}. See agent.Reply.")
        return Reply(**fields)

    def _likely_cause(self, reason: str) -> str:
        receipt, rules = self._last_reply.get("receipt", {}), self.loop.protocol.rules
        detail = f" The provider said: {one_line(receipt['error'], 400)}" if receipt.get("error") else ""
        if reason == "request_rejected":
            mend = (
                "Give the server a larger context, or lower params.max_tokens."
                if self._last_reply.get("rejected") == "too_large"
                else "`vharness check` tries the model and its params."
            )
            return f"The request was turned down, and a handoff cannot mend that. {mend}{detail}"
        if receipt.get("finish") == "length":
            cause = "The last was cut off at max_tokens. Fork with a config that raises params.max_tokens."
        elif self._last_reply.get("calls"):
            cause = "The model's calls are refused; the log's result events say why."
        elif reason == "no_tool_calls":
            cause = "The model or its server may not support tools; `vharness check` tells."
        else:
            cause = f"The last ended with {one_line(str(receipt.get('finish') or 'no reason given'))}."
        if reason == "no_tool_calls":
            return f"{rules.idle_limit} replies in a row held no valid tool call. {cause}"
        return f"{1 + rules.empty_retries} replies in a row were empty. {cause}{detail}"
