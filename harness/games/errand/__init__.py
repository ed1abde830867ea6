"""Errand, an original Game Boy Color adventure whose world is generated from a seed."""

# Raised whenever a seed would give other cartridge bytes. Runs compare only within a version.
VERSION = 1
IDENTITY = f"errand-v{VERSION}"  # what runs compare by, since each seed has a ROM of its own


def build_rom(seed: int) -> bytes:
    from harness.games.errand.rom import pack_rom
    from harness.games.errand.world import make_world

    return pack_rom(make_world(seed))
