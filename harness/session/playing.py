"""A live run: it asks the player, stores each event before taking the next, and decides when to stop."""

import contextlib
import copy
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from harness.backends.base import Setup, Wait, wait_out
from harness.backends.hosted.cost import expects_cache
from harness.backends.text_calls import as_sent
from harness.config import Config
from harness.errors import HarnessError, Stop
from harness.loop import Reply, Request
from harness.plugins import described
from harness.runlog.files import shape_fault
from harness.runlog.records import Event, Manifest, ReplyEvent, StopEvent, WaitEvent
from harness.runlog.run import Player
from harness.runlog.states import Checkpoints
from harness.runlog.writer import NO_SPACE, LogWriter, now
from harness.secrets import Secrets
from harness.session.diagnosis import CacheWatch, Diagnosis
from harness.session.forecast import MEASURED_TURNS, second_forecast
from harness.session.game_loop import GameLoop
from harness.session.limits import Interrupts, Limits
from harness.session.players import PlayerCode, is_hosted, kind_of, make_backend

MAX_REPLY_BYTES = 4_000_000


class Caller:
    """A link from the loop to the player's backend. Making one refuses bad settings, and sends nothing.

    Whoever uses it sets `on_wait`, which sits out a fault, and `check_stop`, which may raise Stop.
    """

    def __init__(
        self,
        config: Config,
        loop: GameLoop,
        secrets: Secrets,
        turns_before: int = 0,
        code: PlayerCode | None = None,
        replies_before: Iterable[ReplyEvent] = (),
    ) -> None:
        self.config, self.loop, self.secrets = config, loop, secrets
        self.on_wait: Callable[[Wait], None] = wait_out
        self.check_stop: Callable[[], None] = lambda: None
        setup = Setup(
            config,
            loop.pad.buttons,
            loop.cartridge,
            loop.private_copy,
            loop.protocol.yardstick,
            turns_before,
            answered_before=loop.totals.turns > 0,
            wait=lambda wait: self.on_wait(wait),
            secrets=secrets,
            notes=lambda: loop.state.notes,
            replies_before=replies_before,
            rules=loop.protocol.rules,
            check_stop=lambda: self.check_stop(),
        )
        self.backend, self.kind = make_backend(setup, code)
        self.warnings: list[str] = list(getattr(self.backend, "warnings", ()))
        self.hosted, self._is_plug_in = is_hosted(config.model), kind_of(config.model) == "plug-in"
        # Only a hosted model has a host, which may have come from the environment.
        self.endpoint: str | None = getattr(self.backend, "endpoint").host if self.hosted else None  # noqa: B009

    def ask(self, request: Request) -> Reply:
        """Return the player's reply just as the backend gave it."""
        return self.backend.reply(self._as_sent(request))

    def estimate_usd(self, request: Request) -> float | None:
        """Return what the request may cost if its answer is lost, or None if that is unknown."""
        estimate = getattr(self.backend, "estimate_usd", None)
        return estimate(self._as_sent(request)) if estimate else None

    def storable(self, reply: Reply) -> Reply:
        """Return the reply exactly as a replay will read it back: plain JSON, valid Unicode and no key."""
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
        if not 0 <= (fields["receipt"].get("cost_usd") or 0) < math.inf:  # such a cost would defeat the cap
            fields["receipt"]["cost_usd"] = None
        return Reply(**fields)

    def _as_sent(self, request: Request) -> Request:
        """Convert a request to text calls where a model's protocol asks. Other players keep real tools."""
        if self._is_plug_in:  # if it edited the loop's own history, no replay would agree with the log
            messages, tools = copy.deepcopy((request.messages, request.tools))
            request = replace(request, messages=messages, tools=tools)
        return as_sent(self.loop.protocol.rules, request) if self.kind == "model" else request


