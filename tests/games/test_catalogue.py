from pathlib import Path

import pytest

from harness.consoles.cartridge import load_cartridge, parse_cartridge
from harness.games import errand
from harness.games.catalogue import GENERATED, adapters, identify
from harness.games.engine.seeds import STAMP, STAMP_AT
from harness.games.errand.adapter import TITLE
from harness.games.pokemon import releases
from tests.games.carriers import advance, game_boy
from tests.games.images import BLANK, LAB

pytestmark = pytest.mark.usefixtures("vharness")


def known(rom, name=None):
    game = identify(load_cartridge(Path(rom)), name)
    return game and (game.adapter.name, game.verified)


@pytest.mark.parametrize(
    ("code", "revision", "expected"),
    [
        ("BPRE", 1, ("firered", False)),
        ("BPGE", 0, ("leafgreen", False)),
        ("BPGE", 0x0A, ("leafgreen-switch", False)),
        ("BPRJ", 0, ("firered-jp", False)),
        ("BPRD", 0, None),
        ("BPRJ", 0x0A, None),
        ("BPEE", 0, ("emerald", False)),
        ("BPEJ", 0, None),
        ("AXVE", 0, None),
    ],
)
def test_gba_headers(code, revision, expected):
    assert known(advance(code=code, revision=revision)) == expected


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ({"title": "POKEMON GREEN", "japanese": True}, ("green-jp", False)),
        ({"title": "POKEMON GREEN"}, None),
        ({"title": "POKEMON YELAPSD", "colour": True}, None),
        ({"title": "PM_CRYSTAL\0BYTU", "colour": True}, ("crystal", False)),
        ({"title": "PM_CRYSTAL\0BXTJ", "colour": True, "japanese": True}, None),
        ({"title": "POKEMON_GLDAAUE", "colour": True}, None),
    ],
)
def test_game_boy_headers(header, expected):
    assert known(game_boy(BLANK, **header)) == expected


def test_a_known_hash_is_verified_but_only_as_its_own_game(monkeypatch):
    assert set(releases.VERIFIED.values()) == set(adapters()) - {"errand", "ledger", "ledger-2"}
    rom = game_boy(BLANK)
    monkeypatch.setitem(releases.VERIFIED, load_cartridge(Path(rom)).sha1, "blue")
    assert (known(rom), known(rom, "yellow"), known(rom, "none")) == (("blue", True), ("yellow", False), None)


@pytest.mark.parametrize(
    ("name", "words"), [("firered", "not a Game Boy game"), ("yelow", "Did you mean yellow?")]
)
def test_a_game_that_cannot_be_is_refused_before_anything_is_written(vharness, game, name, words):
    result = vharness("run", "--rom", game_boy(LAB), "--model", "random", *game(name), status=2)
    assert words in result.stderr
    assert not Path("logs").exists()


def test_errand_is_verified_only_as_built_and_another_version_is_not_read():
    built = GENERATED["errand"].build_rom(3)
    changed, other_version = bytearray(built), bytearray(built)
    changed[-1] ^= 1
    STAMP.pack_into(other_version, STAMP_AT, TITLE, errand.VERSION - 1, (3).to_bytes(32, "little"))

    def identified(data, name=None):
        return identify(parse_cartridge(bytes(data), "errand"), name)

    assert (identified(built).verified, identified(changed).verified) == (True, False)
    assert (identified(other_version), identified(other_version, "errand")) == (None, None)
