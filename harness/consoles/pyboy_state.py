"""What PyBoy fails to do for the states of its earlier versions."""

from collections.abc import Iterator

import numpy

# Versions of the state. PyBoy 1.5 wrote 8 and 2.7.1 wrote 17; the next release, 2.8, writes 29.
FIRST_WITH_COLOUR, FIRST_WHOLE = 8, 29
FIRST_WITH_PICTURE, FIRST_RGBA, FIRST_WITH_SOUND = 6, 10, 14
VIDEO_BYTES = 8192 + 160 + 11  # tiles and maps, sprites, registers
COLOUR_VIDEO_BYTES = 8192 + 1 + 2 * 68  # the second bank, its selector, the palettes
TONE_BYTES = 57
MBC5_TYPES = range(0x19, 0x1F)
FULL_VOLUME = b"\x77"
OLD_LIGHT_GREY, LIGHT_GREY = 0x99, 0xAA


def is_colour(state: bytes) -> bool:
    return state[0] >= FIRST_WITH_COLOUR and state[5 if state[0] >= 16 else 4] == 1


def readings(state: bytes, cartridge_type: int) -> Iterator[bytes]:
    """The state with the fields that PyBoy now expects, once for each layout that its version has had."""
    version, colour = state[0], is_colour(state)
    if version < FIRST_WHOLE and cartridge_type in MBC5_TYPES:
        # Whether it can rumble comes before the buttons and the serial port.
        state = _inserted(state, {len(state) - 2 * (version >= 7) - 36 * (version >= 15): bytes(1)})
    if not FIRST_WITH_COLOUR <= version < FIRST_WHOLE:
        yield state
        return
    # Each part's size, and what later versions added to it.
    header = 5 + 10 * colour + (version >= 16)
    cpu = 18 + 8 * (version >= 12)
    video = VIDEO_BYTES + 19 + 720 * (version >= 11) + 8 * (version >= 12) + 3 * (version >= 13)
    video_end = header + cpu + video + (version >= 16) + (version >= 17)
    missing = {video_end: bytes(1)}  # whether the LCD is between two modes
    if version >= FIRST_WITH_SOUND:
        volume, channels = _missing_sound(state, video_end + COLOUR_VIDEO_BYTES * colour)
        yield _inserted(state, missing | {volume + 1 + at: field for at, field in channels.items()})
        missing |= {volume: FULL_VOLUME} | {volume + at: field for at, field in channels.items()}
    yield _inserted(state, missing)


def _missing_sound(state: bytes, start: int) -> tuple[int, dict[int, bytes]]:
    """Where the volume is from 2.7 on, and the channels' new fields by their offsets after it."""
    samples = int.from_bytes(state[start + 8 : start + 16], "little")
    volume = start + 24 + 2 * (samples + 1) + 67
    sweep = TONE_BYTES + 11
    wave = sweep + 9 + TONE_BYTES + 55
    return volume, {sweep: bytes(9), wave: bytes(1), wave + 8: bytes(1)}


def _inserted(state: bytes, fields: dict[int, bytes]) -> bytes:
    for offset in sorted(fields, reverse=True):
        state = state[:offset] + fields[offset] + state[offset:]
    return state


def mend_picture(pixels: numpy.ndarray, version: int, colour: bool) -> None:
    """Rewrites, in place, the picture that a state of this version has loaded."""
    if version < FIRST_RGBA:
        pixels[..., :3] = pixels[..., :0:-1].copy()  # it was ABGR, with flags for alpha
        pixels[..., 3] = 0xFF
    if not colour:
        pixels[(pixels[..., :3] == OLD_LIGHT_GREY).all(axis=2), :3] = LIGHT_GREY
