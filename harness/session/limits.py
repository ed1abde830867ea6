"""The goal and the caps: when a run should stop although nothing has gone wrong."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

from harness.backends.hosted.cost import CUT_SHORT
from harness.backends.text_calls import looks_like_a_call
from harness.config import Config
from harness.errors import Stop
from harness.loop import Rules
from harness.runlog.frames import FrameStore
from harness.runlog.records import Event, ReplyEvent
from harness.runlog.stalls import StallDetector
from harness.runlog.summary import Totals
from harness.text import counted, dollars, one_line

# The stops that a user asked for. Any other is a fault.
PLANNED_STOPS = ("max_turns", "max_cost", "max_stall", "goal")


class Limits:
    def __init__(
        self, config: Config, totals: Totals, goal: str | None, frames: FrameStore, *, free: bool
    ) -> None:
        self.goal, self.reached_goal = goal, False
        self._config, self._totals = config, totals
        self._max_cost = None if free else config.max_cost
        self._unpriced_before = totals.unpriced_calls
        self._stalls = StallDetector(frames) if config.max_stall else None

    def add(self, event: Event) -> None:
        if event["type"] == "turn":
            self.reached_goal |= self.goal in event.get("referee", {}).get("milestones", ())
        if self._stalls:
            self._stalls.add(event)

    @property
    def cost_is_unbounded(self) -> bool:
        """A call since the start or the resume had no cost, and there is no priced one to go by."""
        return self._totals.unpriced_calls > self._unpriced_before and not self._totals.dearest_call_usd

    def due_stop(self) -> Stop | None:
        totals, config = self._totals, self._config
        if self.reached_goal:
            return Stop("goal", f"Reached the goal, {self.goal}.")
        if config.max_turns is not None and totals.turns >= config.max_turns:
            return Stop("max_turns", f"Reached the cap of {counted(config.max_turns, 'turn')}.")
        if self._max_cost is not None and totals.cost_towards_cap >= self._max_cost:
            lost = f", counting {dollars(totals.unanswered_usd)} for calls whose answers were lost"
            return Stop(
                "max_cost",
                f"Reached the cap of {dollars(self._max_cost)}{lost * bool(totals.unanswered_usd)}.",
            )
        if self._max_cost is not None and self.cost_is_unbounded:
            return Stop(
                "cost_unknown",
                "A reply came without its token counts or cost, so max_cost cannot be kept. "
                "Resume with `--max-cost none` to go on without it.",
            )
        if self._stalls and config.max_stall and (turns := self._stalls.stalled_turns) >= config.max_stall:
            return Stop(
                "max_stall", f"Stalled for {counted(turns, 'turn')}; the cap is {config.max_stall:,}."
            )
        return None


# Notices when a provider's prompt cache is not hitting.

# Long enough for a conversation to pass the largest minimum that a provider caches, 4,096 tokens.
WINDOW = 10
LOW_SHARE = 0.25
REPEAT_AFTER_CALLS = 200


class CacheWatch:
    def __init__(self) -> None:
        self._previous_input = 0
        self._recent: deque[tuple[int, int]] = deque(maxlen=WINDOW)  # tokens repeated, and those cached
        self._quiet_for = 0

    def warning(self, event: Event) -> str | None:
        if event["type"] == "handoff":
            self._previous_input = 0
        if event["type"] != "reply" or not event["receipt"].get("input_tokens"):
            return None
        receipt = event["receipt"]
        if self._previous_input:
            self._recent.append(
                (min(self._previous_input, receipt["input_tokens"]), receipt.get("cached_tokens", 0))
            )
        self._previous_input = receipt["input_tokens"]
        self._quiet_for -= 1
        if len(self._recent) < WINDOW or self._quiet_for > 0:
            return None
        share = sum(cached for _, cached in self._recent) / sum(repeated for repeated, _ in self._recent)
        if share >= LOW_SHARE:
            return None
        self._quiet_for = REPEAT_AFTER_CALLS
        return (
            f"THE PROMPT CACHE IS NOT HITTING: {share:.0%} of the repeated input in the last {WINDOW} calls "
            "was cached. That can multiply the bill about five times. Ctrl-C stops resumably; "
            "a gateway that strips cache marks or changes hosts is a likely cause, as are slow turns."
        )


# Why a model is getting nowhere, in words that name the mend.

CALLS_AS_TEXT = "calls_as_text"
CUT_OFF = " The last was cut off at max_tokens. Fork with a config that raises params.max_tokens."
TEXT_CALL_MENDS = (
    "Either start the server with its tool-call parser (llama.cpp: --jinja and a template with tools; vLLM: "
    "--enable-auto-tool-choice and --tool-call-parser), or play with --protocol blank-page-text-v1."
)


def wrote_a_call_as_text(reply: ReplyEvent) -> bool:
    return reply["purpose"] == "turn" and not reply["calls"] and looks_like_a_call(reply["text"])


class Diagnosis:
    """Hears each event. `earlier` are the run's replies before a resume."""

    def __init__(self, rules: Rules, earlier: Iterable[ReplyEvent] = ()) -> None:
        self._rules = rules
        self._can_call = rules.calls_as_text
        self._calls_as_text = 0
        self._reply: ReplyEvent | None = None
        self._refusal = ""
        for reply in earlier:
            self.stop_after(reply)
            if self._can_call:
                break
        self._calls_as_text %= 2  # a resume after this stop gets two tries again

    def stop_after(self, event: Event) -> Stop | None:
        match event["type"]:
            case "reply":
                self._reply = event
                self._can_call |= bool(event["calls"])
                self._calls_as_text += not self._can_call and wrote_a_call_as_text(event)
            case "result" if not event["ok"]:
                self._refusal = event["text"]
            case "turn" if self._calls_as_text >= 2 and not self._can_call:
                cause = "The model writes its tool calls as text, and this protocol never runs those."
                return Stop(CALLS_AS_TEXT, f"{cause} {TEXT_CALL_MENDS}")
            case "halt":
                return Stop(event["reason"], self._likely_cause(event["reason"]))
        return None

    def _likely_cause(self, reason: str) -> str:
        reply, rules = self._reply, self._rules
        receipt = reply["receipt"] if reply else {}
        detail = f" {one_line(receipt['error'], 400)}" if receipt.get("error") else ""
        if reason == "request_rejected":
            mend = (
                "Give the server a larger context, or lower params.max_tokens."
                if reply and reply["rejected"] == "too_large"
                else "`vharness check` tries the model and its params."
            )
            return f"The request was turned down, and a handoff cannot mend that. {mend}{detail}"
        finish = one_line(str(receipt.get("finish") or "no reason given"))
        cut = CUT_OFF * (finish.lower() in CUT_SHORT)
        if reason != "no_tool_calls":
            cause = cut or detail or f" The last ended with {finish}."
            return f"{1 + rules.empty_retries} replies in a row were empty.{cause}"
        if reply and reply["calls"]:
            cause = f" The player's calls are refused. The last was told: {one_line(self._refusal)}"
        elif rules.calls_as_text:
            cause = " The model does not write the tags that the prompt explains, such as <press_buttons>."
        elif cut and self._can_call:
            cause = ""
        else:
            cause = (
                f" The model or its server may not support tools; `vharness check` tells. {TEXT_CALL_MENDS}"
            )
        return f"{rules.idle_limit} replies in a row held no valid tool call.{cause}{cut}"


