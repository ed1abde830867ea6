"""Finds the cartridge for a new run, and again for an old one."""

import os
from dataclasses import replace
from pathlib import Path

from harness.config import BUILT_IN_ROMS, Config
from harness.consoles.cartridge import Cartridge, builtin_cartridge, load_cartridge, parse_cartridge
from harness.errors import BadInput
from harness.runlog.files import OWN_CARTRIDGE
from harness.runlog.run import Run

ERRAND = "errand"


def rom_name(config: Config) -> str:
    return config.rom or ERRAND


def is_our_own(config: Config) -> bool:
    return rom_name(config) in BUILT_IN_ROMS


def cartridge_for(config: Config) -> Cartridge:
    name = rom_name(config)
    if name == ERRAND:
        from harness.games.errand import build_rom

        return parse_cartridge(build_rom(config.seed), ERRAND)
    return builtin_cartridge(name) if is_our_own(config) else load_cartridge(Path(name))


def cartridge_of(run: Run, named: str | Path | None, remembered: str | None) -> Cartridge:
    """The one that `run` was played on, checked by hash."""
    rom = run.manifest["rom"]
    if named and str(named) not in BUILT_IN_ROMS:
        cartridge = load_cartridge(Path(named).expanduser())
        if cartridge.sha256 != rom["sha256"]:
            raise BadInput(f"{named} is not the ROM that this run was played on: {_described(rom)}.")
        return cartridge
    for place in (
        run.folder / OWN_CARTRIDGE,
        remembered,
        os.environ.get("VHARNESS_ROM"),
        Path(rom["name"]).name,
    ):
        try:
            if place and (cartridge := load_cartridge(Path(place))).sha256 == rom["sha256"]:
                return replace(cartridge, name=rom["name"])
        except BadInput:
            continue
    raise BadInput(f"This run's ROM was not found: {_described(rom)}. Name the file with --rom.")


def _described(rom: dict[str, str]) -> str:
    return f"{rom['name']}, whose SHA-256 begins {rom['sha256'][:16]}"
