"""Many explorers on one game, sharing a map, with a watchdog that replaces those that get stuck."""
