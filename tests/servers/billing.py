"""The provider's side of the bill, with a prefix cache. It shares no code with the client's."""

from collections import OrderedDict
from dataclasses import dataclass
from itertools import accumulate

from tests.servers.answers import Usage
from tests.servers.seen import Seen, text_tokens

CACHE_ENTRIES = 20_000


@dataclass(frozen=True)
class Rates:
    """US dollars per million tokens."""

    input: float
    cached: float
    output: float
    write: float | None = None  # None where writing to the cache is not billed apart

    def cost(self, usage: Usage) -> float:
        plain = usage.input - usage.cached - usage.written
        cache = usage.cached * self.cached + usage.written * (self.write or self.input)
        return (plain * self.input + cache + usage.output * self.output) / 1e6


@dataclass
class Bill:
    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    usd: float = 0

    def add(self, usage: Usage, rates: Rates) -> None:
        self.calls += 1
        self.input_tokens += usage.input
        self.cached_tokens += usage.cached
        self.output_tokens += usage.output
        self.usd += rates.cost(usage)


class PrefixCache:
    def __init__(self, *, enabled: bool, only_when_asked: bool, bills_writes: bool) -> None:
        self.enabled, self.only_when_asked, self.bills_writes = enabled, only_when_asked, bills_writes
        self.known: OrderedDict[str, None] = OrderedDict()

    def usage(self, seen: Seen, output: int) -> Usage:
        fixed = text_tokens(seen.system + str(seen.tools))
        sizes = list(accumulate((message.tokens for message in seen.messages), initial=fixed))
        stored = [i for i, m in enumerate(seen.messages, 1) if m.cache_mark or not self.only_when_asked]
        if not stored or not self.enabled:
            return Usage(sizes[-1], output)
        cached = max((sizes[i] for i in range(stored[-1] + 1) if seen.prefixes[i] in self.known), default=0)
        self.known.update(dict.fromkeys(seen.prefixes[i] for i in stored))
        while len(self.known) > CACHE_ENTRIES:
            self.known.popitem(last=False)
        return Usage(sizes[-1], output, cached, sizes[stored[-1]] - cached if self.bills_writes else 0)
