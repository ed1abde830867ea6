"""The HTTP client under litellm, which finds the way to the server, bounds each reply and records it."""

import json
import os
import re
import socket
import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx
import socksio

from harness.backends.hosted.cost import dig
from harness.backends.hosted.endpoint import is_loopback, load_litellm
from harness.backends.hosted.streams import MIDWAY, is_stream, is_thought, joined_parts, whole_reply
from harness.errors import BadInput
from harness.loop import Json

REPLY_LIMIT_MB = 8
STREAM_LIMIT_MB = 64  # each token comes in some 300 bytes of wrapping
CONNECT_SECONDS = 8
FRAMING = ("content-length", "content-encoding", "transfer-encoding")
KNOWN_ROUTES = re.compile(r"(/chat/completions|/responses|/v1/messages|:generateContent)$")
# The status that an error's code stands for, where it came in a 200.
ERROR_CODES = {"server_error": 500, "rate_limit_exceeded": 429, "overloaded_error": 529}
# A router forgets a line that has been silent for a few minutes, and a reply can take twenty.
KEEP_ALIVE_SECONDS = 30
TIMER_NAMES = ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL")  # macOS has the second for the first
KEEP_ALIVE_TIMERS = [getattr(socket, name) for name in TIMER_NAMES if hasattr(socket, name)]
Trust = ssl.SSLContext | bool


