"""A live run: stores each event of the loop before taking the next, and decides when to stop."""

import contextlib
import copy
import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from harness.backends.base import Backend, Setup, Wait
from harness.backends.text_calls import as_sent
from harness.config import Config
from harness.errors import HarnessError, Stop
from harness.loop import Reply, Request
from harness.plugins import described
from harness.runlog.files import FRAMES, shape_fault
from harness.runlog.records import Event, Manifest, StopEvent, WaitEvent
from harness.runlog.run import Player, Run
from harness.runlog.states import Checkpoints
from harness.runlog.writer import NO_SPACE, LogWriter, now
from harness.secrets import Secrets
from harness.session.game_loop import GameLoop
from harness.session.limits import CacheWatch, Diagnosis, Interrupts, Limits
from harness.session.players import is_hosted, kind_of, make_backend

# Puts a request to the player's backend, and hands back the reply as the log will hold it.

MAX_REPLY_BYTES = 4_000_000


class Caller:
    """Refuses bad settings when it is made, with no network traffic."""

    def __init__(
        self,
        config: Config,
        loop: GameLoop,
        secrets: Secrets,
        turns_before: int = 0,
        code: Callable[..., Any] | None = None,
    ) -> None:
        self.secrets, self._rules = secrets, loop.protocol.rules
        self._on_wait: Callable[[Wait], None] = lambda wait: None
        self._check_stop: Callable[[], None] = lambda: None
        setup = Setup(
            config,
            loop.pad.buttons,
            loop.cartridge,
            loop.private_copy,
            loop.protocol.yardstick,
            turns_before,
            answered_before=loop.totals.turns > 0,
            wait=lambda wait: self._on_wait(wait),
            secrets=secrets,
            repairs_before=frozenset(loop.totals.repairs),
            rules=self._rules,
            check_stop=lambda: self._check_stop(),
        )
        self.backend, self.kind = make_backend(setup, code)
        self.warnings: list[str] = list(getattr(self.backend, "warnings", ()))
        self.hosted, self._is_plug_in = is_hosted(config.model), kind_of(config.model) == "plug-in"
        self.endpoint: str | None = None  # the host, which may have come from the environment
        self.expects_cache = False
        if self.hosted:
            from harness.backends.hosted.cost import expects_cache
            from harness.backends.hosted.endpoint import find_endpoint

            self.endpoint, self.expects_cache = find_endpoint(config, secrets).host, expects_cache(config)

    def ask(
        self, request: Request, on_wait: Callable[[Wait], None], check_stop: Callable[[], None] = lambda: None
    ) -> Reply:
        self._on_wait, self._check_stop = on_wait, check_stop
        return self.backend.reply(self._as_sent(request))

    def estimate_usd(self, request: Request) -> float | None:
        """What it may cost if its answer is lost."""
        estimate = getattr(self.backend, "estimate_usd", None)
        return estimate(self._as_sent(request)) if estimate else None

    def as_logged(self, reply: Reply) -> Reply:
        """The loop gets exactly what a replay will read back: plain JSON, valid Unicode and no key."""
        try:
            fields = self.secrets.hide_in(asdict(reply), keep_words=True)
            fields["receipt"] = self.secrets.hide_in(fields["receipt"])
            stored = json.dumps(fields, ensure_ascii=False).encode(errors="replace")
        except TypeError:
            raise HarnessError("The backend must return a harness.Reply that holds plain JSON.") from None
        fields = json.loads(stored)
        if len(stored) > MAX_REPLY_BYTES:
            error = f"the reply is over {MAX_REPLY_BYTES:,} bytes"
            return Reply(receipt=fields["receipt"] | {"error": error})
        if fault := shape_fault({"type": "reply", "turn": 0, "time": now(), "purpose": "turn", **fields}):
            raise HarnessError(f"The backend returned a Reply with no valid {fault}. See harness.Reply.")
        if not 0 <= (fields["receipt"].get("cost_usd") or 0) < math.inf:  # no cap would ever be reached
            fields["receipt"]["cost_usd"] = None
        return Reply(**fields)

    def _as_sent(self, request: Request) -> Request:
        """Any other player than a model can call tools, whatever the protocol."""
        if self._is_plug_in:  # if it edited the loop's own history, no replay would agree with the log
            messages, tools = copy.deepcopy((request.messages, request.tools))
            request = replace(request, messages=messages, tools=tools)
        return as_sent(self._rules, request) if self.kind == "model" else request


@dataclass(frozen=True)
class Resumed:
    """A run whose log has been replayed to its end."""

    run: Run
    writer: LogWriter  # which already holds the lock
    checkpoints: Checkpoints
    events: Callable[[Callable[[Request], Reply]], Iterator[Event]]
    owes_work: bool  # a logged reply has yet to be acted on


