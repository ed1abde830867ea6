"""A whole game, with no log and a quicker pad. benchmarks/explorer.py plays it through the ordinary loop."""

from collections import Counter
from contextlib import closing

import pytest

from harness.consoles import open_console
from harness.consoles.cartridge import parse_cartridge
from harness.games.errand.adapter import Errand
from harness.games.errand.rom import build_rom
from harness.games.reading import STEPS
from harness.yardsticks.explorer.atlas import beside, spot_of
from harness.yardsticks.explorer.memory import ExplorerMemory
from tests.yardsticks.explorer.toy import turn

TYPING_FRAMES = 62


def press(console, button):
    console.run(12, None if button == "wait" else button)
    console.run(6)
    for _ in range(80):
        now = Errand().read(console.read)
        if now and now.mode != "busy" and (now.mode != "battle" or now.text):
            break
        console.run(8)
    if now and now.text and not now.options:
        console.run(TYPING_FRAMES)


@pytest.mark.slow
def test_it_wins_the_badge_without_pushing_at_people_or_losing_the_parcel():
    memory, pushes, parcels = ExplorerMemory(), Counter(), []
    with closing(open_console(parse_cartridge(build_rom(2), "errand"))) as console:
        console.run(300)
        while not ((now := Errand().read(console.read)) and "badge" in now.milestones):
            assert memory.turns < 8000
            buttons = turn(memory, now)
            if now and now.mode == "world" and buttons[0] in STEPS and buttons[-1] != "a":
                ahead = beside(spot_of(now), buttons[0])
                pushes[ahead] += ahead[1:] in now.people
            if now and "parcel" in now.milestones and "delivered" not in now.milestones:
                parcels.append(dict(now.bag).get("PARCEL"))
            for button in buttons:
                press(console, button)
    assert pushes.total() == 0 and set(parcels) == {1}
