"""Tries a cartridge and a model before a long run. Nothing here is logged."""