class Session:
    """Made by `new_run`, `resume_run` or `fork_run`, which check everything. Only `play` writes or spends."""

    def __init__(
        self,
        folder: Path,
        config: Config,
        manifest: Manifest,
        loop: GameLoop,
        caller: Caller,
        open_log: Callable[[], LogWriter],
        warnings: Sequence[str] = (),
        resumed: Resumed | None = None,
    ) -> None:
        self.folder, self.config, self.manifest, self.loop = folder, config, manifest, loop
        self.player, self._caller, self.open_log = Player.of(manifest), caller, open_log
        self.player_kind, self.secrets = caller.kind, caller.secrets
        self.hosted, self.endpoint = caller.hosted, caller.endpoint
        self.warnings = [*loop.warnings, *caller.warnings, *warnings]
        self.goal = config.goal or (manifest["game"] and manifest["game"]["goal"]) or None
        self.writer = resumed.writer if resumed else None
        self.checkpoints = resumed.checkpoints if resumed else Checkpoints(folder)
        self.stream = (resumed.events if resumed else loop.events)(self.answer)
        self.owes_work = bool(resumed and resumed.owes_work)
        self._limits = Limits(config, loop.totals, self.goal, loop.frames, free=self.player.is_free)
        self._limits.reached_goal = bool(loop.referee and self.goal in loop.referee.record.earned)
        for event in resumed.run.events() if resumed and config.max_stall else ():
            self._limits.add(event)
        self._diagnosis = Diagnosis(loop.protocol.rules, resumed.run.events("reply") if resumed else ())
        self._cache_watch = CacheWatch() if caller.expects_cache else None
        self._interrupts = Interrupts(self._notice)
        self._on_event: Callable[[Event], None] = lambda event: None
        self._guard: Callable[[], None] = lambda: None
        self._turns_logged = loop.totals.turns
        self._unlogged_usd: float | None = None  # set while a call may be billed that the log lacks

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
            if self.writer.folder != self.folder:
                self.move_to(self.writer.folder)
            self.loop.frames.writable, self.loop.pad.while_waiting = True, self._interrupts.check
            stop = self._play_until_stopped()
            stop = Stop(str(stop.reason), self.secrets.hide(str(stop)))
            event = StopEvent(type="stop", turn=self._turns_logged, reason=stop.reason, message=str(stop))
            if self._unlogged_usd is not None and not self.player.is_free:
                event["maybe_billed"], event["estimate_usd"] = True, self._unlogged_usd or None
            with contextlib.suppress(OSError):  # a log without it resumes all the same
                self._store(event)
        return stop

    def move_to(self, folder: Path) -> None:
        """Before anything is played."""
        self.folder, self.checkpoints, self.loop.frames.folder = folder, Checkpoints(folder), folder / FRAMES

    def answer(self, request: Request) -> Reply:
        assert self.writer
        self._stop_if_due()
        self.writer.require_space()
        try:
            with self._interrupts.in_call(waiting=self.player.kind != "human"):
                reply = self._caller.ask(request, self._wait, self._stop_if_due)
        except KeyboardInterrupt:
            self._unlogged_usd = self._at_least_the_dearest(self._caller.estimate_usd(request))
            raise
        self._unlogged_usd = 0.0
        reply = self._caller.as_logged(reply)
        self._unlogged_usd = reply.receipt.get("cost_usd") or 0.0
        return reply

    def due_stop(self) -> Stop | None:
        return self._limits.due_stop()

    @property
    def backend(self) -> Backend:
        return self._caller.backend

    @backend.setter
    def backend(self, backend: Backend) -> None:
        self._caller.backend = backend

    @property
    def cost_is_unbounded(self) -> bool:
        return self._limits.cost_is_unbounded

    @property
    def reached_goal(self) -> bool:
        return self._limits.reached_goal

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        if self.writer:
            self.writer.close()
        self.loop.close()

    def _play_until_stopped(self) -> Stop:
        try:
            if not self.owes_work:
                self._stop_if_due()
            while True:
                self._take(next(self.stream))
        except Stop as stop:
            return stop
        except KeyboardInterrupt:
            return Stop("interrupted", "Interrupted during a call, which the provider may bill all the same.")
        except HarnessError as error:
            return Stop("error", str(error))
        except Exception as error:
            if isinstance(error, OSError) and error.errno in NO_SPACE:
                return Stop("disk_full", f"There is no room to write {self.folder}. Free some space.")
            return self._displaced() or Stop("error", f"Unexpected {described(error, self.secrets.hide)}")

    def _displaced(self) -> Stop | None:
        """To go on would pay for replies that nobody can read, or write into a run that took the name."""
        assert self.writer
        if self.writer.is_in_place():
            return None
        return Stop(
            "error", f"{self.folder} or its log was moved or deleted during play. Resume it where it is now."
        )

    def _take(self, event: Event) -> None:
        assert self.writer
        self._store(event)
        if stop := self._displaced():
            raise stop
        self._limits.add(event)
        cache_warning = self._cache_watch.warning(event) if self._cache_watch else None
        for warning in filter(None, [cache_warning, *self.loop.take_referee_faults()]):
            self._store({"type": "warning", "turn": event["turn"], "message": self.secrets.hide(warning)})
        if event["type"] == "handoff":
            self.checkpoints.save(event["turn"], self.writer.position, self.loop.checkpoint())
        if stop := self._diagnosis.stop_after(event):
            raise stop
        if event["type"] == "turn":
            self._stop_if_due()

    def _store(self, event: Event) -> None:
        assert self.writer
        stored = self.writer.append(event)
        match event["type"]:
            case "reply":
                self._unlogged_usd = None
            case "turn":
                self._turns_logged = event["turn"]
            case "wait" | "stop":
                self.loop.totals.add(event)
        self._on_event(stored)

    def _notice(self, message: str) -> None:
        self._on_event({"type": "notice", "turn": self._turns_logged, "message": message})

    def _stop_if_due(self) -> None:
        if stop := self.due_stop():
            raise stop
        self._interrupts.check()
        self._guard()

    def _at_least_the_dearest(self, estimate: float | None) -> float:
        return max(estimate or 0.0, self.loop.totals.dearest_call_usd)

    def _wait(self, wait: Wait) -> None:
        event: WaitEvent = self.secrets.hide_in({"type": "wait", "turn": self._turns_logged, **asdict(wait)})
        event["estimate_usd"] = self._at_least_the_dearest(wait.estimate_usd) if wait.maybe_billed else None
        with self._interrupts.in_call(waiting=False):
            self._store(event)
            end = time.monotonic() + wait.seconds
            while not wait.last:
                self._stop_if_due()
                if (left := end - time.monotonic()) <= 0:
                    return
                time.sleep(min(left, 0.2))
