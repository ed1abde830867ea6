import argparse
import json
import threading
from contextlib import suppress

from tests.servers import WIRES, Server

parser = argparse.ArgumentParser(description="Serve a scripted model on 127.0.0.1.")
parser.add_argument("wire", choices=WIRES)
parser.add_argument("--port", type=int, default=0)
options = parser.parse_args()

with Server(options.wire, port=options.port, keep=False) as server, suppress(KeyboardInterrupt):
    print(json.dumps({"url": server.url, "env": server.env, "config": server.config}), flush=True)
    threading.Event().wait()
