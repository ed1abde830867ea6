from contextlib import ExitStack, closing

import pytest

from harness.consoles import open_console


@pytest.fixture
def switch_on():
    """`open_console`, with every console closed after the test."""
    with ExitStack() as stack:
        yield lambda cartridge, **options: stack.enter_context(closing(open_console(cartridge, **options)))
