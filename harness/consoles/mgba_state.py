"""mGBA's own machine state, and the edits that make it load faithfully."""

from harness.consoles.libretro import Core

# Newer cores append to this, and lose the flash bank when they load that part.
MACHINE_BYTES = 0x61000
# Offsets into the state.
DEVICES = 0x2B7
SPRITE_TABLE = 0xC00

CLOCK_DEVICE = 1


def capture(core: Core) -> bytes:
    return core.serialize()[:MACHINE_BYTES]


def without_clock(machine: bytes) -> bytes:
    """The core's cartridge clock tells wall time and cannot be set, so it is unplugged."""
    edited = bytearray(machine)
    edited[DEVICES] &= ~CLOCK_DEVICE
    return bytes(edited)


def restore(core: Core, machine: bytes) -> bool:
    """Whether the core took the state."""
    # mGBA 0.7 loses the sprites on a load that leaves their table unchanged, so a changed one goes first.
    changed = bytes([machine[SPRITE_TABLE] ^ 1])
    decoy = b"".join([machine[:SPRITE_TABLE], changed, memoryview(machine)[SPRITE_TABLE + 1 :]])
    return core.unserialize(decoy) and core.unserialize(machine)
