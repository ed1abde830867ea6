"""One request to a model: sent, tried again as needed, and billed."""

from collections.abc import Callable

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential, wait_random

from harness.backends.base import GamelessSetup, Setup, Wait
from harness.backends.hosted.cost import CUT_SHORT, dig, receipt_for, require_price
from harness.backends.hosted.endpoint import find_endpoint, load_litellm
from harness.backends.hosted.faults import (
    Rejection,
    Transient,
    answer_in_brief,
    brief,
    error_in,
    judge,
    server_words,
    status_of,
)
from harness.backends.hosted.forecast import most_usd
from harness.backends.hosted.http import (
    Exchange,
    ReplyTooLarge,
    install_client,
    recording,
    trusted_authorities,
)
from harness.backends.hosted.messages import (
    REFUSED_ROLE_ORDER,
    ROLE_ORDER,
    STREAM_USAGE,
    TOOL_NAME,
    Translator,
    mend_names,
    read_reply,
)
from harness.backends.hosted.params import REFUSED_SUMMARY, checked_params, config_warnings, longest_reply
from harness.errors import Stop
from harness.loop import Json, Reply, Request
from harness.runlog.records import Receipt

# Rides out an outage, but not a server that was never there.

BACKOFF = wait_exponential(multiplier=0.5, max=60) + wait_random(0, 0.25)
FIRST_CONTACT_ATTEMPTS = 3
# After this many, a short Retry-After no longer holds the backoff down.
TRUSTED_ATTEMPTS = 5


class Retrier:
    def __init__(self, setup: Setup | GamelessSetup) -> None:
        self.max_wait, self.wait = setup.config.max_wait, setup.wait
        self.answered = setup.answered_before
        self._estimate_usd: Callable[[], float | None] = lambda: None
        self._doubts = 0  # this request's faults that may be lasting ones

    def persist(
        self, attempt: Callable[[], Reply], estimate_usd: Callable[[], float | None] = lambda: None
    ) -> Reply:
        self._estimate_usd, self._doubts = estimate_usd, 0
        retrying = Retrying(
            retry=retry_if_exception_type(Transient),
            wait=self.pause,
            before_sleep=self.log_and_sleep,
            sleep=lambda seconds: None,
        )
        reply = retrying(attempt)
        self.answered = True
        return reply

    def pause(self, state: RetryCallState) -> float:
        """The seconds until the next attempt. Raises Stop or Rejection if there is to be none."""
        try:
            return self._next_pause(state)
        except Stop:
            if fault_of(state).maybe_billed:
                self._tell(state, 0, last=True)
            raise

    def _next_pause(self, state: RetryCallState) -> float:
        fault, attempts = fault_of(state), state.attempt_number
        self.answered |= fault.alive or fault.if_lasting is not None
        if not self.answered and (fault.timed_out or attempts >= FIRST_CONTACT_ATTEMPTS):
            mend = "It has not served this run yet. Check api_base, the network, and that the server is up."
            if fault.timed_out and fault.maybe_billed:
                mend += " If the model is only slow, raise params.timeout."
            raise Stop("unreachable", f"{fault.cause}\n{mend}")
        spent = max(state.idle_for, state.seconds_since_start or 0)
        left, told = self.max_wait - spent, fault.retry_after
        if fault.if_lasting:
            self._doubts += 1
            if self._doubts > fault.retries or left <= (told or 0):
                raise fault.if_lasting
        if left <= 0:
            mend = f"Gave up after {spent:,.0f} s. Resume when the provider is back, or raise max_wait."
            raise Stop("outage", f"{fault.cause}\n{mend}")
        if told is not None and told > left:
            mend = f"It asks for a wait of {told:,.0f} s, more than max_wait allows. Resume after that."
            raise Stop("outage", f"{fault.cause}\n{mend}")
        if told is not None and attempts <= TRUSTED_ATTEMPTS:
            return told
        return min(left, max(told or 0, BACKOFF(state)))

    def log_and_sleep(self, state: RetryCallState) -> None:
        self._tell(state, state.upcoming_sleep)

    def _tell(self, state: RetryCallState, seconds: float, *, last: bool = False) -> None:
        fault = fault_of(state)
        estimate = self._estimate_usd() if fault.maybe_billed else None
        self.wait(
            Wait(seconds, fault.cause, state.attempt_number, fault.maybe_billed, estimate, fault.status, last)
        )


