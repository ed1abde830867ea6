"""The HTTP client under litellm: it bounds each reply, and keeps it as it came."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import httpx

from harness.backends.hosted.library import load_litellm
from harness.backends.hosted.receipts import dig
from harness.loop import Json

REPLY_LIMIT_MB = 8
CONNECT_SECONDS = 8
FRAMING = ("content-length", "content-encoding", "transfer-encoding")


class ReplyTooLarge(Exception):
    pass


@dataclass
class Exchange:
    """One attempt, as it went over the wire. It stays blank on a route that does not use our client."""

    seconds: float
    amend: Callable[[Json], None] | None = None  # edits the request's body in place
    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    text: str = ""
    body: Json | None = None
    broken: Exception | None = None  # why no whole reply came


current: ContextVar[Exchange] = ContextVar("exchange")


@contextmanager
def recording(exchange: Exchange) -> Iterator[None]:
    token = current.set(exchange)
    try:
        yield
    finally:
        current.reset(token)


class RecordingClient(httpx.Client):
    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        exchange = current.get(None)
        if exchange is None:
            return super().send(request, **options)
        if exchange.amend:
            request = amended(request, exchange.amend)
        timeout = httpx.Timeout(exchange.seconds, connect=min(CONNECT_SECONDS, exchange.seconds))
        request.extensions["timeout"] = timeout.as_dict()
        deadline = time.monotonic() + exchange.seconds
        # A redirect would carry the conversation, and perhaps the key, to another host.
        options.update(stream=True, follow_redirects=False)
        try:
            response = super().send(request, **options)
            content = read_bounded(response, deadline)
        except (httpx.HTTPError, ReplyTooLarge) as error:
            exchange.broken = error
            raise
        exchange.status, exchange.headers = response.status_code, response.headers
        exchange.text = content.decode(errors="replace")
        exchange.body = json_object(exchange.text)
        if join_text_parts(exchange.body):
            content = json.dumps(exchange.body).encode()
        headers = unframed(response.headers)
        return httpx.Response(response.status_code, headers=headers, content=content, request=request)


def join_text_parts(body: Json | None) -> bool:
    """Some compatible servers send a reply's text as a list of parts, which litellm cannot read."""
    message = dig(body, "choices", 0, "message")
    parts = dig(message, "content")
    if not isinstance(parts, list) or any(dig(part, "type") != "text" for part in parts):
        return False
    message["content"] = "".join(str(part.get("text", "")) for part in parts)
    return True


def unframed(headers: httpx.Headers) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, value in headers.raw if name.decode().lower() not in FRAMING]


def amended(request: httpx.Request, amend: Callable[[Json], None]) -> httpx.Request:
    body = json.loads(request.read())
    amend(body)
    return httpx.Request(request.method, request.url, headers=unframed(request.headers), json=body)


def read_bounded(response: httpx.Response, deadline: float) -> bytes:
    content = bytearray()
    try:
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > REPLY_LIMIT_MB * 2**20:
                raise ReplyTooLarge(f"The reply was over the limit of {REPLY_LIMIT_MB} MB.")
            # Some gateways send spaces while they wait, so no single read ever times out.
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("timed out")
    finally:
        response.close()
    return bytes(content)


def json_object(text: str) -> Json | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


@cache
def install_client() -> Any:
    """Routes that use OpenAI's SDK now go through our client. The others must be given the one returned."""
    litellm = load_litellm()
    from litellm.llms.custom_httpx.http_handler import HTTPHandler, get_ssl_configuration

    litellm.client_session = RecordingClient(verify=get_ssl_configuration())
    return HTTPHandler(client=litellm.client_session)
