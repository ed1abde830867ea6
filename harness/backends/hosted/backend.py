"""Sends one request to a model, tries again while the fault may pass, and puts the bill in the reply."""

import re
import time
from itertools import count
from typing import Any, cast

from harness.backends.base import GamelessSetup, Wait
from harness.backends.hosted import faults
from harness.backends.hosted.cost import dig, require_price
from harness.backends.hosted.endpoint import OLLAMA, find_endpoint
from harness.backends.hosted.faults import Transient
from harness.backends.hosted.forecast import most_usd
from harness.backends.hosted.guards import ContextGuard, ModelGuard
from harness.backends.hosted.http import (
    Exchange,
    ReplyTooLarge,
    complete,
    install_client,
    trusted_authorities,
)
from harness.backends.hosted.messages import Translator, read_reply
from harness.backends.hosted.params import checked_params, config_warnings, longest_reply
from harness.backends.hosted.receipts import receipt_for, refusal_category
from harness.backends.hosted.repairs import (
    ROLE_ORDER,
    STREAM_USAGE,
    TOOL_NAME,
    UNPARSED_CALLS,
    fix_tool_names,
)
from harness.environment import require_own_keys
from harness.errors import Stop
from harness.loop import Json, Reply, Request
from harness.runlog.records import Purpose, Receipt
from harness.runlog.summary import CUT_SHORT

# These providers are handed our client with each call, so that it is used at any address.
OWN_CLIENT = ("anthropic", "gemini", "openrouter", "hosted_vllm", OLLAMA)
# A 400 with no known cause may be the server's own trouble. These retries take some 16 s.
UNEXPLAINED_RETRIES = 5
# Once a turn and its handoff have both been refused for that long, the fault is in the history.
DOUBTED_REJECTIONS = 2

# An empty reply that took this many tokens held something which the server did not pass on.
FEWEST_TOKENS_OF_A_CALL = 10

REFUSED_ROLE_ORDER = re.compile(r"role \W{0,2}user\W{0,2} after role \W{0,2}tool|roles must alternate", re.I)
REFUSED_SUMMARY = re.compile(r"reasoning[. ]summar|thinking[\w.]*\.display|adaptive|include_?thoughts", re.I)


