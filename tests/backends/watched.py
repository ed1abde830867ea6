"""Plays every wire format, faults included, and prints each address that the process tried to reach."""

import json
import os
import sys

from tests.backends.toy_run import ToyRun
from tests.servers import WIRES, Fail, NoChoices, Say, Server, press

contacted, endpoints = set(), set()


def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        address = tuple(arguments[1] if event == "socket.connect" else arguments)[:2]
        contacted.add(str(address))
        if str(address) not in endpoints:
            raise OSError("not the endpoint")


sys.addaudithook(watch)
for wire in [*WIRES, "ollama"]:
    with Server(wire, [Fail(429), Say(calls=[press("a")]), NoChoices(), Fail(400)]) as server:
        endpoints.add(str(("127.0.0.1", server.port)))
        os.environ.update(server.env)
        ToyRun({"model": server.model}, {"handoff_every": 2}).play(4)
print(json.dumps({"contacted": sorted(contacted), "endpoints": sorted(endpoints)}))
