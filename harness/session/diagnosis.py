"""Why a model is getting nowhere, in words that name the mend."""

from collections.abc import Iterable

from harness.backends.hosted.receipts import CUT_SHORT
from harness.backends.text_calls import looks_like_a_call
from harness.errors import Stop
from harness.loop import Rules
from harness.runlog.records import Event, ReplyEvent
from harness.text import one_line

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