# Ctrl-C and its kin, made into a stop between events.

# A reply on its way is being paid for. SLURM and Kubernetes allow 30 s before they kill.
GRACE_SECONDS = 20
SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def _interrupt_again() -> None:
    if sys.platform == "win32":  # where os.kill would end the process
        signal.raise_signal(signal.SIGINT)
    else:  # only a signal to the process wakes a main thread that waits on a socket
        os.kill(os.getpid(), signal.SIGINT)


class Interrupts:
    """The first signal asks for a stop. A second, or the end of the grace, abandons a call in flight."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._received: str | None = None
        self._in_call = False
        self._timer: threading.Timer | None = None

    @contextmanager
    def caught(self) -> Iterator[None]:
        on_main_thread = threading.current_thread() is threading.main_thread()
        # nohup has asked for SIGHUP to be ignored.
        wanted = [
            s
            for s in SIGNALS
            if on_main_thread and (s.name, signal.getsignal(s)) != ("SIGHUP", signal.SIG_IGN)
        ]
        before = {number: signal.signal(number, self._handle) for number in wanted}
        try:
            yield
        finally:
            if self._timer:
                self._timer.cancel()
            for number, handler in before.items():
                signal.signal(number, handler)

    @contextmanager
    def in_call(self, waiting: bool = True) -> Iterator[None]:
        before, self._in_call = self._in_call, waiting
        try:
            yield
        finally:
            self._in_call = before

    def check(self) -> None:
        if self._received:
            raise Stop("interrupted", f"Interrupted by {self._received}.")

    def _handle(self, number: int, frame: FrameType | None) -> None:
        again, self._received = self._received, self._received or signal.Signals(number).name
        if self._in_call and again:
            raise KeyboardInterrupt  # not an Exception, so no client library catches it
        if self._in_call:
            self._timer = threading.Timer(GRACE_SECONDS, _interrupt_again)
            self._timer.daemon = True
            self._timer.start()
            self._tell(
                f"Waiting up to {GRACE_SECONDS} s for the reply being paid for. Ctrl-C again drops it."
            )
