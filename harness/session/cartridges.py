"""Finds the cartridge for a new run, and again for an old one."""

import os
from dataclasses import replace
from pathlib import Path

from harness.config import BUILT_IN_ROMS, Config
from harness.consoles.cartridge import Cartridge, builtin_cartridge, load_cartridge, parse_cartridge
from harness.errors import BadInput
from harness.games.built_in import GENERATED
from harness.runlog.files import OWN_CARTRIDGE
from harness.runlog.records import RomRecord
from harness.runlog.run import Run

ERRAND = "errand"


def rom_name(config: Config) -> str:
    """With none named, Errand, unless a setting makes sense only on Ledger."""
    return config.rom or ("ledger" if config.model == "scribe" or config.load else ERRAND)


def is_our_own(config: Config) -> bool:
    return rom_name(config) in BUILT_IN_ROMS


def cartridge_for(config: Config) -> Cartridge:
    name = rom_name(config)
    if name in GENERATED:
        return parse_cartridge(GENERATED[name].build_rom(config.seed, config.load), name)
    if config.load:
        raise BadInput(
            f"Only Ledger has a load, and this is {Path(name).name}. Leave it out, or use --rom ledger."
        )
    return builtin_cartridge(name) if is_our_own(config) else load_cartridge(Path(name))


def rom_record(config: Config, cartridge: Cartridge) -> RomRecord:
    generated = GENERATED.get(rom_name(config))
    return {
        "name": cartridge.name,
        "title": cartridge.title,
        "console": cartridge.console,
        "sha256": cartridge.sha256,
        "stored": is_our_own(config),
        # A generated game's seeds are one game, though each has its own ROM.
        "identity": generated.identity(config.load) if generated else cartridge.sha256,
    }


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


def _described(rom: RomRecord) -> str:
    return f"{rom['name']}, whose SHA-256 begins {rom['sha256'][:16]}"
