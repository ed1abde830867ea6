"""Errand is an original Game Boy Color adventure whose world is generated from a seed."""

# Increase this whenever a seed would give other cartridge bytes. Runs compare only within a version.
VERSION = 1
