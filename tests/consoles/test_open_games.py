"""Checks on other people's games. docs/consoles.md says where to get them."""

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
