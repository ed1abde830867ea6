"""A SOCKS 5 proxy and a TLS front on loopback. Whatever host is asked for, each leads to one local port."""

import select
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


@contextmanager
def relay(target_port: int, greet: Callable[[socket.socket], socket.socket]) -> Iterator[int]:
    """Yields its own port."""

    class Handler(BaseRequestHandler):
        def handle(self) -> None:
            target = ("127.0.0.1", target_port)
            with suppress(OSError), greet(self.request) as near, socket.create_connection(target) as far:
                while data := (ready := select.select([near, far], [], [])[0][0]).recv(65536):
                    (far if ready is near else near).sendall(data)

    class Listener(ThreadingTCPServer):
        daemon_threads = True

    with Listener(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield listener.server_address[1]
        finally:
            listener.shutdown()


def socks_greeting(hosts_asked: list[str]) -> Callable[[socket.socket], socket.socket]:
    def greet(client: socket.socket) -> socket.socket:
        client.recv(257)
        client.sendall(b"\x05\x00")
        hosts_asked.append(client.recv(262)[5:-2].decode())
        client.sendall(b"\x05\x00\x00\x01" + bytes(6))
        return client

    return greet


def tls_greeting(context: ssl.SSLContext) -> Callable[[socket.socket], socket.socket]:
    return lambda client: context.wrap_socket(client, server_side=True)
