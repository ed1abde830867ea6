import hashlib

import pytest

from cartridges.engine.build import build, shipped
from harness.backends.solver.pilot import Pilot
from harness.consoles.cartridge import parse_cartridge
from harness.games.catalogue import GENERATED
from harness.games.errand import VERSION
from harness.games.errand.rom import build_rom
from tests.games.errand.play import TIMING

# If these move, raise VERSION: runs on the old worlds no longer compare with new ones.
PINNED = {(1, 0): "f7ee6e33dbdc030c", (1, 2**32 - 1): "adafadf94f12acf1"}


@pytest.mark.slow
@pytest.mark.needs("sdcc")
def test_the_shipped_engine_is_what_its_sources_build():
    assert build("errand") == shipped("errand").read_bytes()


@pytest.mark.parametrize("seed", [0, 2**32 - 1])
def test_a_seed_always_gives_the_same_bytes(seed):
    assert hashlib.sha256(build_rom(seed)).hexdigest()[:16] == PINNED[VERSION, seed]


@pytest.mark.parametrize("seed", [0, 7, 10**40])
def test_the_cartridge_is_sound_and_names_its_seed(seed):
    rom = build_rom(seed)
    cartridge = parse_cartridge(rom, "errand")
    assert (cartridge.title, cartridge.warnings) == ("ERRAND", ())
    assert not any(rom[0x104:0x134]), "the header must hold no logo"
    assert GENERATED["errand"].stamp(rom) == (VERSION, seed)


def test_seeds_look_different_from_the_first_room_on():
    rooms = set()
    for seed in range(4):
        with Pilot.switch_on(seed, TIMING) as pilot:
            pilot.finish_talk()
            rooms.add(pilot.pad.screen().tobytes())
    assert len(rooms) == 4