class Network(httpx.BaseTransport):
    """A transport that uses the environment's proxy, except for a server on this machine.

    It reads the environment at each request, so a fix made in a running Python session takes effect.
    """

    def __init__(self, trust: Callable[[], Trust] = lambda: True) -> None:
        self._trust = trust
        self._pools: dict[tuple[str | None, Trust], httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy, trust = proxy_for(request.url), self._trust()
        if (proxy, trust) not in self._pools:
            try:
                self._pools[proxy, trust] = httpx.HTTPTransport(proxy=proxy, verify=trust)
            except OSError as error:
                raise httpx.ConnectError(_certificate_fix()) from error
        request.extensions["trace"] = trace = _Trace()
        try:
            return self._pools[proxy, trust].handle_request(request)
        except (httpx.TransportError, socksio.SOCKSError) as error:
            if trace.sent:
                raise
            cause = str(error).rstrip(".")
            if proxy:
                cause += f" (through the proxy {httpx.URL(proxy).netloc.decode()}, which no_proxy can bypass)"
            if "CERTIFICATE_VERIFY_FAILED" in cause:
                cause += f". {_certificate_fix()}"
            kind = httpx.ConnectTimeout if isinstance(error, httpx.TimeoutException) else httpx.ConnectError
            raise kind(cause) from error

    def close(self) -> None:
        while self._pools:
            self._pools.popitem()[1].close()


class _Trace:
    """A listener to one request, which turns on keep-alive. httpx's socket_options miss a proxy's line."""

    sent = False  # until the request is sent, nothing can have been billed

    def __call__(self, step: str, details: Mapping[str, Any]) -> None:
        if step.endswith(".connect_tcp.complete"):
            line = details["return_value"].get_extra_info("socket")
            line.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for timer in KEEP_ALIVE_TIMERS:
                line.setsockopt(socket.IPPROTO_TCP, timer, KEEP_ALIVE_SECONDS)
        elif step.endswith(".send_request_headers.started"):
            self.sent = details["request"].method != b"CONNECT"


def _certificate_fix() -> str:
    if (named := os.environ.get("SSL_CERT_FILE")) and not Path(named).is_file():
        return f"SSL_CERT_FILE names {named}, which is not a file."
    return "If a private authority signed its certificate, set SSL_CERT_FILE to that authority's PEM file."


def proxy_for(url: httpx.URL) -> str | None:
    """Return the URL of the proxy for this address, or None to connect directly."""
    if is_loopback(url.host):
        return None
    proxies = getproxies()
    kind = url.scheme if url.scheme in proxies else "all"
    if kind not in proxies or proxy_bypass(url.netloc.decode()):
        return None
    scheme, _, address = proxies[kind].strip().rpartition("://")
    # GNOME writes socks:// for SOCKS 5.
    proxy = f"{ {'': 'http', 'socks': 'socks5'}.get(scheme.lower(), scheme) }://{address}"
    with suppress(ValueError, httpx.InvalidURL):
        if httpx.Proxy(proxy).url.host:
            return proxy
    raise httpx.ProxyError(f"{kind}_proxy must be a URL that starts with http://, https:// or socks5://.")


class ReplyTooLarge(Exception):
    """A reply that went over the size limit, and was dropped."""


@dataclass
class Exchange:
    """A record of one attempt as it went over the wire. It stays blank for a format that we cannot read."""

    seconds: float
    amend: Callable[[Json], None] | None = None  # edits the request's body in place
    query: str = field(default="", repr=False)  # is added to the request's URL
    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    text: str = ""
    body: Json | None = None
    broken: Exception | None = None  # why no whole reply came
    asks_for_stream: bool = False
    asks_for_usage: bool = True  # asks for token counts in that stream
    streamed: bool = False
    via_litellm: bool = False  # it came through a client that litellm made itself
    began: float = field(default_factory=time.monotonic)

    @property
    def failed_midway(self) -> bool:
        """True if an error came after the reply had begun, so the request may have been billed."""
        return bool(dig(self.body, MIDWAY))

    @property
    def fell_back(self) -> bool:
        """True if a LiteLLM proxy says that another model answered in place of the one asked for."""
        return self.headers.get("x-litellm-attempted-fallbacks", "0") != "0"

    @property
    def error(self) -> object:
        """The error that the reply's body holds, if any."""
        return dig(self.body, "error") or dig(self.body, "choices", 0, "error")

    @property
    def error_text(self) -> str:
        """The server's own words about the failure."""
        message = dig(self.error, "message") or self.error or dig(self.body, "message") or self.text
        # OpenRouter's own message is only that the provider failed.
        return f"{message} {dig(self.error, 'metadata', 'raw') or ''}"

    @property
    def real_status(self) -> int:
        """The status, or 0 for none. A gateway that has already sent 200 puts the real one in the body."""
        if self.status != 200 or not self.error:
            return self.status or 0
        code = str(dig(self.error, "code") or dig(self.error, "type"))
        unknown = 500 if self.failed_midway else 400  # midway, the request itself had been accepted
        return int(code) if re.fullmatch("[45][0-9][0-9]", code) else ERROR_CODES.get(code, unknown)


_current: ContextVar[Exchange] = ContextVar("exchange")


def complete(arguments: Json, exchange: Exchange) -> Any:
    """Make one call through litellm, with no retry, and record it in `exchange`."""
    context = copy_context()
    context.run(_current.set, exchange)
    return context.run(load_litellm().completion, **arguments, max_retries=0)


class _RecordingClient(httpx.Client):
    """A client that edits the request and reads the reply as the current `Exchange` asks."""

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        exchange = _current.get(None)
        if exchange is None:
            return super().send(request, **options)
        if exchange.query:
            request.url = request.url.copy_merge_params(exchange.query)
        if exchange.amend:
            request = _amended(request, exchange.amend)
        if exchange.asks_for_stream:
            request = _streaming(request, exchange.asks_for_usage)
        timeout = httpx.Timeout(exchange.seconds, connect=min(CONNECT_SECONDS, exchange.seconds))
        request.extensions["timeout"] = timeout.as_dict()
        deadline = time.monotonic() + exchange.seconds
        # A redirect would carry the conversation, and perhaps the key, to another host.
        options.update(stream=True, follow_redirects=False)
        try:
            response = super().send(request, **options)
            content = _read_bounded(response, deadline)
            exchange.status, exchange.headers = response.status_code, response.headers
            content = _read_body(content, exchange)
        except (httpx.HTTPError, ReplyTooLarge) as error:
            exchange.broken = error
            raise
        headers = httpx.Headers(_unframed(response.headers))
        headers.pop("location", None)
        if exchange.streamed:
            headers["content-type"] = "application/json"
        return httpx.Response(response.status_code, headers=headers, content=content, request=request)


class _ToRecordingClient(httpx.BaseTransport):
    """A transport for litellm's own clients, which records requests in the formats that we read."""

    def __init__(self, client: _RecordingClient, network: Network) -> None:
        self.client, self.network = client, network

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        # litellm asks about an Ollama model at port 11434, whatever api_base says. It needs no answer.
        if request.url.path.endswith("/api/show"):
            return httpx.Response(404)
        if KNOWN_ROUTES.search(request.url.path) and (exchange := _current.get(None)):
            exchange.via_litellm = True
            return self.client.send(request)
        return self.network.handle_request(request)


def _read_body(content: bytes, exchange: Exchange) -> bytes:
    """Record the reply in `exchange`, and return it in a form that litellm reads."""
    exchange.text = content.decode("utf-8-sig", errors="replace")
    exchange.streamed = is_stream(exchange.text)
    exchange.body = whole_reply(exchange.text) if exchange.streamed else _json_object(exchange.text)
    if exchange.streamed and exchange.body is not None:
        exchange.text = json.dumps(exchange.body)
        content = exchange.text.encode()
    elif exchange.streamed and exchange.status == 200:
        raise httpx.RemoteProtocolError("the stream ended before the reply did, or cannot be read")
    message = dig(exchange.body, "choices", 0, "message")
    if isinstance(parts := dig(message, "content"), list):
        message |= joined_parts(parts)
        content = json.dumps(exchange.body).encode()
        if any(map(is_thought, parts)):
            message["parts"] = parts  # kept, to be sent back as they came
    return content


def _unframed(headers: httpx.Headers) -> list[tuple[bytes, bytes]]:
    """Return the headers without those that describe the old body's length and encoding."""
    return [(name, value) for name, value in headers.raw if name.decode().lower() not in FRAMING]


def _amended(request: httpx.Request, amend: Callable[[Json], None]) -> httpx.Request:
    body = json.loads(request.read())
    amend(body)
    return httpx.Request(request.method, request.url, headers=_unframed(request.headers), json=body)


def _streaming(request: httpx.Request, asks_for_usage: bool) -> httpx.Request:
    """Return the request, changed to ask for a streamed reply."""
    path = request.url.path
    if path.endswith(":generateContent"):
        url = request.url.copy_with(path=path.replace(":generateContent", ":streamGenerateContent"))
        request.url = url.copy_add_param("alt", "sse")
        return request
    if path.endswith("/api/chat"):  # Ollama's own stream is in another format
        return request
    asks_for_usage &= path.endswith("/chat/completions")
    with_usage = {"stream_options": {"include_usage": True}} if asks_for_usage else {}
    return _amended(request, lambda body: body.update(stream=True, **with_usage))


def _read_bounded(response: httpx.Response, deadline: float) -> bytes:
    """Return the whole body. Raise if it passes the size limit or the deadline."""
    content = bytearray()
    with closing(response):
        for chunk in response.iter_bytes():
            content += chunk
            limit = STREAM_LIMIT_MB if is_stream(content[:64].decode(errors="replace")) else REPLY_LIMIT_MB
            if len(content) > limit * 2**20:
                raise ReplyTooLarge(f"The reply was over the limit of {limit} MB.")
            # Some gateways send spaces while they wait, so no single read ever times out.
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("timed out")
    return bytes(content)


def _json_object(text: str) -> Json | None:
    with suppress(ValueError, RecursionError):
        return value if isinstance(value := json.loads(text), dict) else None
    return None


def trusted_authorities() -> Any:
    """Return litellm's TLS settings. Raise BadInput if SSL_CERT_FILE cannot be read."""
    from litellm.llms.custom_httpx.http_handler import get_ssl_configuration

    try:
        return get_ssl_configuration()
    except OSError:
        raise BadInput("SSL_CERT_FILE must name a file of certificates in PEM form.") from None


@cache
def install_client() -> Any:
    """Send litellm's requests through our client, and return that in the form that litellm takes."""
    litellm = load_litellm()
    from litellm.llms.custom_httpx.http_handler import HTTPHandler

    network = Network(trusted_authorities)
    litellm.client_session = _RecordingClient(transport=network)
    litellm.sync_transport = _ToRecordingClient(litellm.client_session, network)
    return HTTPHandler(client=litellm.client_session)
