"""Sends prompts to a hosted model under a cap, and never pays for the same one twice."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NoReturn

from harness.backends import hosted
from harness.backends.base import Backend, GamelessSetup, Wait
from harness.backends.hosted.cost import cost_of, prices_for
from harness.config import Config, find_config, load_config, load_env_files
from harness.errors import BadInput, Stop
from harness.lab.memory.store import PROBES as PROBES
from harness.lab.memory.store import READINGS as READINGS
from harness.lab.memory.store import STORED_FILES as STORED_FILES
from harness.lab.memory.store import Reader, StoredReply, append_record, locked, read_records
from harness.lab.memory.store import Record as Record
from harness.lab.memory.store import Spending as Spending
from harness.lab.memory.store import by_reader as by_reader
from harness.lab.memory.store import damaged as damaged
from harness.loop import Reply, Request, count_tokens, text_part
from harness.runlog.conversation import digest
from harness.runlog.records import Json, Receipt
from harness.secrets import Secrets
from harness.session.limits import Interrupts
from harness.session.players import is_hosted
from harness.text import counted, dollars, duration, one_line

Tell = Callable[[str], None]
Progress = Callable[[int, int, float], None]  # requests answered, requests in all, dollars spent
REASONING_TOKENS = 200
# More than this in a row is a fault of the settings, and each may have cost a whole max_tokens.
EMPTY_REPLIES = 5
# They do not change what the model answers.
TRANSPORT_PARAMS = ("timeout", "api_key", "headers", "extra_headers")


@dataclass(frozen=True)
class Prompt:
    store: Path
    system: str
    text: str
    about: Json  # stored with the reply, so that it can be graded without the code that asked
    reply_tokens: int  # expected, without reasoning
    divisible: bool = False  # if it is too large, the caller will ask in parts

    @cached_property
    def key(self) -> str:
        return digest([self.system, self.text, self.about])


def reader_config(name: str | Path, max_cost: str | float | None = None) -> Config:
    """The cap is the config's own, unless one is given; "none" lifts it."""
    path = find_config(str(name))
    cap = {} if max_cost is None else {"max_cost": None if str(max_cost).lower() == "none" else max_cost}
    if not str(max_cost).strip():
        raise BadInput("--max-cost is empty. Give it a value, or leave it out.")
    config = load_config(path, cap)
    load_env_files(path.parent)
    if not is_hosted(config.model):
        raise BadInput(
            f"{name} names {one_line(config.model, 80)}, which cannot answer questions. "
            "Give the config of a hosted or local model, such as kimi-k3.yaml."
        )
    return config


