"""Sends prompts to a hosted model under a cap, and never pays for the same one twice."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Literal, NoReturn

from harness.backends import hosted
from harness.backends.base import Backend, GamelessSetup, Wait, wait_out
from harness.backends.hosted.cost import cost_of, prices_for
from harness.backends.identity import player_identity
from harness.config import Config, find_config, load_config, overrides
from harness.errors import BadInput, Stop
from harness.lab.memory import store
from harness.lab.memory.store import Reader, StoredLine, StoredReply
from harness.loop import Reply, Request, count_tokens, text_part
from harness.runlog.conversation import digest
from harness.runlog.records import Json, Receipt
from harness.runlog.summary import Totals
from harness.session.approval import consent, needs_to_ask, require
from harness.session.forecast import default_cap
from harness.session.limits import Interrupts
from harness.session.players import is_hosted
from harness.session.stored_config import secrets_of
from harness.text import counted, dollars, duration, one_line

Tell = Callable[[str], None]
OnProgress = Callable[[int, int, float], None]  # requests answered, requests in all, dollars spent
# The forecast allows this many tokens of reasoning for each reply.
REASONING_TOKENS = 200
# This many empty replies in a row mean that the settings are wrong, and each may cost a whole max_tokens.
EMPTY_REPLIES = 5


@dataclass(frozen=True)
class Prompt:
    """One request to a reader, with what is needed to forecast its cost and to store its reply."""

    store: Path  # the file that keeps its reply
    system: str
    text: str
    about: Json  # stored with the reply, so that it can be graded without the code that asked
    reply_tokens: int  # the expected size of the reply, without reasoning
    divisible: bool = False  # if it is too large, the caller will ask in parts

    @cached_property
    def key(self) -> str:
        """Return the hash under which the reply to this prompt is stored."""
        return digest([self.system, self.text, self.about])


def reader_config(name: str | Path, max_cost: str | float | None = None, trust: bool = False) -> Config:
    """Load the config of a model to ask, once the user has approved where it sends a key.

    A `max_cost` replaces the config's cap, and "none" lifts it.
    """
    path = find_config(str(name))
    config = load_config(path, overrides({"max_cost": max_cost}))
    if not is_hosted(config.model):
        raise BadInput(
            f"{name} names {one_line(config.model, 80)}, which cannot answer questions. "
            "Give the config of a hosted or local model, such as kimi-k3.yaml."
        )
    with consent(trust):
        require(needs_to_ask(config, path))
    return config


class Asker:
    """A client that asks one model, stores each reply, and stops before a request could pass the cap.

    The cap counts all that this reader has cost in the open stores, on earlier days too.
    """

    def __init__(self, config: Config, wording: str, fingerprint: str, tell: Tell) -> None:
        self.config, self._tell = config, tell
        self.spent, self._cap = Totals(), config.max_cost
        self.stop: Stop | None = None  # what ended the asking early
        self.readers: dict[Path, Reader] = {}  # for each open store, the reader that its lines name
        player = player_identity({"model": config.model, "params": config.params})
        id = digest([player, config.api_base, fingerprint])[:16]
        self._reader = Reader(id=id, model=config.model, wording=wording, fingerprint=fingerprint)
        self._own_ids = {id, *_first_release_ids(config, fingerprint)}
        self._replies: dict[tuple[Path, str], StoredReply] = {}
        self._secrets, self._interrupts = secrets_of(config, None), Interrupts(tell)
        self._asking: Prompt | None = None
        self._empty_in_a_row = 0

    @contextmanager
    def opened(self, paths: Iterable[Path]) -> Iterator[None]:
        """Lock and read these stores for a block of asking. A Stop ends the block, and is kept in `stop`."""
        with ExitStack() as stack:
            for path in dict.fromkeys(paths):
                stack.enter_context(store.locked(path))
                own = self.records(path)
                self.readers[path] = own[0]["reader"] if own else self._reader
                self._replies |= {(path, each["key"]): each for each in own if each["type"] == "reply"}
                store.add_spending(self.spent, own)
            try:
                with self._interrupts.caught():
                    yield
            except Stop as stop:
                self.stop = stop

    def records(self, path: Path) -> list[StoredLine]:
        """Return this reader's lines in a store. If it is there under several ids, the fullest is used."""
        own = (group for group in store.by_reader(path) if group[0]["reader"]["id"] in self._own_ids)
        return max(own, key=lambda group: sum(line["type"] == "reply" for line in group), default=[])

    def stored(self, prompt: Prompt) -> StoredReply | None:
        """Return the reply to this prompt if it has already been paid for."""
        return self._replies.get((prompt.store, prompt.key))

    def forecast(self, prompts: Sequence[Prompt]) -> str:
        """Return a sentence that says what the prompts not yet answered will cost.

        If the user has neither set nor lifted a cap, this also sets the default one.
        """
        new = [prompt for prompt in prompts if not self.stored(prompt)]
        if not new:
            return f"Nothing to pay for: {counted(len(prompts), 'reply', 'replies')} already stored."
        estimates = [self._estimate(prompt) for prompt in new]
        expected = sum(filter(None, estimates))
        if "max_cost" not in self.config.model_fields_set:
            self._cap = default_cap(self.spent.cost_towards_cap + expected)
        cost = (
            "an unknown cost, since this model has no known price (set `prices` in the config)"
            if None in estimates
            else f"about {dollars(expected)} with short replies"
        )
        stored = f"; {len(prompts) - len(new):,} already stored" * (len(new) < len(prompts))
        counts = "of the costs that it reports" if None in estimates else "in all"
        cap = "none" if self._cap is None else f"{dollars(self._cap)} {counts}"
        return f"Forecast: {counted(len(new), 'request')} to {self.config.model}, {cost}{stored}. Cap: {cap}."

    def ask(self, prompt: Prompt) -> StoredReply:
        """Return the reply to a prompt, and pay for it only if it is not stored.

        Raise Stop at the cap, at an interrupt, and at a fault that waiting does not fix.
        """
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
        """Store a reply without its secrets, and count its cost."""
        # An error's words may name the server, and the store goes with an export.
        receipt = {key: value for key, value in reply.receipt.items() if key != "error"}
        stored = StoredReply(
            type="reply",
            reader=self.readers[prompt.store],
            key=prompt.key,
            about=prompt.about,
            text=self._secrets.hide(reply.text, keep_words=True),
            receipt=self._secrets.hide_in(receipt),
            estimate_usd=estimate,
        )
        if reply.rejected:
            stored["too_large"] = True
        store.append_record(prompt.store, stored)
        self._replies[prompt.store, prompt.key] = stored
        store.add_spending(self.spent, [stored])
        self._empty_in_a_row = 0 if reply.text.strip() or reply.rejected else self._empty_in_a_row + 1
        if self._empty_in_a_row >= EMPTY_REPLIES:
            why = self._secrets.hide(reply.receipt.get("error") or "")
            raise Stop("empty_replies", f"{EMPTY_REPLIES} replies in a row had no text. {why}")
        return stored

    def _check_may_ask(self, estimate: float | None) -> None:
        self._interrupts.check()
        cap, counted_so_far = self._cap, self.spent.cost_towards_cap
        if cap is not None and counted_so_far + self.spent.estimate_call(estimate) > cap:
            spent = dollars(counted_so_far)
            raise Stop("max_cost", f"{spent} is spent, and one more request could pass {dollars(cap)}.")

    @cached_property
    def _backend(self) -> Backend:
        """Make the backend at the first request, so that stored replies can be read with no key."""
        backend = hosted.make(GamelessSetup(self.config, secrets=self._secrets, wait=self._wait))
        for warning in backend.warnings:
            self._tell(f"Warning: {warning}")
        return backend

    def _estimate(self, prompt: Prompt) -> float | None:
        size = count_tokens(prompt.system) + count_tokens(prompt.text)
        receipt = Receipt(input_tokens=size, output_tokens=REASONING_TOKENS + prompt.reply_tokens)
        prices = prices_for(self.config, size)
        return None if prices is None else cost_of(prices, receipt)

    def _note(self, kind: Literal["sent", "lost", "failed"], estimate: float | None) -> None:
        """Store a line about the request in flight, so that a kill cannot hide its cost."""
        assert self._asking
        path = self._asking.store
        store.append_record(path, {"type": kind, "reader": self.readers[path], "estimate_usd": estimate})

    def _wait(self, wait: Wait) -> None:
        """Count an attempt that may have been billed, then wait for the next unless the cap is reached."""
        if wait.maybe_billed:
            self._note("lost", wait.estimate_usd)
            self.spent.add_unanswered(self.spent.estimate_call(wait.estimate_usd))
        if not wait.last:
            self._tell(f"Waiting {duration(wait.seconds)}: {one_line(self._secrets.hide(wait.cause), 300)}")
        with self._interrupts.in_call(waiting=False):
            wait_out(wait, lambda: self._check_may_ask(None))


def _first_release_ids(config: Config, fingerprint: str) -> Iterator[str]:
    """Yield the ids under which the first release may have stored this reader's replies.

    It hashed `stream` and `show_reasoning` too, so each is tried as it is set now, unset, on and off.
    """
    switches = ("stream", "show_reasoning")
    ignored = ("timeout", "api_key", "headers", "extra_headers", *switches)
    params = {key: value for key, value in config.params.items() if key not in ignored}
    stream, shown = (
        [{}, *({key: value} for value in (True, False, config.params.get(key)))] for key in switches
    )
    for one, other in product(stream, shown):
        yield digest([config.model, config.api_base, params | one | other, fingerprint])[:16]


def _request(prompt: Prompt) -> Request:
    def no_picture(part: Json) -> NoReturn:
        raise AssertionError("A question about memory holds no picture.")

    messages = [{"role": "user", "content": [text_part(prompt.text)]}]
    return Request(prompt.system, [], messages, no_picture, False, False, "turn", 0)
