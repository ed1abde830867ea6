"""A keyless player of Ledger that reads the screen and is bound by the protocol. It is not a model."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.backends.base import Backend, Setup


def make(setup: Setup) -> Backend:
    from harness.backends.scribe.backend import Scribe

    return Scribe(setup)
