"""Sorts each failed attempt into one of three responses: wait, hand off, or stop."""

import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

import httpx

from harness.backends.hosted.cost import amount
from harness.backends.hosted.endpoint import Endpoint, load_litellm
from harness.backends.hosted.http import Exchange
from harness.backends.hosted.repairs import UNPARSED_CALLS
from harness.errors import Stop
from harness.loop import Reply
from harness.secrets import Secrets

LONGEST_CAUSE = 400
LONGEST_EVIDENCE = 20_000  # how much of an error's text is searched
FIRST_CONTACT_ATTEMPTS = 3
# After this many attempts, a short Retry-After no longer holds the backoff down.
TRUSTED_ATTEMPTS = 5
# A gateway that cannot reach the model says so at once. After longer, it may have lost a paid answer.
PROMPT_REFUSAL_SECONDS = 5


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


# The word "quota" or "billing" alone is no evidence: Gemini uses both for a limit of one minute.
NO_BALANCE = _any_of(
    r"insufficient[_ ](quota|balance|credits?|funds)",
    r"exceeded_current_quota",
    r"balance is (too low|insufficient|not enough)",
    r"credits are depleted",
    r"budget( has been |_)exceeded",
    r"billing_(hard_limit|not_active)",
    r"quota exceeded for metric.{0,200}limit: 0\b",
)
# A limit on a key is one of spending, unless a 429 says that it is counted over a short time.
KEY_LIMIT = _any_of(r"(spend(ing)?|api usage|key) (limit|cap)")
RATE = _any_of(r"(per[-_ ]?|/ ?|every )(\d+ ?)?(sec(ond)?|min(ute)?|hour|day)s?\b", r"\b[RT]P[SMHD]\b")
BAD_KEY = _any_of(
    r"api[_ -]key.{0,20}(invalid|not valid|expired)", r"(invalid|incorrect)[_ ](x-)?api[_ -]key"
)
NO_VISION = _any_of(
    r"(image|vision|multi-?modal)[\w ]{0,20} (is |are )?(not|only) supported",
    r"(not|n't|that) support (image|vision|multi-?modal)",
    r"not a (multi-?modal|vision) model",
    r"unknown variant .image_url",
    r"at most 0 image",
)
NO_TOOLS = _any_of(r"(not|n't|that) support (tool|function)", r"requires --(jinja|enable-auto-tool-choice)")
TOO_LARGE = _any_of(
    r"exceed\w* (the )?(model|available|maximum|max)?[\w' ]{0,12}(token limit|context)",
    r"context[_ ](length|size|window)[\w ]{0,12}exceeded",
    r"maximum (context|model) length",
    r"(prompt|input) is too long",
    r"input token count.{0,40}exceeds",
    r"(request|payload|entity|body)[_ ]too[_ ]large",
    r"(payload|message) size.{0,30}exceeds",
    r"too many (total )?images|too much media|at most \d+ image|maximum (number )?of (\d+ )?images",
    r"\bimages\b.{0,30}\bexceed\w* the (max|limit|allowed)",
)
# In a 429, only these words mean too large: rate limits speak of token limits too, and a needless
# handoff would change the experiment.
NEVER_FITS = _any_of(r"request too large")
UNKNOWN_MODEL = _any_of(
    r"model_not_found",
    r"(unknown|invalid|not a valid|no such) model",
    r"model\b.{0,80}(not found|does not exist)",
)
BAD_PARAMETER = _any_of(
    r"(unsupported|unknown|unrecognized)[_ ](request )?(parameter|argument|value)",
    r"\b(temperature|top_p|top_k|reasoning[_.]effort|max_(completion_|output_)?tokens|budget_tokens)\b",
    r"tool_choice\W{1,4}required",
)
DAILY_LIMIT = _any_of(r"\b[TR]PD\b", r"per[-_ ]?day", r"daily (\w+ ){0,2}(limit|quota)")
# OpenRouter holds back the most that each open request could cost, until it ends.
CREDIT_IN_FLIGHT = _any_of(r"in[-_ ]flight")
BUSY = _any_of(r"overloaded", r"loading model", r"high demand")
# Ollama passes on its JSON or XML parser's words. A gateway's own parser says the same of a broken reply.
PARSER_FAILED = _any_of(
    r"(error|failed)[\w ]{0,5} pars\w+ (tool call|json|input at pos)",
    r"XML syntax error",
    r"^(?!.*response_body).*(invalid character '[^<]+' (looking|after|in) |unexpected end of JSON input)",
)
PARSER_RETRIES = 4
# In OpenAI's format, a proxy cannot keep thinking that Claude did between two calls in its place.
MOVED_THINKING = _any_of(r"thinking.{0,80}cannot be modified")

