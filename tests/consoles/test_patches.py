import contextlib
import hashlib
import random

import pytest

from harness.consoles.cartridge import AppliedPatch, load_cartridge, patch_cartridge
from harness.consoles.patches import apply_patch
from harness.errors import BadInput
from tests.consoles.cards import GB, GBA, zipped
from tests.consoles.patch_files import action, bps, ips, number, sealed, ups

AT = GB.data.index(b"PRESSES")
TRANSLATED = GB.data[:AT] + b"TOUCHES" + GB.data[AT + 7 :] + b"ababa"
REST = len(GB.data) - AT - 7
PATCHES = {
    "ips": ips((AT, b"TOUCHES"), (len(GB.data), 5, b"a"), (len(GB.data) + 1, b"bab")),
    "ups": ups(GB.data, TRANSLATED),
    "bps": bps(
        GB.data,
        TRANSLATED,
        action(0, AT),
        action(1, 5) + b"TOUCH",
        action(2, 2 + REST, AT + 5),
        action(1, 2) + b"ab",
        action(3, 3, len(GB.data)),
    ),
}


@pytest.mark.parametrize("kind", PATCHES)
@pytest.mark.parametrize(
    "pack", [bytes, lambda p: zipped({"fr.BPS": p, "readme.txt": b"hi"})], ids=["", "zip"]
)
def test_a_patch_is_applied_in_memory_whatever_its_name(kind, pack, tmp_path):
    rom, patch = tmp_path / "game.gb", tmp_path / "game.ips"
    rom.write_bytes(GB.data)
    patch.write_bytes(pack(PATCHES[kind]))
    cartridge = load_cartridge(rom, patch)
    assert (cartridge.data, cartridge.name, rom.read_bytes()) == (TRANSLATED, "game.gb", GB.data)
    assert cartridge.patch == AppliedPatch("game.ips", hashlib.sha256(PATCHES[kind]).hexdigest(), GB.sha256)
    assert not any("not applied" in warning for warning in cartridge.warnings)


@pytest.mark.parametrize(
    ("patch", "result"),
    [
        (ips((6, b"z")), b"abcd\0\0z"),
        (ips((0, b"z"), end=b"\0\0\2"), b"zb"),
        (ips((0x454F46, b"z")), b"abcd".ljust(0x454F46, b"\0") + b"z"),  # an offset that spells EOF
        (ups(b"abcd", b"zb"), b"zb"),
        (bps(b"abcd", b"cdab", action(2, 2, 2), action(2, 2, -4)), b"cdab"),
    ],
    ids=["ips past the end", "ips that cuts", "ips at EOF", "ups that cuts", "bps backwards"],
)
def test_the_corners_of_each_format(patch, result):
    assert apply_patch(b"abcd", patch, "rom", "patch") == result


REFUSED = {
    "empty": (b"", "not an IPS, BPS or UPS"),
    "xdelta": (b"\xd6\xc3\xc4\0" + bytes(99), "such as xdelta"),
    "rar": (b"Rar!" + bytes(99), "Unpack the patch"),
    "two in a zip": (zipped({"a.ips": b"a", "b.ups": b"b"}), "2 patch files"),
    "bps for another": (bps(GBA.data, b"a", action(1, 1) + b"a"), "for another ROM.*CRC32"),
    "ups for another": (ups(GB.data[:-1] + b"!", GB.data[:-1] + b"?"), "for another ROM.*CRC32"),
    "ups applied already": (ups(TRANSLATED, GB.data), "already has the patch"),
    "ips that wipes the header": (ips((0x100, 0x50, b"\xee")), "no longer a cartridge"),
    "ips cut": (PATCHES["ips"][:-4], "damaged or cut"),
    "bps cut": (PATCHES["bps"][:-1], "damaged or cut"),
    "ups mark alone": (b"UPS1", "damaged or cut"),
    "wrong result": (bps(GB.data, b"b", action(1, 1) + b"a"), "damaged"),
    "copy before the start": (bps(GB.data, b"a", action(3, 1, 0)), "damaged"),
    "huge bps": (bps(GB.data, b"", target_size=1 << 50), "larger than any cartridge"),
    "huge ups": (ups(GB.data, GB.data, target_size=1 << 40), "larger than any cartridge"),
    "huge copy": (bps(GB.data, b"aa", action(1, 1) + b"a", action(3, 1 << 50, 0)), "damaged"),
    "huge skip": (sealed(b"UPS1", GB.data, GB.data, number(1 << 66) + b"a\0"), "damaged"),
    "endless number": (sealed(b"UPS1", GB.data, GB.data, bytes(100_000)), "damaged"),
    "endless ips": (ips(*[(0x200, 0xFFFF, b"a")] * 2000), "damaged"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals_name_the_patch_and_the_cause(case, tmp_path):
    data, cause = REFUSED[case]
    (tmp_path / "mine").write_bytes(data)
    with pytest.raises(BadInput, match=cause) as caught:
        patch_cartridge(GB, tmp_path / "mine")
    assert "mine" in str(caught.value)


@pytest.mark.parametrize("mark", [b"BPS1", b"UPS1"])
def test_noise_with_true_checksums_is_refused_or_gives_the_promised_rom(mark):
    dice = random.Random(0)
    for _ in range(2000):
        patch = sealed(mark, b"abcd", b"abcdabcd", b"\x80" + dice.randbytes(dice.randrange(8)))
        with contextlib.suppress(BadInput):
            assert apply_patch(b"abcd", patch, "rom", "patch") == b"abcdabcd"


@pytest.mark.parametrize(("name", "noticed"), [("game.ips", 1), ("Game.gb.UPS", 1), ("game2.bps", 0)])
def test_a_patch_beside_the_rom_is_noticed_and_not_applied(name, noticed, tmp_path):
    (tmp_path / "game.gb").write_bytes(GB.data)
    (tmp_path / name).write_bytes(PATCHES["ips"])
    cartridge = load_cartridge(tmp_path / "game.gb")
    assert (cartridge.data, cartridge.patch) == (GB.data, None)
    assert [name in warning and "--patch" in warning for warning in cartridge.warnings] == [True] * noticed
