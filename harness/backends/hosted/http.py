"""The HTTP client under litellm: it bounds each reply, and keeps it as it came."""

import json
import os
import re
import socket
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx
import socksio

from harness.backends.hosted.cost import dig
from harness.backends.hosted.endpoint import load_litellm
from harness.backends.hosted.streams import MIDWAY, is_stream, is_thought, join_text_parts, whole_reply
from harness.errors import BadInput
from harness.loop import Json

# The way to a server: through the environment's proxy, unless the server is on this machine.

# A router forgets a line that has been silent for a few minutes, and a reply can take twenty.
KEEP_ALIVE_SECONDS = 30
KEEP_ALIVE_TIMERS = ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL")  # the second is macOS's first
Trust = ssl.SSLContext | bool


class Network(httpx.BaseTransport):
    """Reads the environment at each request, so a mend made in a notebook takes effect."""

    def __init__(self, trust: Callable[[], Trust] = lambda: True) -> None:
        self._trust = trust
        self._pools: dict[tuple[str | None, Trust], httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy, trust = proxy_for(request.url), self._trust()
        if (proxy, trust) not in self._pools:
            try:
                self._pools[proxy, trust] = httpx.HTTPTransport(proxy=proxy, verify=trust)
            except OSError as error:
                raise httpx.ConnectError(certificate_mend()) from error
        request.extensions["trace"] = trace = Trace()
        try:
            return self._pools[proxy, trust].handle_request(request)
        except (httpx.TransportError, socksio.SOCKSError) as error:
            if trace.sent:
                raise
            cause = str(error).rstrip(".")
            if proxy:
                cause += f" (through the proxy {httpx.URL(proxy).netloc.decode()}, which no_proxy can bypass)"
            if "CERTIFICATE_VERIFY_FAILED" in cause:
                cause += f". {certificate_mend()}"
            kind = httpx.ConnectTimeout if isinstance(error, httpx.TimeoutException) else httpx.ConnectError
            raise kind(cause) from error

    def close(self) -> None:
        while self._pools:
            self._pools.popitem()[1].close()


class Trace:
    """Hears each step of one request. httpx's own socket_options do not reach a connection to a proxy."""

    sent = False  # until then, nothing can have been billed

    def __call__(self, step: str, details: Mapping[str, Any]) -> None:
        if step.endswith(".connect_tcp.complete"):
            keep_alive(details["return_value"].get_extra_info("socket"))
        elif step.endswith(".send_request_headers.started"):
            self.sent = details["request"].method != b"CONNECT"


def certificate_mend() -> str:
    if (named := os.environ.get("SSL_CERT_FILE")) and not Path(named).is_file():
        return f"SSL_CERT_FILE names {named}, which is not a file."
    return "If a private authority signed its certificate, set SSL_CERT_FILE to that authority's PEM file."


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return f".{host}".rstrip(".").endswith(".localhost")


def proxy_for(url: httpx.URL) -> str | None:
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


def keep_alive(line: socket.socket) -> None:
    line.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for timer in KEEP_ALIVE_TIMERS:
        if hasattr(socket, timer):
            line.setsockopt(socket.IPPROTO_TCP, getattr(socket, timer), KEEP_ALIVE_SECONDS)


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
