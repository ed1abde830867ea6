"""A person as the player, through a page on 127.0.0.1 that shows each request and takes the reply."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from harness.loop import Rules
from harness.viewer.human.backend import HumanBackend

MakeBackend = Callable[[Rules, Sequence[str], Callable[[], None]], HumanBackend]


@contextmanager
def serving(tell: Callable[[str], None]) -> Iterator[MakeBackend]:
    """Yields what makes the backend. Its page is served from the first request until this is left."""
    with ExitStack() as stack:
        yield partial(HumanBackend, stack, tell)
