"""What each wire format must provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from tests.servers.answers import Fail, Say, Usage
from tests.servers.billing import Rates
from tests.servers.seen import Json, Message, Seen
from tests.servers.streaming import Events


class Wire(ABC):
    model: str  # as a config names it
    variable: str  # the start of its _API_KEY and _API_BASE
    base = "/v1"
    route: str  # how the path ends
    rates: Rates
    events: Callable[[Json], Events]  # a reply, streamed
    is_claude = False  # caches only when asked, and signs its thinking over all that came before

    @abstractmethod
    def read(self, body: Json, path: str) -> Seen: ...

    @abstractmethod
    def write(self, seen: Seen, say: Say | None) -> Json:
        """The reply without its usage. None is a reply with no choices."""

    @abstractmethod
    def read_back(self, reply: Json) -> Message:
        """A reply of ours, as it should look in the next request."""

    @abstractmethod
    def usage(self, usage: Usage) -> Json: ...

    def check(self, seen: Seen) -> None:  # noqa: B027 (most have no rules of their own)
        """Raises Broken."""

    def error(self, fail: Fail) -> Json:
        return {"error": {"message": fail.message, "type": fail.kind, "code": fail.kind}}
