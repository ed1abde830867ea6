"""Scripted model servers on loopback, in each provider's own wire format and with its rules.

    from tests.servers import Fail, Say, Server, notes, press

    script = [Say(calls=[press("up", "a"), notes("Door is north.")]), Fail(429, retry_after=1)]
    with Server("moonshot", script) as server:
        os.environ.update(server.env)        # the bundled kimi-k3.yaml now reaches it, with its key
        server.config                        # or a config of its own: {"model": ..., "api_base": ...}
        ...
        server.requests                      # a `Seen` for each request, refused ones too
        server.refusals                      # the rules that the client broke: assert that it is empty
        server.bill.usd, server.bill.input_tokens, server.bill.cached_tokens

The formats are the keys of `WIRES`: openai, responses, moonshot, anthropic, gemini and openrouter.
There is also ollama, which has no cache, prices or streams, and so is not among them.

A script is a list of answers, one for each request that keeps the rules, handoffs included; when
it runs out, `autoplay` takes over. Or it is a function from `Seen` to an answer, where None means
`autoplay`. That player depends on the request alone, so a resumed run gets the same replies as an
unbroken one. The answers:

    Say(text, calls, reasoning)   Say() is an empty reply; see the class for usage, finish, delay, cut_off
    Call(name, arguments, id)     raw arguments, broken or not; press(...) and notes(...) make valid ones
    NoChoices()                   status 200 with usage and nothing else
    Fail(status, message)         an HTTP error, with `kind`, `retry_after` or `headers`
    Raw(body, status, headers)    exactly these bytes, or this JSON
    HangUp()                      closes the connection

`Server(...)` also takes `max_images` (413 above it), `cache=False`, `key` (None accepts any), `port`,
`model`, `always_streams`, `strict_roles` (Mistral's rule), and `keep=False`, which keeps only the last
request, for long runs. A request that asks for a stream gets one.

As a process: `python -m tests.servers moonshot [--port N]` prints one line of JSON with `url`, `env`
and `config`, and plays until it is ended. GET /stats gives the counts, the refusals and the bill.
"""

from tests.servers.answers import (
    Answer,
    Fail,
    HangUp,
    NoChoices,
    Raw,
    Say,
    Usage,
    autoplay,
    notes,
    press,
)
from tests.servers.seen import Call, Message, Seen
from tests.servers.server import KEY, WIRES, Server

__all__ = [
    "KEY",
    "WIRES",
    "Answer",
    "Call",
    "Fail",
    "HangUp",
    "Message",
    "NoChoices",
    "Raw",
    "Say",
    "Seen",
    "Server",
    "Usage",
    "autoplay",
    "notes",
    "press",
]