class HostedBackend:
    """A backend that asks a model through litellm. Making one checks the settings and sends nothing."""

    def __init__(self, setup: GamelessSetup) -> None:
        config = self._config = setup.config
        self._secrets, self._wait, self._answered = setup.secrets, setup.wait, setup.answered_before
        # The checks that need no litellm come first, since importing it takes seconds.
        self._secrets.add_settings(config.params)
        endpoint = self.endpoint = find_endpoint(config, self._secrets)
        if endpoint.key is None:  # litellm signs in by itself
            require_own_keys(config.model)
        if config.max_cost is not None:
            require_price(config, "max_cost")
        params = checked_params(config, endpoint)
        self.translator = Translator(endpoint, params)
        self._model_guard, self._context_guard = ModelGuard(), ContextGuard()
        repairs: set[str] = set()
        for earlier in setup.replies_before:
            self._remember(earlier["turn"], earlier["purpose"], earlier["receipt"])
            repairs.update(earlier["receipt"].get("repairs", ()))
        self.translator.alternates_roles = ROLE_ORDER in repairs
        self._route: Json = {"model": endpoint.model, "api_base": endpoint.base, "api_key": endpoint.key}
        trusted_authorities()  # refuses a bad certificate file before the run starts
        client = install_client()
        if endpoint.provider in OWN_CLIENT or endpoint.uses_responses:
            self._route["client"] = client
        warnings = config_warnings(config, endpoint, self._route, self.translator.params)
        self.warnings = [self._secrets.hide(warning) for warning in warnings]
        self._streams_by_choice, self._asks_for_usage = bool(params.get("stream")), True
        self._streams_for_usage = STREAM_USAGE in repairs
        self._rejections_in_a_row, self._dearest_usd = 0, 0.0

    def reply(self, request: Request) -> Reply:
        """Return the model's reply, waiting out faults that pass. Raise Stop at one that lasts."""
        reply = self._attempt_until_answered(request)
        self._answered = True
        self._remember(request.turn, request.purpose, cast(Receipt, reply.receipt))
        self._rejections_in_a_row = self._rejections_in_a_row + 1 if reply.rejected == "unexplained" else 0
        self._dearest_usd = max(self._dearest_usd, reply.receipt.get("cost_usd") or 0)
        return reply

    def estimate_usd(self, request: Request) -> float | None:
        """Return the most that the request can have cost if its answer is lost, or None without a price."""
        most = most_usd(self._config, request, longest_reply(self.translator.params))
        return (self._dearest_usd or None) if most is None else max(most, self._dearest_usd)

    def _remember(self, turn: int, purpose: Purpose, receipt: Receipt) -> None:
        self._model_guard.add(receipt)
        self._context_guard.add(turn, purpose, receipt)
        # A proxy's alias need not say that it stands for Claude, but the proxy's replies do.
        self.translator.asks_for_cache |= "claude" in (receipt.get("provider") or "")

    def _refuse_wrong_reply(self, request: Request, receipt: Receipt, exchange: Exchange) -> None:
        """Raise Stop if another model answered, or was not shown everything.

        Only the bill is logged, as for a lost answer. A logged reply would be played by the next resume.
        """
        stop = self._model_guard.stop_for(receipt, fell_back=exchange.fell_back)
        if len(request.messages) > 1:
            stop = stop or self._context_guard.stop_for(request.turn, request.purpose, receipt)
        if stop:
            usd = receipt.get("cost_usd")
            self._wait(Wait(0, str(stop), 1, usd != 0, usd, exchange.status, last=True))
            raise stop

    def _attempt_until_answered(self, request: Request) -> Reply:
        began, waited, doubts, attempts = time.monotonic(), 0.0, 0, count(1)
        while isinstance(fault := self._attempt(request), Transient):
            attempt, spent = next(attempts), max(waited, time.monotonic() - began)
            left = self._config.max_wait - spent
            self._answered |= fault.alive or fault.if_lasting is not None
            doubts += fault.if_lasting is not None
            if fault.if_lasting and (doubts > fault.retries or left <= (fault.retry_after or 0)):
                if isinstance(fault.if_lasting, Stop):
                    raise fault.if_lasting
                return fault.if_lasting
            stop = fault.reason_to_give_up(attempt, spent, left, self._answered)
            pause = 0 if stop else fault.pause(attempt, left)
            if fault.maybe_billed or not stop:
                usd = self.estimate_usd(request) if fault.maybe_billed else None
                self._wait(
                    Wait(pause, fault.cause, attempt, fault.maybe_billed, usd, fault.status, bool(stop))
                )
            if stop:
                raise stop
            waited += pause
        return fault

    def _attempt(self, request: Request) -> Reply | Transient:
        """Send the request once, or again at once if the server's answer shows how to repair it."""
        arguments = self.translator.arguments(request)
        exchange = Exchange(arguments["timeout"], self.translator.amendment(request), self.endpoint.query)
        exchange.asks_for_stream = self._streams_by_choice or self._streams_for_usage
        exchange.asks_for_usage = self._asks_for_usage
        try:
            answer, error = complete(self._route | arguments, exchange), None
        except Exception as raised:
            answer, error = None, raised
        if error or exchange.error:
            adapted = self._adapt(request, exchange)
            return self._attempt(request) if adapted else self._failed(request, error, exchange)
        return self._read_answer(request, answer, exchange)

    def _read_answer(self, request: Request, answer: Any, exchange: Exchange) -> Reply | Transient:
        """Return the reply that litellm's `answer` holds, checked and repaired, with its receipt."""
        needed = {"choices"} if exchange.body else None
        reading = answer.model_dump(include=needed, exclude_none=True, warnings=False)
        # Keys are hidden first, or a later cut could leave half of one.
        reading, body = self._secrets.hide_in([reading, exchange.body], keep_words=True)
        message = dig(reading, "choices", 0, "message") or {}
        # Where litellm has a client of its own for a provider, it also knows what that one takes back.
        reply, made = read_reply(self.endpoint, message, None if exchange.via_litellm else body, request.turn)
        receipt = receipt_for(self._config, body or reading, exchange.headers)
        self._refuse_wrong_reply(request, receipt, exchange)
        if exchange.streamed and not (exchange.asks_for_stream or receipt["input_tokens"]):
            self._streams_for_usage = True
            # Keeping this reply would leave the cost of the whole run unknown.
            if receipt["cost_usd"] is None and self.estimate_usd(request):
                cause = f"{self.endpoint.host} streamed with no token counts. They will be asked for."
                self._wait(Wait(0, cause, 1, maybe_billed=True, status=exchange.status))
                return self._attempt(request)
        if refused := self._refusal(body or reading, receipt):
            return refused
        if not (reply.text.strip() or reply.calls):
            if exchange.body is not None and not _is_answer(receipt):
                return self._failed(request, None, exchange)
            receipt["error"] = _why_empty(receipt, may_be_a_call=bool(request.tools) and not reply.reasoning)
        if written := fix_tool_names(reply, request.tools):
            receipt["written_names"] = written
        reordered = self.translator.alternates_roles and _has_tool_results(request)
        made |= {ROLE_ORDER: reordered, STREAM_USAGE: self._streams_for_usage, TOOL_NAME: bool(written)}
        if repairs := [repair for repair in made if made[repair]]:
            receipt["repairs"] = repairs
        reply.receipt = dict(receipt)
        return reply

    def _refusal(self, body: Json, receipt: Receipt) -> Reply | None:
        """Return a rejection if the model refused, since it keeps refusing until the history is cleared."""
        category = refusal_category(body, receipt.get("finish") or "", is_claude=self.endpoint.is_claude)
        if category is None:
            return None
        error = f"The model ended its reply with a refusal, of the category {category}."
        return Reply(rejected="unexplained", receipt={**receipt, "refusal": category, "error": error})

    def _adapt(self, request: Request, exchange: Exchange) -> bool:
        """Stop sending whatever the server refused, if requests can do without it. Return True if so."""
        translator, said = self.translator, exchange.text[: faults.LONGEST_EVIDENCE]
        if exchange.real_status not in (400, 422, 500, 502):
            return False
        if not translator.alternates_roles and _has_tool_results(request) and REFUSED_ROLE_ORDER.search(said):
            translator.alternates_roles, change = True, "An assistant message will follow tool results."
        elif translator.shows_reasoning and REFUSED_SUMMARY.search(said):
            translator.shows_reasoning, change = False, "Reasoning will not be asked for."
        elif translator.asks_for_cache and self.endpoint.provider == "openai" and "cache_control" in said:
            translator.asks_for_cache, change = False, "Caching will not be asked for."
        elif exchange.asks_for_stream and self._asks_for_usage and "stream_options" in said:
            self._asks_for_usage, change = False, "Token counts will not be asked for."
        else:
            return False
        cause = faults.describe_answer(exchange, self.endpoint, self._secrets)
        self._wait(Wait(0, f"{cause} {change}", 1, status=exchange.real_status))
        return True

    def _failed(self, request: Request, error: Exception | None, exchange: Exchange) -> Reply | Transient:
        """Return the fault to wait out, or an empty reply that records the failure and any bill for it."""
        if isinstance(exchange.broken, ReplyTooLarge):
            return Reply(receipt={"cost_usd": None, "error": str(exchange.broken)})
        said = faults.brief(exchange.error_text, self._secrets)
        if exchange.status == 200 and exchange.body is not None:
            body = self._secrets.hide_in(exchange.body, keep_words=True)
            receipt = receipt_for(self._config, body, exchange.headers)
            self._refuse_wrong_reply(request, receipt, exchange)
            if refused := self._refusal(body, receipt):
                return refused
            if _is_answer(receipt) and not exchange.error:
                return Reply(receipt={**receipt, "error": _why_empty(receipt)})
            if receipt["input_tokens"]:
                return Reply(receipt={**receipt, "error": said})
        fault = faults.judge(error, exchange, self.endpoint, self._secrets)
        too_large = isinstance(fault, Reply) and fault.rejected == "too_large"
        if exchange.failed_midway and not (isinstance(fault, Transient) and fault.maybe_billed):
            return Reply(
                rejected="too_large" if too_large else None, receipt={"cost_usd": None, "error": said}
            )
        if isinstance(fault, Stop):
            raise fault
        if isinstance(fault, Transient) or too_large or self._rejections_in_a_row >= DOUBTED_REJECTIONS:
            return fault
        cause, status = fault.receipt["error"], exchange.real_status or None
        return Transient(cause, status=status, if_lasting=fault, retries=UNEXPLAINED_RETRIES)


def _has_tool_results(request: Request) -> bool:
    return any(message["role"] == "tool" for message in request.messages)


def _is_answer(receipt: Receipt) -> bool:
    """Return True if a model answered. Gateways also send errors of their own design with status 200."""
    return bool(receipt["input_tokens"] or receipt.get("finish"))


def _why_empty(receipt: Receipt, *, may_be_a_call: bool = False) -> str:
    finish = receipt.get("finish")
    if finish is None:
        return "The server sent no choices, or none that could be read."
    if finish.lower() in CUT_SHORT:
        return "The reply reached max_tokens before any text or tool call. Raise params.max_tokens."
    unseen = receipt["output_tokens"] - receipt.get("reasoning_tokens", 0)
    if may_be_a_call and finish in ("stop", "tool_calls") and unseen >= FEWEST_TOKENS_OF_A_CALL:
        return f"The model wrote {unseen:,} tokens, and none came back. {UNPARSED_CALLS}"
    return f"The reply had no readable text or tool call, and ended with {finish!r}."
