"""The way to a server: through the environment's proxy, unless the server is on this machine."""

import os
import socket
import ssl
from collections.abc import Callable, Mapping
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx
import socksio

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
