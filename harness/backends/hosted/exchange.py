"""The HTTP client under litellm: it bounds each reply, and keeps it as it came."""

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import httpx

from harness.backends.hosted.content_parts import is_thought, join_text_parts
from harness.backends.hosted.library import load_litellm
from harness.backends.hosted.network import Network
from harness.backends.hosted.receipts import dig
from harness.backends.hosted.streams import MIDWAY, is_stream, whole_reply
from harness.errors import BadInput
from harness.loop import Json

REPLY_LIMIT_MB = 8
STREAM_LIMIT_MB = 64  # each token comes in some 300 bytes of wrapping
CONNECT_SECONDS = 8
FRAMING = ("content-length", "content-encoding", "transfer-encoding")
KNOWN_ROUTES = re.compile(r"(/chat/completions|/responses|/v1/messages|:generateContent)$")


class ReplyTooLarge(Exception):
    pass


@dataclass
class Exchange:
    """One attempt, as it went over the wire. It stays blank on a route whose format we cannot read."""

    seconds: float
    amend: Callable[[Json], None] | None = None  # edits the request's body in place
    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    text: str = ""
    body: Json | None = None
    broken: Exception | None = None  # why no whole reply came
    asks_for_stream: bool = False
    asks_for_usage: bool = True  # in that stream
    streamed: bool = False
    via_litellms_client: bool = False
    query: str = field(default="", repr=False)  # for the request's URL
    began: float = field(default_factory=time.monotonic)

    @property
    def failed_midway(self) -> bool:
        """An error came after the reply had begun, so the request may have been billed."""
        return bool(dig(self.body, MIDWAY))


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
        if exchange.query:
            request.url = request.url.copy_merge_params(exchange.query)
        if exchange.amend:
            request = amended(request, exchange.amend)
        if exchange.asks_for_stream:
            request = streaming(request, exchange.asks_for_usage)
        timeout = httpx.Timeout(exchange.seconds, connect=min(CONNECT_SECONDS, exchange.seconds))
        request.extensions["timeout"] = timeout.as_dict()
        deadline = time.monotonic() + exchange.seconds
        # A redirect would carry the conversation, and perhaps the key, to another host.
        options.update(stream=True, follow_redirects=False)
        try:
            response = super().send(request, **options)
            content = read_bounded(response, deadline)
            exchange.status, exchange.headers = response.status_code, response.headers
            content = read_body(content, exchange)
        except (httpx.HTTPError, ReplyTooLarge) as error:
            exchange.broken = error
            raise
        headers = httpx.Headers(unframed(response.headers))
        headers.pop("location", None)
        if exchange.streamed:
            headers["content-type"] = "application/json"
        return httpx.Response(response.status_code, headers=headers, content=content, request=request)


class ToRecordingClient(httpx.BaseTransport):
    """For the clients that litellm makes itself. A request in a format that we cannot read only passes."""

    def __init__(self, client: RecordingClient, network: Network) -> None:
        self.client, self.network = client, network

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if KNOWN_ROUTES.search(request.url.path) and (exchange := current.get(None)):
            exchange.via_litellms_client = True
            return self.client.send(request)
        return self.network.handle_request(request)


def read_body(content: bytes, exchange: Exchange) -> bytes:
    """Returns the reply in a form that litellm reads."""
    exchange.text = content.decode("utf-8-sig", errors="replace")
    exchange.streamed = is_stream(exchange.text)
    exchange.body = whole_reply(exchange.text) if exchange.streamed else json_object(exchange.text)
    if exchange.streamed and exchange.body is not None:
        exchange.text = json.dumps(exchange.body)
        content = exchange.text.encode()
    elif exchange.streamed and exchange.status == 200:
        raise httpx.RemoteProtocolError("the stream ended before the reply did, or cannot be read")
    message = dig(exchange.body, "choices", 0, "message")
    parts = dig(message, "content")
    if join_text_parts(exchange.body):
        content = json.dumps(exchange.body).encode()
        if any(map(is_thought, parts)):
            message["parts"] = parts  # to go back as they came
    return content


def unframed(headers: httpx.Headers) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, value in headers.raw if name.decode().lower() not in FRAMING]


def amended(request: httpx.Request, amend: Callable[[Json], None]) -> httpx.Request:
    body = json.loads(request.read())
    amend(body)
    return httpx.Request(request.method, request.url, headers=unframed(request.headers), json=body)


def streaming(request: httpx.Request, asks_for_usage: bool = True) -> httpx.Request:
    path = request.url.path
    if path.endswith(":generateContent"):
        url = request.url.copy_with(path=path.replace(":generateContent", ":streamGenerateContent"))
        request.url = url.copy_add_param("alt", "sse")
        return request
    asks_for_usage &= path.endswith("/chat/completions")
    with_usage = {"stream_options": {"include_usage": True}} if asks_for_usage else {}
    return amended(request, lambda body: body.update(stream=True, **with_usage))


def read_bounded(response: httpx.Response, deadline: float) -> bytes:
    content = bytearray()
    try:
        for chunk in response.iter_bytes():
            content += chunk
            limit = STREAM_LIMIT_MB if is_stream(content[:64].decode(errors="replace")) else REPLY_LIMIT_MB
            if len(content) > limit * 2**20:
                raise ReplyTooLarge(f"The reply was over the limit of {limit} MB.")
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


def trusted_authorities() -> Any:
    from litellm.llms.custom_httpx.http_handler import get_ssl_configuration

    try:
        return get_ssl_configuration()
    except OSError:
        raise BadInput("SSL_CERT_FILE must name a file of certificates in PEM form.") from None


@cache
def install_client() -> Any:
    """Routes in a format that we read now go through our client, which is returned as litellm takes it."""
    litellm = load_litellm()
    from litellm.llms.custom_httpx.http_handler import HTTPHandler

    network = Network(trusted_authorities)
    litellm.client_session = RecordingClient(transport=network)
    litellm.sync_transport = ToRecordingClient(litellm.client_session, network)
    return HTTPHandler(client=litellm.client_session)