class Asker:
    """The cap counts all that this reader has cost in these stores, on earlier days too."""

    def __init__(self, config: Config, wording: str, fingerprint: str, tell: Tell) -> None:
        self.config, self._tell = config, tell
        params = {key: value for key, value in config.params.items() if key not in TRANSPORT_PARAMS}
        id = digest([config.model, config.api_base, params, fingerprint])[:16]
        self.reader = Reader(id=id, model=config.model, wording=wording, fingerprint=fingerprint)
        self.spending = Spending()
        self._replies: dict[tuple[Path, str], StoredReply] = {}
        self._secrets, self._interrupts = Secrets(), Interrupts(tell)
        self._asking: Prompt | None = None
        self._empty_in_a_row = 0

    @contextmanager
    def opened(self, stores: Iterable[Path]) -> Iterator[None]:
        with ExitStack() as stack:
            for store in stores:
                stack.enter_context(locked(store))
                self.spending.take(own := self.records(store))
                self._replies |= {(store, each["key"]): each for each in own if each["type"] == "reply"}
            with self._interrupts.caught():
                yield

    def records(self, store: Path) -> list[Record]:
        return [record for record in read_records(store) if record["reader"] == self.reader]

    def stored(self, prompt: Prompt) -> StoredReply | None:
        return self._replies.get((prompt.store, prompt.key))

    def forecast(self, prompts: Sequence[Prompt]) -> str:
        new = [prompt for prompt in prompts if not self.stored(prompt)]
        if not new:
            return f"Nothing to pay for: {counted(len(prompts), 'reply', 'replies')} already stored."
        estimates = [self._estimate(prompt) for prompt in new]
        cost = (
            "an unknown cost, since this model has no known price (set `prices` in the config)"
            if None in estimates
            else f"about {dollars(sum(filter(None, estimates)))} with short replies"
        )
        stored = f"; {len(prompts) - len(new):,} already stored" * (len(new) < len(prompts))
        cap = "none" if self.config.max_cost is None else f"{dollars(self.config.max_cost)} in all"
        return f"Forecast: {counted(len(new), 'request')} to {self.config.model}, {cost}{stored}. Cap: {cap}."

    def ask(self, prompt: Prompt) -> StoredReply:
        """Raises Stop at the cap, at an interrupt, and at a fault that waiting does not mend."""
        if stored := self.stored(prompt):
            return stored
        backend, estimate = self._backend, self._estimate(prompt)
        self._check_may_ask(estimate)
        self._asking = prompt
        self._note("sent", estimate)
        try:
            with self._interrupts.in_call():
                reply = backend.reply(_request(prompt))
        except KeyboardInterrupt:
            raise Stop("interrupted", "Interrupted, with a reply on its way.") from None
        except Stop as stop:
            self._note("failed", None)
            raise Stop(stop.reason, self._secrets.hide(str(stop))) from None
        if reply.rejected and not (reply.rejected == "too_large" and prompt.divisible):
            if reply.receipt.get("cost_usd") is not None:
                self._note("failed", None)
            raise Stop("request_rejected", f"The request was turned down: {reply.receipt.get('error')}")
        return self._keep(prompt, reply, estimate)

    def _keep(self, prompt: Prompt, reply: Reply, estimate: float | None) -> StoredReply:
        # An error's words may name the server, and the store goes with an export.
        receipt = {key: value for key, value in reply.receipt.items() if key != "error"}
        stored = StoredReply(
            type="reply",
            reader=self.reader,
            key=prompt.key,
            about=prompt.about,
            text=self._secrets.hide(reply.text, keep_words=True),
            receipt=self._secrets.hide_in(receipt),
            estimate_usd=estimate,
        )
        if reply.rejected:
            stored["too_large"] = True
        append_record(prompt.store, stored)
        self._replies[prompt.store, prompt.key] = stored
        self.spending.add(stored["receipt"].get("cost_usd"), estimate)
        self._empty_in_a_row = 0 if reply.text.strip() or reply.rejected else self._empty_in_a_row + 1
        if self._empty_in_a_row >= EMPTY_REPLIES:
            why = self._secrets.hide(reply.receipt.get("error") or "")
            raise Stop("empty_replies", f"{EMPTY_REPLIES} replies in a row had no text. {why}")
        return stored

    def _check_may_ask(self, estimate: float | None) -> None:
        self._interrupts.check()
        cap, spending = self.config.max_cost, self.spending
        if cap is not None and spending.towards_cap + max(estimate or 0, spending.dearest_usd) > cap:
            spent = dollars(spending.towards_cap)
            raise Stop("max_cost", f"{spent} is spent, and one more request could pass {dollars(cap)}.")

    @cached_property
    def _backend(self) -> Backend:
        """Made at the first request, so that what is stored can be read with no key."""
        self._secrets.add_environment()
        backend = hosted.make(GamelessSetup(self.config, self._secrets, self._wait))
        for warning in backend.warnings:
            self._tell(f"Warning: {warning}")
        return backend

    def _estimate(self, prompt: Prompt) -> float | None:
        size = count_tokens(prompt.system) + count_tokens(prompt.text)
        receipt = Receipt(input_tokens=size, output_tokens=REASONING_TOKENS + prompt.reply_tokens)
        prices = prices_for(self.config, size)
        return None if prices is None else cost_of(prices, receipt)

    def _note(self, kind: Literal["sent", "lost", "failed"], estimate: float | None) -> None:
        assert self._asking
        append_record(self._asking.store, {"type": kind, "reader": self.reader, "estimate_usd": estimate})

    def _wait(self, wait: Wait) -> None:
        if wait.maybe_billed:
            self._note("lost", wait.estimate_usd)
            self.spending.add(None, wait.estimate_usd)
        if wait.last:
            return
        self._tell(f"Waiting {duration(wait.seconds)}: {one_line(self._secrets.hide(wait.cause), 300)}")
        end = time.monotonic() + wait.seconds
        with self._interrupts.in_call(waiting=False):
            self._check_may_ask(None)
            while (left := end - time.monotonic()) > 0:
                time.sleep(min(left, 0.1))
                self._interrupts.check()


def _request(prompt: Prompt) -> Request:
    def no_picture(part: Json) -> NoReturn:
        raise AssertionError("An inquiry holds no picture.")

    messages = [{"role": "user", "content": [text_part(prompt.text)]}]
    return Request(prompt.system, [], messages, no_picture, False, False, "turn", 0)
