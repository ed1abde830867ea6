"""Proxies, certificates and silent lines. Every connection here stays on loopback."""

import os
import socket
import ssl

import httpx
import pytest
import trustme

from harness.backends.hosted.http import KEEP_ALIVE_SECONDS, proxy_for
from harness.errors import BadInput, Stop
from tests.backends.toy_run import ToyRun
from tests.servers import Server
from tests.servers.proxies import relay, socks_greeting, tls_greeting

FAR = "models.invalid"


@pytest.fixture(autouse=True)
def connections(monkeypatch):
    """The sockets opened, starting from no proxy. A name that is not loopback's is never looked up."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    opened, connect = [], socket.create_connection

    def watched(address, *arguments, **options):
        assert address[0] in ("127.0.0.1", "localhost")
        opened.append(connect(address, *arguments, **options))
        return opened[-1]

    monkeypatch.setattr(socket, "create_connection", watched)
    return opened


def keeps_alive(line):
    idle = getattr(socket, "TCP_KEEPIDLE", None) or socket.TCP_KEEPALIVE
    is_on = line.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
    return is_on and line.getsockopt(socket.IPPROTO_TCP, idle) == KEEP_ALIVE_SECONDS


def far_config(server):
    return {"model": server.model, "api_base": f"http://{FAR}{server.wire.base}"}


@pytest.mark.parametrize("wire", ["openai", "anthropic"])
@pytest.mark.parametrize(("variable", "scheme"), [("all_proxy", "socks5"), ("ALL_PROXY", "socks")])
def test_a_socks_proxy_is_used_and_its_line_kept_alive(
    serve, monkeypatch, connections, wire, variable, scheme
):
    server, asked = serve(wire), []
    with relay(server.port, socks_greeting(asked)) as port:
        monkeypatch.setenv(variable, f"{scheme}://127.0.0.1:{port}")
        assert ToyRun(far_config(server)).ask().calls
    assert asked == [FAR]
    assert keeps_alive(connections[0])


def test_an_http_proxy_is_used(serve, monkeypatch):
    server = serve("openai")
    monkeypatch.setenv("http_proxy", f"127.0.0.1:{server.port}")
    assert ToyRun(far_config(server)).ask().calls
    assert server.requests[0].path.startswith(f"http://{FAR}/")


@pytest.mark.parametrize("wire", ["openai", "gemini"])
@pytest.mark.parametrize("proxy", ["http://127.0.0.1:{}", "socks://127.0.0.1:{}", "socks4://[:{}"])
def test_loopback_is_reached_directly_whatever_the_proxy(connect, monkeypatch, connections, wire, proxy):
    with Server("openai") as unused:
        monkeypatch.setenv("all_proxy", proxy.format(unused.port))
        monkeypatch.setenv("no_proxy", "fd00::/8")
        assert connect(wire)[1].ask().calls
    assert unused.count == 0
    assert keeps_alive(connections[0])


def test_which_hosts_go_through_the_proxy(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", ".lab.invalid")
    direct = [
        "localhost",
        "LOCALHOST:8080",
        "a.localhost",
        "127.8.0.1",
        "[::1]",
        "0.0.0.0",
        "gpu.lab.invalid",
    ]
    hosts = [*direct, FAR, "notlocalhost"]
    assert [host for host in hosts if not proxy_for(httpx.URL(f"https://{host}/v1"))] == direct


@pytest.mark.parametrize(
    ("scheme", "said"), [("socks5", "through the proxy"), ("socks4", "all_proxy must be")]
)
def test_a_proxy_that_fails_is_named_without_its_password(monkeypatch, scheme, said):
    with Server("openai") as server, relay(server.port, lambda client: client.close() or client) as port:
        monkeypatch.setenv("all_proxy", f"{scheme}://me:hunter2@127.0.0.1:{port}")
        run = ToyRun(far_config(server))
        with pytest.raises(Stop, match=said) as stopped:
            run.ask()
    assert "hunter2" not in str(stopped.value)
    assert not any(wait.maybe_billed for wait in run.waits)


def test_a_private_authority_is_named_with_a_mend_that_works(serve, monkeypatch, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    server = serve("openai")
    with relay(server.port, tls_greeting(context)) as port:
        config = {"model": server.model, "api_base": f"https://127.0.0.1:{port}/v1"}
        with pytest.raises(Stop, match="set SSL_CERT_FILE"):
            ToyRun(config).ask()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        with pytest.raises(Stop, match="is not a file"):
            ToyRun(config).ask()
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        assert ToyRun(config).ask().calls

    monkeypatch.setenv("SSL_CERT_FILE", __file__)
    with pytest.raises(BadInput, match="SSL_CERT_FILE"):
        ToyRun(config)
