"""Checks on other people's games, in the folder that VHARNESS_TEST_GAMES names. All are on GitHub:

aevilia.gbc, DawnWillCome.gb, tobu.gb, PlantBoy.gb   gbdev/database, under entries/
hat.gba                                              gbadev-org/games, entries/the-hat-chooses-the-wizard
zipline.gba                                          gbadev-org/games, entries/3dsage_zipline-zapper
dmg-acid2.gb, dmg-acid2-reference.png                mattcurrie/dmg-acid2: the ROM and its DMG picture
"""

import pytest
from PIL import Image

from tests.consoles.cards import open_game, open_game_path, play, random_buttons, trace

pytestmark = pytest.mark.opt_in


def test_dmg_acid2_matches_its_reference(switch_on):
    reference = Image.open(open_game_path("dmg-acid2-reference.png")).convert("RGB")
    assert play(switch_on(open_game("dmg-acid2.gb"))).screen().tobytes() == reference.tobytes()


@pytest.mark.parametrize("name", ["tobu.gb", "aevilia.gbc", "DawnWillCome.gb", "hat.gba"])
def test_resume_is_exact_at_every_point(name, switch_on):
    cartridge = open_game(name)
    unbroken = switch_on(cartridge)
    play(unbroken)
    for point in range(30):
        resumed = switch_on(cartridge)
        resumed.load_state(unbroken.save_state())
        buttons = random_buttons(unbroken, 2, seed=point)
        assert trace(resumed, buttons) == trace(unbroken, buttons), point
        resumed.close()


def test_zipline_zapper_plays_past_the_loads_that_stall_mgba(switch_on):
    console = switch_on(open_game("zipline.gba"))
    pad = play(console, "start")
    while pad.frames < 12_000:  # stalls begin after 7,645 frames, when the count of cycles turns negative
        pad.press("select")
    assert len(console.screen().getcolors(1 << 15)) > 1


def test_plantboy_is_short_and_plays(switch_on):
    cartridge = open_game("PlantBoy.gb")
    assert "Some homebrew is that short" in cartridge.warnings[0]
    assert len(play(switch_on(cartridge), "start").screen().getcolors()) > 1