def fault_of(state: RetryCallState) -> Transient:
    fault = state.outcome.exception() if state.outcome else None
    assert isinstance(fault, Transient)
    return fault


# These are handed our client with each call, so that it is used at any address.
OWN_CLIENT = ("anthropic", "gemini", "openrouter", "hosted_vllm")
# A 400 with no known cause may be the server's own trouble. These retries take some 16 s.
UNEXPLAINED_RETRIES = 5
# After a turn and its handoff have both lasted that long, the fault is in the history.
DOUBTED_REJECTIONS = 2


class HostedBackend:
    def __init__(self, setup: Setup | GamelessSetup) -> None:
        setup.secrets.add_settings(setup.config.params)
        endpoint = find_endpoint(setup.config, setup.secrets)
        if setup.config.max_cost is not None:
            require_price(setup.config, "max_cost")
        params = checked_params(setup.config, endpoint)
        self.config, self.secrets, self.endpoint = setup.config, setup.secrets, endpoint
        self.translator = Translator(endpoint, params)
        self.translator.alternates_roles = ROLE_ORDER in setup.repairs_before
        self.retrier = Retrier(setup)
        self.route: Json = {"model": endpoint.model, "api_base": endpoint.base, "api_key": endpoint.key}
        trusted_authorities()  # refuses a bad file now
        client = install_client()
        if endpoint.provider in OWN_CLIENT or endpoint.uses_responses:
            self.route["client"] = client
        warnings = config_warnings(self.config, endpoint, self.route, self.translator.params)
        self.warnings = [self.secrets.hide(warning) for warning in warnings]
        self._streams_by_choice, self._asks_for_usage = bool(params.get("stream")), True
        self._streams_for_usage = STREAM_USAGE in setup.repairs_before
        self._rejections_in_a_row = 0
        self._dearest_usd = 0.0

    def reply(self, request: Request) -> Reply:
        try:
            reply = self.retrier.persist(lambda: self.attempt(request), lambda: self.estimate_usd(request))
        except Rejection as rejection:
            reply = rejected(rejection)
        self._rejections_in_a_row = self._rejections_in_a_row + 1 if reply.rejected == "unexplained" else 0
        self._dearest_usd = max(self._dearest_usd, reply.receipt.get("cost_usd") or 0)
        return reply

    def estimate_usd(self, request: Request) -> float | None:
        """For a call whose answer was lost: the most that it can have cost. None without a price."""
        most = most_usd(self.config, request, longest_reply(self.translator.params))
        return (self._dearest_usd or None) if most is None else max(most, self._dearest_usd)

    def attempt(self, request: Request) -> Reply:
        arguments = self.translator.arguments(request)
        amendment = self.translator.amendment(request)
        exchange = Exchange(arguments["timeout"], amendment, asks_for_usage=self._asks_for_usage)
        exchange.asks_for_stream = self._streams_by_choice or self._streams_for_usage
        exchange.query = self.endpoint.query
        failure = None
        try:
            with recording(exchange):
                answer = load_litellm().completion(**self.route, **arguments, max_retries=0)
        except Exception as error:
            failure = error
        if failure or error_in(exchange):
            return self.attempt(request) if self._adapt(request, exchange) else self.failed(failure, exchange)

        # Keys go first, or a later cut could leave half of one.
        reading = self.secrets.hide_in(answer.model_dump(exclude_none=True, warnings=False), keep_words=True)
        body = self.secrets.hide_in(exchange.body, keep_words=True)
        message = dig(reading, "choices", 0, "message") or {}
        # Where litellm has a client of its own for a provider, it also knows what that one takes back.
        reply = read_reply(
            self.endpoint, message, None if exchange.via_litellms_client else body, request.turn
        )
        receipt = receipt_for(self.config, body or reading)
        if exchange.streamed and not (exchange.asks_for_stream or receipt["input_tokens"]):
            self._streams_for_usage = True
            # To keep this reply would leave the cost of the whole run unknown.
            if receipt["cost_usd"] is None and self.estimate_usd(request):
                cause = f"{self.endpoint.host} streamed with no token counts. They will be asked for."
                self.retrier.wait(Wait(0, cause, 1, maybe_billed=True, status=exchange.status))
                return self.attempt(request)
        if not (reply.text.strip() or reply.calls):
            if exchange.body is not None and not is_answer(receipt):
                return self.failed(None, exchange)
            receipt["error"] = why_empty(receipt)
        if written := mend_names(reply, request.tools):
            receipt["written_names"] = written
        made = {
            ROLE_ORDER: self.translator.alternates_roles and has_tool_results(request),
            STREAM_USAGE: self._streams_for_usage,
            TOOL_NAME: written,
        }
        if repairs := [repair for repair in made if made[repair]]:
            receipt["repairs"] = repairs
        reply.receipt = dict(receipt)
        return reply

    def _adapt(self, request: Request, exchange: Exchange) -> bool:
        """Whether the server named something that this and every later request can do without."""
        translator, said = self.translator, exchange.text[:20_000]
        if status_of(exchange) not in (400, 422, 500, 502):
            return False
        if not translator.alternates_roles and has_tool_results(request) and REFUSED_ROLE_ORDER.search(said):
            translator.alternates_roles, change = True, "An assistant message will follow tool results."
        elif translator.shows_reasoning and REFUSED_SUMMARY.search(said):
            translator.shows_reasoning, change = False, "Reasoning will not be asked for."
        elif exchange.asks_for_stream and self._asks_for_usage and "stream_options" in said:
            self._asks_for_usage, change = False, "Token counts will not be asked for."
        else:
            return False
        cause = answer_in_brief(exchange, self.endpoint, self.secrets)
        self.retrier.wait(Wait(0, f"{cause} {change}", 1, status=status_of(exchange)))
        return True

    def failed(self, error: Exception | None, exchange: Exchange) -> Reply:
        """A failure that was, or may have been, billed comes back as an empty reply, to be counted."""
        if isinstance(exchange.broken, ReplyTooLarge):
            return Reply(receipt={"cost_usd": None, "error": str(exchange.broken)})
        if exchange.status == 200 and exchange.body is not None:
            receipt = receipt_for(self.config, self.secrets.hide_in(exchange.body, keep_words=True))
            if is_answer(receipt) and not error_in(exchange):
                return Reply(receipt={**receipt, "error": why_empty(receipt)})
            if receipt["input_tokens"]:
                return Reply(receipt={**receipt, "error": brief(server_words(exchange), self.secrets)})
        fault = judge(error, exchange, self.endpoint, self.secrets)
        if exchange.failed_midway and not (isinstance(fault, Transient) and fault.maybe_billed):
            too_large = isinstance(fault, Rejection) and fault.kind == "too_large"
            said = brief(server_words(exchange), self.secrets)
            return Reply(
                rejected="too_large" if too_large else None, receipt={"cost_usd": None, "error": said}
            )
        if not isinstance(fault, Rejection):
            raise fault from None
        if fault.kind == "too_large" or self._rejections_in_a_row >= DOUBTED_REJECTIONS:
            return rejected(fault)
        status = status_of(exchange) or None
        raise Transient(fault.cause, status=status, if_lasting=fault, retries=UNEXPLAINED_RETRIES) from None


def rejected(rejection: Rejection) -> Reply:
    return Reply(rejected=rejection.kind, receipt={"cost_usd": 0.0, "error": rejection.cause})


def has_tool_results(request: Request) -> bool:
    return any(message["role"] == "tool" for message in request.messages)


def is_answer(receipt: Receipt) -> bool:
    """Gateways also send errors of their own design with status 200."""
    return bool(receipt["input_tokens"] or receipt.get("finish"))


def why_empty(receipt: Receipt) -> str:
    finish = receipt.get("finish")
    if finish is None:
        return "The server sent no choices, or none that could be read."
    if finish.lower() in CUT_SHORT:
        return "The reply reached max_tokens before any text or tool call. Raise params.max_tokens."
    return f"The reply had no readable text or tool call, and ended with {finish!r}."
