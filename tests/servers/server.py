"""The HTTP server: it checks each request, asks the script, and keeps the bill."""

import json
import threading
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from typing import Self
from urllib.parse import urlsplit

from tests.servers.answers import Answer, Fail, HangUp, NoChoices, Raw, Say, autoplay
from tests.servers.anthropic import Anthropic
from tests.servers.billing import Bill, PrefixCache
from tests.servers.chat import Chat, Moonshot, OpenRouter
from tests.servers.gemini import Gemini
from tests.servers.ollama import Ollama
from tests.servers.responses import Responses
from tests.servers.rules import OUR_IDS, Issued, check_conversation, has_lost_pictures
from tests.servers.seen import Broken, Json, Message, Seen
from tests.servers.streaming import encode
from tests.servers.wire import Wire

KEY = "sk-scripted-0123456789abcdef"
WIRES: dict[str, Wire] = {
    "openai": Chat(),
    "responses": Responses(),
    "moonshot": Moonshot(),
    "anthropic": Anthropic(),
    "gemini": Gemini(),
    "openrouter": OpenRouter(),
}
TOOL_SETTINGS = {"tools", "tool_choice", "parallel_tool_calls", "toolConfig"}
Script = Iterable[Answer | None] | Callable[[Seen], Answer | None]


class Server:
    def __init__(
        self,
        wire: str = "openai",
        script: Script = (),
        *,
        model: str | None = None,
        key: str | None = None,
        max_images: int | None = None,
        always_streams: bool = False,
        strict_roles: bool = False,
        cache: bool = True,
        keep: bool = True,
        port: int = 0,
    ) -> None:
        self.wire = Ollama() if wire == "ollama" else WIRES[wire]
        self.model = model or self.wire.model
        self.key, self.max_images, self.keep = key, max_images, keep
        self.always_streams, self.strict_roles = always_streams, strict_roles
        self.play(script)
        self.requests: list[Seen] = []
        self.count = 0
        self.refusals: list[str] = []
        self.bill = Bill()
        self._issued = Issued()
        bills_writes = self.wire.rates.write is not None
        self._cache = PrefixCache(
            enabled=cache, only_when_asked=self.wire.is_claude, bills_writes=bills_writes
        )
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._http = Listener(self, port)
        self.port: int = self._http.server_port
        self.url = f"http://127.0.0.1:{self.port}{self.wire.base}"

    def play(self, script: Script) -> None:
        """Follow this script from now on."""
        if callable(script):
            self._script = script
        else:
            answers = iter(script)
            self._script = lambda seen: next(answers, None)

    @property
    def env(self) -> dict[str, str]:
        return {f"{self.wire.variable}_API_BASE": self.url, f"{self.wire.variable}_API_KEY": self.key or KEY}

    @property
    def config(self) -> Json:
        """All but the openai and responses formats also need the key from `env`."""
        return {"model": self.model, "api_base": self.url}

    @property
    def stats(self) -> Json:
        return {"requests": self.count, "refusals": self.refusals, "bill": asdict(self.bill)}

    def __enter__(self) -> Self:
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._closed.set()
        self._http.shutdown()
        self._http.server_close()

    def respond(self, path: str, headers: dict[str, str], content: bytes) -> Raw | HangUp:
        if self._closed.is_set():  # over a connection that the client kept open
            return HangUp()
        try:
            with self._lock:
                seen = self._admit(path, headers, content)
        except Broken as broken:
            self.refusals.append(str(broken))
            return self._failure(Fail(broken.status, str(broken), "invalid_request_error"))
        if self.max_images is not None and sum(len(m.images) for m in seen.messages) > self.max_images:
            return self._failure(Fail(413, "The request is over the allowed size."))
        if self.strict_roles and ("tool", "user") in pairwise(message.role for message in seen.messages):
            return self._failure(Fail(400, "Unexpected role 'user' after role 'tool'"))
        answer = self._script(seen) or autoplay(seen)
        if isinstance(answer, Fail):
            return self._failure(answer)
        if isinstance(answer, Raw | HangUp):
            return answer
        if isinstance(answer, Say):
            self._closed.wait(answer.delay)
        with self._lock:
            reply = self._reply(seen, answer)
        cut_off = isinstance(answer, Say) and answer.cut_off
        if not (self.always_streams or seen.body.get("stream") or "alt=sse" in path):
            return Raw(reply, cut_off=cut_off)
        if "choices" in reply and seen.body.get("stream") and not seen.body.get("stream_options"):
            reply.pop("usage", None)
        events = encode(self.wire.events(reply))
        return Raw(
            events[: len(events) // 2] if cut_off else events, 200, {"Content-Type": "text/event-stream"}
        )

    def _admit(self, path: str, headers: dict[str, str], content: bytes) -> Seen:
        self.count += 1
        route = urlsplit(path).path.replace(":streamGenerate", ":generate")
        if not route.endswith(self.wire.route):
            raise Broken(f"There is no route {route}.", 404)
        try:
            body = json.loads(content)
            seen = self.wire.read(body, route)
        except (LookupError, TypeError, ValueError) as error:
            raise Broken(f"The request is malformed: {error!r}") from error
        seen.body, seen.headers, seen.path, seen.number = body, headers, path, self.count
        if not self.keep:
            self.requests.clear()
        self.requests.append(seen)
        sent = [headers.get(name, "") for name in ("authorization", "x-api-key", "x-goog-api-key")]
        if self.key and self.key not in [value.removeprefix("Bearer ") for value in sent]:
            raise Broken("Invalid authentication.", 401)
        if not seen.tools and (needless := body.keys() & TOOL_SETTINGS):
            raise Broken(f"{min(needless)} is allowed only when there are tools.")
        check_conversation(seen)
        self.wire.check(seen)
        # Once the history is edited Claude's signatures are void, and it takes none in their place.
        if not (self.wire.is_claude and has_lost_pictures(seen)):
            self._issued.check(seen)
        return seen

    def _reply(self, seen: Seen, answer: Say | NoChoices) -> Json:
        say = Say(usage=answer.usage) if isinstance(answer, NoChoices) else answer
        calls = [
            replace(call, id=f"{OUR_IDS}{seen.prefixes[-1][:16]}_{index}") if call.id is None else call
            for index, call in enumerate(say.calls)
        ]
        reply = self.wire.write(seen, None if isinstance(answer, NoChoices) else replace(say, calls=calls))
        if say.text or say.calls:
            self._issued.add(seen, self.wire.read_back(reply))
        output = Message("assistant", say.text, calls=calls, reasoning=say.reasoning).tokens
        usage = say.usage or self._cache.usage(seen, output)
        self.bill.add(usage, self.wire.rates)
        return reply | self.wire.usage(usage) if say.reports_usage else reply

    def _failure(self, fail: Fail) -> Raw:
        told = {} if fail.retry_after is None else {"Retry-After": str(fail.retry_after)}
        return Raw(self.wire.error(fail), fail.status, {**fail.headers, **told})


class Listener(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, owner: Server, port: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.owner = owner


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Listener

    def handle(self) -> None:
        with suppress(ConnectionError):  # tests kill their clients
            super().handle()

    def do_GET(self) -> None:
        self.send(Raw(self.server.owner.stats) if self.path == "/stats" else Raw({}, 404))

    def do_POST(self) -> None:
        length = int(self.headers["Content-Length"])
        content = self.rfile.read(length)
        headers = {name.lower(): value for name, value in self.headers.items()}
        owner = self.server.owner
        try:
            answer = owner.respond(self.path, headers, content) if len(content) == length else HangUp()
        except Exception:
            # A status that stops the client at once, where a 500 would make it wait.
            owner.refusals.append(f"The script failed: {traceback.format_exc()}")
            answer = Raw({"error": {"message": owner.refusals[-1][-300:]}}, 418)
        if isinstance(answer, HangUp):
            self.close_connection = True
        else:
            self.send(answer)

    def send(self, raw: Raw) -> None:
        content = raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()
        self.send_response(raw.status)
        framing = {"Content-Type": "application/json", "Content-Length": str(len(content))}
        for name, value in {**framing, **raw.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if raw.cut_off else content)
        self.close_connection |= raw.cut_off

    def log_message(self, format: str, *args: object) -> None:
        pass