class Session(contextlib.AbstractContextManager["Session"]):
    """A run that `new_run`, `resume_run` or `fork_run` has checked and made ready. Use it in a `with` block.

    Only `play` spends or writes, so a new run's `manifest` can be added to until then. It first stores
    the `files` and the `opening` events. `default_cap` is True unless the user chose a cap on cost, or none.
    """

    _writer: LogWriter  # set when the log is opened

    def __init__(
        self,
        folder: Path,
        manifest: Manifest,
        caller: Caller,
        opening: Sequence[Event],
        files: Mapping[str, bytes],
        default_cap: bool,
    ) -> None:
        self.folder, self.manifest, self.caller, self.player = folder, manifest, caller, Player.of(manifest)
        self.config, self.loop, self.secrets = caller.config, caller.loop, caller.secrets
        self.warnings = [*self.loop.warnings, *caller.warnings]
        self.goal = self.config.goal or (manifest["game"] and manifest["game"]["goal"]) or None
        is_free = replace(self.player, kind=caller.kind).is_free  # a manifest may say otherwise
        self.limits = Limits(self.config, self.loop, self.goal, is_free, default_cap)
        self.loop.answer, caller.on_wait, caller.check_stop = self._answer, self._wait, self._stop_if_due
        self._opening, self._files, self._checkpoints = opening, files, Checkpoints(folder)
        self._diagnosis, self._interrupts = Diagnosis(self.loop.protocol.rules), Interrupts(self._notice)
        self._cache_watch = CacheWatch() if caller.hosted and expects_cache(self.config) else None
        self._turns_logged = self.loop.totals.turns
        self._mid_turn = False  # a reply that was logged before a resume has yet to be acted on
        self._unlogged_usd: float | None = None  # set while a call that is not in the log may be billed
        self._cleanup = contextlib.ExitStack()
        self._cleanup.callback(self.loop.close)

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def play(
        self, on_event: Callable[[Event], None] = lambda event: None, guard: Callable[[], None] = lambda: None
    ) -> Stop:
        """Play until something stops the run, log why, and return that Stop.

        `on_event` is given each event once it is stored, and "notice" events, which never are.
        `guard` is called between turns, before calls and during waits, and may raise Stop.
        """
        self._on_event, self._guard = on_event, guard
        with self._interrupts.caught():
            self._open_log()
            self.loop.frames.writable, self.loop.pad.while_waiting = True, self._interrupts.check
            stop = self._play_until_stopped()
            stop = Stop(str(stop.reason), self.secrets.hide(str(stop)))
            event = StopEvent(type="stop", turn=self._turns_logged, reason=stop.reason, message=str(stop))
            if self._unlogged_usd is not None and not self.player.is_free:
                event["maybe_billed"], event["estimate_usd"] = True, self._unlogged_usd or None
            with contextlib.suppress(OSError):  # a log with no stop event resumes all the same
                self._store(event)
        return stop

    def _open_log(self) -> None:
        self._writer = self._cleanup.enter_context(contextlib.closing(LogWriter(self.folder)))
        self._writer.create(self.manifest, self._files, self._opening)

    def _play_until_stopped(self) -> Stop:
        try:
            if not self._mid_turn:
                self._stop_if_due()
            while True:
                self._handle(next(self.loop.events))
        except Stop as stop:
            return stop
        except KeyboardInterrupt:
            return Stop("interrupted", "Interrupted during a call, which the provider may bill all the same.")
        except HarnessError as error:
            return Stop("error", str(error))
        except Exception as error:
            if isinstance(error, OSError) and error.errno in NO_SPACE:
                return Stop("disk_full", f"There is no room to write {self.folder}. Free some space.")
            unexpected = Stop("error", f"Unexpected {described(error, self.secrets.hide)}")
            return self._stop_for_moved_log() or unexpected

    def _answer(self, request: Request) -> Reply:
        """Get the player's reply to one request. This is the only place where a run spends money."""
        self._stop_if_due()
        self._writer.require_space()
        try:
            with self._interrupts.in_call(waiting=self.player.kind != "human"):
                reply = self.caller.ask(request)
        except KeyboardInterrupt:
            self._unlogged_usd = self.loop.totals.estimate_call(self.caller.estimate_usd(request))
            raise
        self._unlogged_usd = 0.0
        reply = self.caller.storable(reply)
        self._unlogged_usd = reply.receipt.get("cost_usd") or 0.0
        return reply

    def _handle(self, event: Event) -> None:
        """Store an event with any warning or checkpoint that it brings, and raise Stop if one is due."""
        self._store(event)
        if stop := self._stop_for_moved_log():
            raise stop
        self.limits.add(event)
        cache_warning = self._cache_watch.warning(event) if self._cache_watch else None
        for warning in filter(None, [cache_warning, *self.loop.take_referee_faults()]):
            self._store({"type": "warning", "turn": event["turn"], "message": self.secrets.hide(warning)})
        if event["type"] == "handoff":
            self._checkpoints.save(event["turn"], self._writer.position, self.loop.checkpoint())
        if stop := self._diagnosis.stop_after(event):
            raise stop
        if event["type"] == "turn":
            self._review_bill(event["turn"])
            self._stop_if_due()

    def _review_bill(self, turn: int) -> None:
        """Tell the user of a default cap that has only now become possible, or of a forecast that was off."""
        continues = bool((parent := self.manifest["parent"]) and parent["continues"])
        if notice := self.limits.cap_reported_costs():
            self._notice(notice)
        if turn == MEASURED_TURNS and (notice := second_forecast(self.config, self.loop, continues)):
            self._notice(notice)

    def _store(self, event: Event) -> None:
        stored = self._writer.append(event)
        match event["type"]:
            case "reply":
                self._unlogged_usd = None
            case "turn":
                self._turns_logged = event["turn"]
            case "wait" | "stop":
                self.loop.totals.add(event)
        self._on_event(stored)

    def _wait(self, wait: Wait) -> None:
        """Log a failed attempt, and sleep until the next unless a stop falls due."""
        event: WaitEvent = self.secrets.hide_in({"type": "wait", "turn": self._turns_logged, **asdict(wait)})
        totals = self.loop.totals
        event["estimate_usd"] = totals.estimate_call(wait.estimate_usd) if wait.maybe_billed else None
        with self._interrupts.in_call(waiting=False):
            self._store(event)
            wait_out(wait, self._stop_if_due)

    def _notice(self, message: str) -> None:
        self._on_event({"type": "notice", "turn": self._turns_logged, "message": message})

    def _stop_if_due(self) -> None:
        if stop := self.limits.due_stop():
            raise stop
        self._interrupts.check()
        self._guard()

    def _stop_for_moved_log(self) -> Stop | None:
        """Return a Stop if the log has gone. Going on would pay for replies that nobody can read."""
        message = f"{self.folder} or its log was moved or deleted during play. Resume it where it is now."
        return None if self._writer.is_in_place() else Stop("error", message)
