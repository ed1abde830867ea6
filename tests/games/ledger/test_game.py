"""The cartridge, played in the emulator."""

import hashlib
from contextlib import closing
from itertools import product

import pytest

from cartridges.engine.build import build, shipped
from harness.backends.scribe import Menu, read_page
from harness.consoles.cartridge import parse_cartridge
from harness.consoles.gameboy import GameBoy
from harness.consoles.pad import Pad
from harness.games.catalogue import identify
from harness.games.engine.drawing import text_on
from harness.games.ledger import EDITIONS
from harness.games.ledger.adapter import Ledger
from harness.games.ledger.rom import build_rom, page_texts
from harness.games.ledger.schedule import make_schedule
from harness.games.scorecard import TIMING

# These never move, since runs on the old games would no longer compare with new ones.
PINNED = {
    (1, 0, 120): "d8461cba0729d8d7",
    (1, 2**32 - 1, 5): "b7a4d74d66882817",
    (2, 0, 600): "cd96ab697a1a05e4",
    (2, 2**32 - 1, 200): "5e5638fe53c66eed",
}
GAME = make_schedule(0, 20)


@pytest.fixture
def pad():
    """At the first page."""
    with closing(GameBoy(parse_cartridge(build_rom(GAME.seed, GAME.load, EDITIONS[1]), "ledger"))) as console:
        pad = Pad(console, TIMING)
        pad.power_on(0)
        press(pad, "start", "right")
        yield pad


def press(pad, *buttons):
    for button in buttons:
        pad.press(button)
    return Ledger(EDITIONS[1]).read(pad.console.read)


@pytest.mark.slow
@pytest.mark.needs("sdcc")
def test_the_shipped_engine_is_what_its_sources_build():
    assert build("ledger") == shipped("ledger").read_bytes()


@pytest.mark.parametrize(("version", "seed", "load"), PINNED)
def test_a_seed_and_a_load_always_give_the_same_bytes(version, seed, load):
    rom = build_rom(seed, load, EDITIONS[version])
    assert hashlib.sha256(rom).hexdigest()[:16] == PINNED[version, seed, load]
    assert identify(parse_cartridge(rom, "ledger")).adapter.name == EDITIONS[version].name
    assert parse_cartridge(rom, "ledger").warnings == ()
    assert identify(parse_cartridge(rom, "ledger")).verified
    assert not identify(parse_cartridge(rom[:-1] + b"\0", "ledger")).verified


def test_only_its_own_keys_turn_a_page(pad):
    first_keys = read_page(pad.screen()).keys
    assert press(pad, *first_keys).showing == ("page:1",)
    walking_and_menus = [key for keys in product(("up", "down", "right"), repeat=3) for key in keys]
    assert press(pad, *first_keys * 2, "a", "a", "b", "start", *walking_and_menus).showing == ("page:1",)
    keys = read_page(pad.screen()).keys
    assert press(pad, "b", keys[0], *keys).showing == ("page:2",)


def test_the_referee_names_the_page_on_screen_and_a_menu_waits_for_a_choice(pad):
    texts = list(page_texts(GAME))
    while not isinstance(page := read_page(pad.screen()), Menu):
        for name in press(pad, *page.keys).showing:
            text = texts[int(name.removeprefix("page:"))]
            rows = [row.rstrip() for row in text_on(pad.screen())[3:]]
            assert list(filter(None, rows)) == list(filter(None, [*text.heading, *text.body, *text.footer]))
    question = GAME.questions[0]
    assert press(pad, "a", "b", "a").showing == (f"page:{question.page}",)
    answer = press(pad, "up", "a").events[f"answer:{question.fact.id}"]
    assert (answer["value"], answer["outcome"]) == (None, "unknown")
