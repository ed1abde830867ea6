"""Sorts each failed attempt into one of three: wait, hand off, or stop."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import Literal

import httpx

from harness.backends.hosted.cost import amount, dig
from harness.backends.hosted.endpoint import Endpoint, load_litellm
from harness.backends.hosted.http import Exchange
from harness.errors import Stop
from harness.secrets import Secrets

LONGEST_CAUSE = 400
# A gateway that cannot reach the model says so at once. After longer, it may have lost a paid answer.
PROMPT_REFUSAL_SECONDS = 5


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


# Not the word "quota" or "billing" alone: Gemini uses both for a limit that lifts within a minute.
NO_BALANCE = any_of(
    r"insufficient[_ ](quota|balance|credits?|funds)",
    r"exceeded_current_quota",
    r"balance is (too low|insufficient|not enough)",
    r"credits are depleted",
    r"budget( has been |_)exceeded",
    r"billing_(hard_limit|not_active)",
    r"(spend(ing)?|api usage|key) (limit|cap)",
    r"quota exceeded for metric.{0,200}limit: 0\b",
)
BAD_KEY = any_of(r"api[_ -]key.{0,20}(invalid|not valid|expired)", r"(invalid|incorrect)[_ ](x-)?api[_ -]key")
NO_VISION = any_of(
    r"(image|vision|multi-?modal)[\w ]{0,20} (is |are )?(not|only) supported",
    r"(not|n't|that) support (image|vision|multi-?modal)",
    r"not a (multi-?modal|vision) model",
    r"unknown variant .image_url",
    r"at most 0 image",
)
NO_TOOLS = any_of(r"(not|n't|that) support (tool|function)", r"requires --(jinja|enable-auto-tool-choice)")
TOO_LARGE = any_of(
    r"exceed\w* (the )?(model|available|maximum|max)?[\w' ]{0,12}(token limit|context)",
    r"context[_ ](length|size|window)[\w ]{0,12}exceeded",
    r"maximum (context|model) length",
    r"(prompt|input) is too long",
    r"input token count.{0,40}exceeds",
    r"(request|payload|entity|body)[_ ]too[_ ]large",
    r"(payload|message) size.{0,30}exceeds",
    r"too many (total )?images|too much media|at most \d+ image|maximum (number )?of (\d+ )?images",
)
# Rate limits speak of token limits too, and a needless handoff would change the experiment.
NEVER_FITS = any_of(r"request too large")
UNKNOWN_MODEL = any_of(
    r"model_not_found",
    r"(unknown|invalid|not a valid|no such) model",
    r"model\b.{0,80}(not found|does not exist)",
)
BAD_PARAMETER = any_of(
    r"(unsupported|unknown|unrecognized)[_ ](request )?(parameter|argument|value)",
    r"\b(temperature|top_p|top_k|reasoning[_.]effort|max_(completion_|output_)?tokens|budget_tokens)\b",
)
DAILY_LIMIT = any_of(r"\b[TR]PD\b", r"per[-_ ]?day", r"daily (\w+ ){0,2}(limit|quota)")
# OpenRouter holds back the most that each open request could cost, until it ends.
CREDIT_IN_FLIGHT = any_of(r"in[-_ ]flight")
BUSY = any_of(r"overloaded", r"loading model", r"high demand")
ERROR_CODES = {"server_error": 500, "rate_limit_exceeded": 429, "overloaded_error": 529}

MENDS = {
    "no_balance": "The account is out of credit, or at its spending limit. Top it up or raise the limit.",
    "daily_limit": "The account has used up its limit for the day. Resume tomorrow, or raise the account's "
    "tier. Some providers count max_tokens toward the limit, used or not.",
    "bad_key": "The key was refused.",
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
class Rejection(Exception):
    """A shorter conversation may be accepted."""

    kind: Literal["too_large", "unexplained"]
    cause: str


@dataclass
class Transient(Exception):
    """Worth another attempt."""

    cause: str
    retry_after: float | None = None
    maybe_billed: bool = False
    alive: bool = False  # the provider itself said to come back later
    timed_out: bool = False
    status: int | None = None
    # For a fault that may as well be a lasting one: what it is, if it is still there after so many retries.
    if_lasting: Rejection | Stop | None = None
    retries: int = 0


def brief(text: str, secrets: Secrets) -> str:
    """One printable line. Secrets go first, or the cut could leave half of one."""
    line = " ".join("".join(c if c.isprintable() else " " for c in secrets.hide(text)[:4000]).split())
    return line if len(line) <= LONGEST_CAUSE else f"{line[:LONGEST_CAUSE]}..."


def error_in(exchange: Exchange) -> object:
    return dig(exchange.body, "error") or dig(exchange.body, "choices", 0, "error")


def server_words(exchange: Exchange) -> str:
    error = error_in(exchange)
    message = dig(error, "message") or error or dig(exchange.body, "message") or exchange.text
    # OpenRouter's own message is only that the provider failed.
    return f"{message} {dig(error, 'metadata', 'raw') or ''}"


def answer_in_brief(exchange: Exchange, endpoint: Endpoint, secrets: Secrets) -> str:
    return brief(f"{endpoint.host} answered {status_of(exchange)}: {server_words(exchange)}", secrets)


def judge(
    error: Exception | None, exchange: Exchange, endpoint: Endpoint, secrets: Secrets
) -> Transient | Rejection | Stop:
    if exchange.broken:
        return replace(lost_connection(exchange.broken, endpoint, secrets), status=exchange.status)
    litellm = load_litellm()
    if exchange.status is None:  # the request never left, or is in a format that we do not read
        status, evidence = int(getattr(error, "status_code", 0) or 0), str(error)
        headers = getattr(error, "litellm_response_headers", None) or {}
        cause = brief(f"The request to {endpoint.host} failed: {error}", secrets)
    else:
        status, evidence, headers = status_of(exchange), exchange.text, exchange.headers
        cause = answer_in_brief(exchange, endpoint, secrets)
    evidence = evidence[:20_000]

    if isinstance(error, litellm.UnsupportedParamsError):
        return stop("bad_parameter", cause, endpoint)
    told = retry_after(headers, evidence)
    if status == 402 and (told is not None or CREDIT_IN_FLIGHT.search(evidence)):
        return Transient(cause, told, alive=True, status=status)
    if reason := lasting_fault(status, evidence):
        return stop(reason, cause, endpoint)
    if status == 413 or (NEVER_FITS if status == 429 else TOO_LARGE).search(evidence):
        return Rejection("too_large", cause)
    if status == 429 and DAILY_LIMIT.search(evidence):
        # Some count the last 24 hours, and say when there will be room again.
        limit = stop("daily_limit", cause, endpoint)
        return limit if told is None else Transient(cause, told, status=status, if_lasting=limit, retries=1)
    if status in (200, 408, 409, 425, 429, 499) or status >= 500:
        alive = status in (429, 529) or told is not None or bool(BUSY.search(evidence))
        lost_upstream = status in (502, 520) and time.monotonic() - exchange.began >= PROMPT_REFUSAL_SECONDS
        maybe_billed = status in (200, 408, 499, 504, 524) or lost_upstream or exchange.failed_midway
        return Transient(cause, told, maybe_billed, alive, status=status)
    if isinstance(error, litellm.ContextWindowExceededError):
        return Rejection("too_large", cause)
    if status == 404 or UNKNOWN_MODEL.search(evidence):
        return stop("unknown_model", cause, endpoint)
    if status not in (400, 422):
        return stop("redirected" if 300 <= status < 400 else "request_failed", cause, endpoint)
    if BAD_PARAMETER.search(evidence):
        return stop("bad_parameter", cause, endpoint)
    return Rejection("unexplained", cause)


def status_of(exchange: Exchange) -> int:
    """A gateway that has already sent 200 puts the real status in the body."""
    error = error_in(exchange)
    if exchange.status != 200 or not error:
        return exchange.status or 0
    code = str(dig(error, "code") or dig(error, "type"))
    unknown = 500 if exchange.failed_midway else 400  # the request itself was accepted
    return int(code) if re.fullmatch("[45][0-9][0-9]", code) else ERROR_CODES.get(code, unknown)


def lasting_fault(status: int, evidence: str) -> str | None:
    """Servers send these under all sorts of status, 429 and 500 among them."""
    if status == 402 or NO_BALANCE.search(evidence):
        return "no_balance"
    if status == 401 or BAD_KEY.search(evidence):
        return "bad_key"
    if status == 403:
        return "forbidden"
    if NO_VISION.search(evidence):
        return "no_vision"
    return "no_tools" if NO_TOOLS.search(evidence) else None


def stop(reason: str, cause: str, endpoint: Endpoint) -> Stop:
    mend = MENDS[reason]
    if reason == "bad_key" and endpoint.key_source:
        mend += f" Check {endpoint.key_source}."
    elif reason == "bad_key":
        mend = "The server wants a key. Name the variable that holds it with api_key_env in the config."
    return Stop(reason, f"{cause}\n{mend}")


def lost_connection(error: Exception, endpoint: Endpoint, secrets: Secrets) -> Transient:
    never_sent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
    what = "Could not connect to" if never_sent else "No whole reply came from"
    cause = brief(f"{what} {endpoint.host}: {error}", secrets)
    return Transient(cause, maybe_billed=not never_sent, timed_out=isinstance(error, httpx.TimeoutException))


def retry_after(headers: Mapping[str, str], evidence: str) -> float | None:
    told = headers.get("retry-after", "")
    with suppress(ValueError):
        return amount(float(headers.get("retry-after-ms", "")) / 1000)
    with suppress(ValueError):
        return amount(float(told))
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(told).timestamp() - time.time())
    in_body = re.search(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"', evidence)  # Gemini
    return float(in_body[1]) if in_body else None
