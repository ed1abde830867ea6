"""Notices that a run is going badly, and says why: a cache that never hits, or a model that cannot play."""

from collections import deque
from collections.abc import Iterable

from harness.backends.hosted.repairs import UNPARSED_CALLS
from harness.backends.text_calls import looks_like_a_call
from harness.errors import Stop
from harness.loop import Rules
from harness.runlog.records import Event, ReplyEvent
from harness.runlog.summary import CUT_SHORT
from harness.text import one_line

# The calls over which the cache is judged: enough for a conversation to pass
# the largest minimum that a provider caches, 4,096 tokens.
WINDOW = 10
LOW_SHARE = 0.25
REPEAT_AFTER_CALLS = 200
CUT_OFF = " The last was cut off at max_tokens. Fork with a config that raises params.max_tokens."
TEXT_CALL_FIXES = (
    "Either start the server with its tool-call parser (llama.cpp: --jinja and a template with tools; vLLM: "
    "--enable-auto-tool-choice and --tool-call-parser), or play with --protocol blank-page-text-v1."
)


class CacheWatch:
    """A watch on how much of the repeated input the provider's prompt cache serves."""

    def __init__(self) -> None:
        self._previous_input = 0
        self._recent: deque[tuple[int, int]] = deque(maxlen=WINDOW)  # input tokens: repeated, cached
        self._quiet_for = 0

    def warning(self, event: Event) -> str | None:
        """Take note of an event, and return a warning if the cache has been missing."""
        if event["type"] == "handoff":
            self._previous_input = 0
        if event["type"] != "reply" or not event["receipt"].get("input_tokens"):
            return None
        receipt = event["receipt"]
        if self._previous_input:
            repeated = min(self._previous_input, receipt["input_tokens"])
            self._recent.append((repeated, receipt.get("cached_tokens", 0)))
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


def wrote_a_call_as_text(reply: ReplyEvent) -> bool:
    """Return True if a turn's reply holds no tool call, but text that looks like one."""
    return reply["purpose"] == "turn" and not reply["calls"] and looks_like_a_call(reply["text"])


class Diagnosis:
    """A watch that stops a run whose model is getting nowhere, with the likely cause and fix."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._can_call = rules.calls_as_text
        self._calls_as_text = 0
        self._reply: ReplyEvent | None = None
        self._refusal = ""

    def catch_up(self, earlier: Iterable[ReplyEvent]) -> None:
        """Learn from the replies before a resume whether the model can call tools."""
        for reply in earlier:
            self.stop_after(reply)
            if self._can_call:
                break
        self._calls_as_text %= 2  # a resume after this stop gets two tries again

    def stop_after(self, event: Event) -> Stop | None:
        """Take note of an event, and return a Stop if the run should end with it."""
        match event["type"]:
            case "reply":
                self._reply = event
                self._can_call |= bool(event["calls"])
                self._calls_as_text += not self._can_call and wrote_a_call_as_text(event)
            case "result" if not event["ok"]:
                self._refusal = event["text"]
            case "turn" if self._calls_as_text >= 2 and not self._can_call:
                cause = "The model writes its tool calls as text, and this protocol never runs those."
                return Stop("calls_as_text", f"{cause} {TEXT_CALL_FIXES}")
            case "halt":
                unparsed = self._reply and UNPARSED_CALLS in (self._reply["receipt"].get("error") or "")
                return Stop(
                    "unparsed_calls" if unparsed else event["reason"], self._likely_cause(event["reason"])
                )
        return None

    def _likely_cause(self, reason: str) -> str:
        """Return the message for a halt of the loop, going by the last reply."""
        reply, rules = self._reply, self._rules
        receipt = reply["receipt"] if reply else {}
        detail = f" {one_line(receipt['error'], 400)}" if receipt.get("error") else ""
        if reason == "request_rejected" and receipt.get("refusal"):
            fix = "The handoff or the notes may be the cause: fork from an earlier turn."
            return f"A new conversation was refused too.{detail} {fix}"
        if reason == "request_rejected":
            fix = (
                "Give the server a larger context, or lower params.max_tokens."
                if reply and reply["rejected"] == "too_large"
                else "`vharness check` tries the model and its params."
            )
            return f"The request was turned down, and a handoff cannot fix that. {fix}{detail}"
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
                f" The model or its server may not support tools; `vharness check` tells. {TEXT_CALL_FIXES}"
            )
        return f"{rules.idle_limit} replies in a row held no valid tool call.{cause}{cut}"