FIXES = {
    "unparsed_calls": UNPARSED_CALLS,
    "no_balance": "The account is out of credit, or at its spending limit. Top it up or raise the limit.",
    "daily_limit": "The account has used up its limit for the day. Resume tomorrow, or raise the account's "
    "tier. Some providers count max_tokens toward the limit, used or not.",
    "bad_key": "The key was refused. Check {key_source}.",
    "forbidden": "Check that this account may use this model, from this region.",
    "no_vision": "The model or its server does not take images. Use a vision model.",
    "no_tools": "The model or its server does not take tools. Switch tool calling on, or play with "
    "--protocol blank-page-text-v1.",
    "unknown_model": "Check the model's name, and api_base if you set one: most end in /v1.",
    "bad_parameter": "Change or remove that setting under params in the config.",
    "redirected": "Redirects are not followed. Set api_base to the server's final address.",
    "request_failed": "Check the config's model, api_base and params.",
}


@dataclass
class Transient:
    """A fault that is worth another attempt."""

    cause: str
    retry_after: float | None = None
    maybe_billed: bool = False
    alive: bool = False  # the provider itself said to come back later
    timed_out: bool = False
    status: int | None = None
    # Some faults may also be lasting ones. This is the outcome if it is still there after `retries` retries.
    if_lasting: Reply | Stop | None = None
    retries: int = 0

    def reason_to_give_up(self, attempt: int, spent: float, left: float, answered: bool) -> Stop | None:
        """Return a Stop if the server was never there, or if too few seconds of `max_wait` are `left`."""
        if not answered and (self.timed_out or attempt >= FIRST_CONTACT_ATTEMPTS):
            fix = "It has not served this run yet. Check api_base, the network, and that the server is up."
            if self.timed_out and self.maybe_billed:
                fix += " If the model is only slow, raise params.timeout."
            return Stop("unreachable", f"{self.cause}\n{fix}")
        if left <= 0:
            fix = f"Gave up after {spent:,.0f} s. Resume when the provider is back, or raise max_wait."
        elif (told := self.retry_after or 0) > left:
            fix = f"It asks for a wait of {told:,.0f} s, more than max_wait allows. Resume after that."
        else:
            return None
        return Stop("outage", f"{self.cause}\n{fix}")

    def pause(self, attempt: int, left: float) -> float:
        """Return the seconds until the next attempt: what the server asked for, or else the backoff."""
        if self.retry_after is not None and attempt <= TRUSTED_ATTEMPTS:
            return self.retry_after
        return min(left, max(self.retry_after or 0, backoff(attempt)))


def backoff(attempt: int) -> float:
    """Return a pause that doubles from half a second to a minute, with jitter to spread runs apart."""
    return min(1 << attempt, 240) / 4 + random.uniform(0, 0.25)


def brief(text: str, secrets: Secrets) -> str:
    """Return the text as one short printable line. Keys are hidden first, so the cut splits none."""
    line = " ".join("".join(c if c.isprintable() else " " for c in secrets.hide(text)[:4000]).split())
    return line if len(line) <= LONGEST_CAUSE else f"{line[:LONGEST_CAUSE]}..."


def describe_answer(exchange: Exchange, endpoint: Endpoint, secrets: Secrets) -> str:
    """Return one line that gives the server's host, its status and its words."""
    return brief(f"{endpoint.host} answered {exchange.real_status}: {exchange.error_text}", secrets)


