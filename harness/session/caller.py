"""Puts a request to the player's backend, and hands back the reply as the log will hold it."""

import copy
import json
import math
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from harness.backends.base import Setup, Wait
from harness.backends.text_calls import as_sent
from harness.config import Config
from harness.errors import HarnessError
from harness.loop import Reply, Request
from harness.runlog.events import shape_fault
from harness.runlog.writer import now
from harness.secrets import Secrets
from harness.session.game_loop import GameLoop
from harness.session.players import is_hosted, kind_of, make_backend

MAX_REPLY_BYTES = 4_000_000


class Caller:
    """Refuses bad settings when it is made, with no network traffic."""

    def __init__(
        self,
        config: Config,
        loop: GameLoop,
        secrets: Secrets,
        turns_before: int = 0,
        code: Callable[..., Any] | None = None,
    ) -> None:
        self.secrets, self._rules = secrets, loop.protocol.rules
        self._on_wait: Callable[[Wait], None] = lambda wait: None
        self._check_stop: Callable[[], None] = lambda: None
        setup = Setup(
            config,
            loop.pad.buttons,
            loop.cartridge,
            loop.private_copy,
            loop.protocol.yardstick,
            turns_before,
            answered_before=loop.totals.turns > 0,
            wait=lambda wait: self._on_wait(wait),
            secrets=secrets,
            repairs_before=frozenset(loop.totals.repairs),
            rules=self._rules,
            check_stop=lambda: self._check_stop(),
        )
        self.backend, self.kind = make_backend(setup, code)
        self.warnings: list[str] = list(getattr(self.backend, "warnings", ()))
        self.hosted, self._is_plug_in = is_hosted(config.model), kind_of(config.model) == "plug-in"
        self.endpoint: str | None = None  # the host, which may have come from the environment
        self.expects_cache = False
        if self.hosted:
            from harness.backends.hosted import expects_cache
            from harness.backends.hosted.endpoint import find_endpoint

            self.endpoint, self.expects_cache = find_endpoint(config, secrets).host, expects_cache(config)

    def ask(
        self, request: Request, on_wait: Callable[[Wait], None], check_stop: Callable[[], None] = lambda: None
    ) -> Reply:
        self._on_wait, self._check_stop = on_wait, check_stop
        return self.backend.reply(self._as_sent(request))

    def estimate_usd(self, request: Request) -> float | None:
        """What it may cost if its answer is lost."""
        estimate = getattr(self.backend, "estimate_usd", None)
        return estimate(self._as_sent(request)) if estimate else None

    def as_logged(self, reply: Reply) -> Reply:
        """The loop gets exactly what a replay will read back: plain JSON, valid Unicode and no key."""
        try:
            fields = self.secrets.hide_in(asdict(reply), keep_words=True)
            fields["receipt"] = self.secrets.hide_in(fields["receipt"])
            stored = json.dumps(fields, ensure_ascii=False).encode(errors="replace")
        except TypeError:
            raise HarnessError("The backend must return a harness.Reply that holds plain JSON.") from None
        fields = json.loads(stored)
        if len(stored) > MAX_REPLY_BYTES:
            error = f"the reply is over {MAX_REPLY_BYTES:,} bytes"
            return Reply(receipt=fields["receipt"] | {"error": error})
        if fault := shape_fault({"type": "reply", "turn": 0, "time": now(), "purpose": "turn", **fields}):
            raise HarnessError(f"The backend returned a Reply with no valid {fault}. See harness.Reply.")
        if not 0 <= (fields["receipt"].get("cost_usd") or 0) < math.inf:  # no cap would ever be reached
            fields["receipt"]["cost_usd"] = None
        return Reply(**fields)

    def _as_sent(self, request: Request) -> Request:
        """Any other player than a model can call tools, whatever the protocol."""
        if self._is_plug_in:  # if it edited the loop's own history, no replay would agree with the log
            messages, tools = copy.deepcopy((request.messages, request.tools))
            request = replace(request, messages=messages, tools=tools)
        return as_sent(self._rules, request) if self.kind == "model" else request
