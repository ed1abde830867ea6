"""Builds the parts of a cartridge that the built-in games share."""
