"""Plays real models, hosted or local, through litellm. Importing this package does not import litellm."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.backends.base import GamelessSetup
    from harness.backends.hosted.backend import HostedBackend


def make(setup: "GamelessSetup") -> "HostedBackend":
    """Return the backend for the config's model. Raise BadInput for bad settings, with no network traffic."""
    # Imported late, so that code which only reads prices loads no HTTP client.
    from harness.backends.hosted.backend import HostedBackend

    return HostedBackend(setup)