def judge(
    error: Exception | None, exchange: Exchange, endpoint: Endpoint, secrets: Secrets
) -> Transient | Reply | Stop:
    """Return what a failure calls for: a wait, a rejected reply that forces a handoff, or a stop."""
    if broken := exchange.broken:
        sent = not isinstance(broken, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
        what = "No whole reply came from" if sent else "Could not connect to"
        cause = brief(f"{what} {endpoint.host}: {broken}", secrets)
        late = isinstance(broken, httpx.TimeoutException)
        return Transient(cause, maybe_billed=sent, timed_out=late, status=exchange.status)
    litellm = load_litellm()
    if exchange.status is None:  # the request never left, or is in a format that we do not read
        status, evidence = int(getattr(error, "status_code", 0) or 0), str(error)
        headers = getattr(error, "litellm_response_headers", None) or {}
        cause = brief(f"The request to {endpoint.host} failed: {error}", secrets)
    else:
        status, evidence, headers = exchange.real_status, exchange.text, exchange.headers
        cause = describe_answer(exchange, endpoint, secrets)
    evidence = evidence[:LONGEST_EVIDENCE]

    if isinstance(error, litellm.UnsupportedParamsError):
        return _stop("bad_parameter", cause, endpoint)
    told = _retry_after(headers, evidence)
    if status == 402 and (told is not None or CREDIT_IN_FLIGHT.search(evidence)):
        return Transient(cause, told, alive=True, status=status)
    if reason := _lasting_fault(status, evidence):
        return _stop(reason, cause, endpoint)
    if status == 413 or (NEVER_FITS if status == 429 else TOO_LARGE).search(evidence):
        return Reply(rejected="too_large", receipt={"cost_usd": 0.0, "error": cause})
    if status == 429 and DAILY_LIMIT.search(evidence):
        # Some count the last 24 hours, and say when there will be room again.
        limit = _stop("daily_limit", cause, endpoint)
        return limit if told is None else Transient(cause, told, status=status, if_lasting=limit, retries=1)
    if status == 500 and PARSER_FAILED.search(evidence):
        lasting = _stop("unparsed_calls", cause, endpoint)
        return Transient(cause, status=status, if_lasting=lasting, retries=PARSER_RETRIES)
    if status in (200, 408, 409, 425, 429, 499) or status >= 500:
        alive = status in (429, 529) or told is not None or bool(BUSY.search(evidence))
        lost_upstream = status in (502, 520) and time.monotonic() - exchange.began >= PROMPT_REFUSAL_SECONDS
        maybe_billed = status in (200, 408, 499, 504, 524) or lost_upstream or exchange.failed_midway
        return Transient(cause, told, maybe_billed, alive, status=status)
    if isinstance(error, litellm.ContextWindowExceededError):
        return Reply(rejected="too_large", receipt={"cost_usd": 0.0, "error": cause})
    if status == 404 or UNKNOWN_MODEL.search(evidence):
        return _stop("unknown_model", cause, endpoint)
    if status not in (400, 422):
        return _stop("redirected" if 300 <= status < 400 else "request_failed", cause, endpoint)
    if endpoint.provider in ("openai", "litellm_proxy") and MOVED_THINKING.search(evidence):
        fix = f"The gateway reorders Claude's thinking. Fork with model: anthropic/{endpoint.name} instead."
        return Stop("request_failed", f"{cause}\n{fix}")
    if BAD_PARAMETER.search(evidence):
        return _stop("bad_parameter", cause, endpoint)
    return Reply(rejected="unexplained", receipt={"cost_usd": 0.0, "error": cause})


def _lasting_fault(status: int, evidence: str) -> str | None:
    """Return the reason to stop that the words give, if any. Servers send these under any status."""
    is_rate_limit = status == 429 and RATE.search(evidence)
    if status == 402 or NO_BALANCE.search(evidence) or (KEY_LIMIT.search(evidence) and not is_rate_limit):
        return "no_balance"
    if status == 401 or BAD_KEY.search(evidence):
        return "bad_key"
    if status == 403:
        return "forbidden"
    if NO_VISION.search(evidence):
        return "no_vision"
    return "no_tools" if NO_TOOLS.search(evidence) else None


def _stop(reason: str, cause: str, endpoint: Endpoint) -> Stop:
    fix = FIXES[reason].format(key_source=endpoint.key_source)
    if reason == "bad_key" and not endpoint.key_source:
        fix = "The server wants a key. Name the variable that holds it with api_key_env in the config."
    return Stop(reason, f"{cause}\n{fix}")


def _retry_after(headers: Mapping[str, str], evidence: str) -> float | None:
    """Return the seconds that the server asked us to wait, or None if it did not say."""
    told = headers.get("retry-after", "")
    with suppress(ValueError):
        return amount(float(headers.get("retry-after-ms", "")) / 1000)
    with suppress(ValueError):
        return amount(float(told))
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(told).timestamp() - time.time())
    in_body = re.search(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"', evidence)  # Gemini
    return float(in_body[1]) if in_body else None
