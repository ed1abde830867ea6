"""Real models, hosted or local, through litellm. Importing this package does not import litellm."""

from typing import TYPE_CHECKING

from harness.backends.base import GamelessSetup, Setup
from harness.backends.hosted.cost import expects_cache, prices_for
from harness.backends.hosted.endpoint import find_endpoint
from harness.backends.hosted.params import checked_params
from harness.errors import BadInput

if TYPE_CHECKING:
    from harness.backends.hosted.backend import HostedBackend

__all__ = ["expects_cache", "make"]


def make(setup: Setup | GamelessSetup) -> "HostedBackend":
    """Refuses bad input without any network traffic, and with the quick checks first."""
    config = setup.config
    setup.secrets.add_settings(config.params)
    endpoint = find_endpoint(config, setup.secrets)
    if config.max_cost is not None and prices_for(config) is None:
        raise BadInput(
            f"max_cost needs a price, and none is known for {config.model}. Add it to the config in "
            "US dollars per million tokens, such as prices: {input: 3, cached: 0.3, output: 15}."
        )
    params = checked_params(config, endpoint)

    from harness.backends.hosted.backend import HostedBackend

    return HostedBackend(setup, endpoint, params)
