"""old_states.tar.xz holds what each PyBoy release wrote from `save_state` after 200 frames of the test card.

"plain" is testcard-gb. "colour" is the same with the colour flag and an MBC5, as COLOUR below.
"""

import io
import tarfile
from pathlib import Path

import pytest

from harness.consoles import headers, with_true_picture
from harness.consoles.gameboy import PyBoy
from tests.consoles.cards import GB, GBC, card, patched, play

COLOUR = patched(GBC, {headers.GB_TYPE: b"\x1b"})
with tarfile.open(Path(__file__).with_name("old_states.tar.xz")) as archive:
    STATES = {member.name: archive.extractfile(member).read() for member in archive}


def version_7():
    """PyBoy 1.4's: without the colour mode, two interrupt fields and the LCD's timing."""
    newer = STATES["plain-1.6.9"]
    return b"\x07" + newer[1:2] + newer[5:21] + newer[23:8386] + newer[8405:]


@pytest.mark.parametrize("name", STATES)
def test_an_older_state_loads_with_its_ram_and_picture_and_plays_on(name, switch_on):
    cartridge = GB if name.startswith("plain") else COLOUR
    console = switch_on(cartridge)
    console.load_state(STATES[name])
    assert card(console).room == 1
    assert console.read(0xC000, 0x1000) in STATES[name]
    shown = console.screen()
    console.run(3)
    assert shown == console.screen()
    console.run(8, "a")
    assert card(console).a_count == 1


def test_a_version_7_state_starts_on_the_games_picture_but_replays_as_it_did(switch_on):
    console = switch_on(GB)
    console.load_state(version_7())
    ram, red = console.read(0xC000, 0x2000), console.screen()
    console.load_state(with_true_picture(version_7(), GB))
    assert console.read(0xC000, 0x2000) == ram
    assert console.screen() == play(switch_on(GB)).screen() != red


@pytest.mark.parametrize("drawn", [True, False], ids=["in PyBoy's greys", "never drawn"])
@pytest.mark.slow
def test_a_plain_state_starts_on_the_picture_that_our_console_draws(drawn, switch_on):
    cartridge = patched(GB, {headers.GB_TYPE: b"\x13", headers.GB_CHECKSUM: bytes([GB.data[0x14D] - 3])})
    pyboy, stream = PyBoy(io.BytesIO(cartridge.data), window="null"), io.BytesIO()
    pyboy.tick(200, drawn)
    pyboy.save_state(stream)
    pyboy.stop(save=False)
    state, console = with_true_picture(stream.getvalue(), cartridge), switch_on(cartridge)
    console.load_state(state)
    assert console.screen() == play(switch_on(cartridge)).screen()
    assert with_true_picture(state, cartridge) is state
