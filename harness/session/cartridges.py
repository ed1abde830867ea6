"""Finds the cartridge for a new run, and finds it again for a stored one."""

import contextlib
import os
from dataclasses import replace
from pathlib import Path

from harness.config import BUILT_IN_ROMS, Config
from harness.consoles.cartridge import (
    Cartridge,
    builtin_cartridge,
    load_cartridge,
    parse_cartridge,
    patch_cartridge,
)
from harness.environment import variable
from harness.errors import BadInput
from harness.games.catalogue import GENERATED, default_game
from harness.runlog.files import OWN_CARTRIDGE
from harness.runlog.records import Json, RomRecord
from harness.runlog.run import Run


def rom_name(config: Config) -> str:
    """Return the ROM to play. With none named, it is the built-in game that suits the settings."""
    return config.rom or default_game(config.model, config.load)


def cartridge_for(config: Config) -> Cartridge:
    """Load or build the cartridge that a config names, and apply its patch."""
    name = rom_name(config)
    if config.load and name not in GENERATED:
        raise BadInput(
            f"Only Ledger has a load, and this is {Path(name).name}. Leave it out, or use --rom ledger-2."
        )
    if name not in BUILT_IN_ROMS:
        return load_cartridge(Path(name), config.patch)
    if name in GENERATED:
        cartridge = parse_cartridge(GENERATED[name].build_rom(config.seed, config.load), name)
    else:
        cartridge = builtin_cartridge(name)
    return patch_cartridge(cartridge, config.patch) if config.patch else cartridge


def rom_record(config: Config, cartridge: Cartridge) -> RomRecord:
    """Return what a new run's manifest says of its cartridge."""
    generated = None if cartridge.patch else GENERATED.get(rom_name(config))
    record: RomRecord = {
        "name": cartridge.name,
        "title": cartridge.title,
        "console": cartridge.console,
        "sha256": cartridge.sha256,
        "stored": rom_name(config) in BUILT_IN_ROMS,
        # A generated game's seeds are one game, though each has its own ROM.
        "identity": generated.identity(config.load) if generated else cartridge.sha256,
        "has_clock": cartridge.has_clock,
    }
    if patch := cartridge.patch:
        record["patch"] = {
            "name": patch.name,
            "sha256": patch.sha256,
            "unpatched_sha256": patch.unpatched_sha256,
        }
    return record


def cartridge_of(run: Run, settings: Json, named: str | Path | None = None) -> Cartridge:
    """Find the cartridge that `run` was played on, and check it by its hash.

    If the user has `named` a file, only that is tried. `settings` say where the ROM and patch last were.
    """
    rom = run.manifest["rom"]
    unpatched = rom["patch"]["unpatched_sha256"] if "patch" in rom else rom["sha256"]
    given, unreadable = named and str(named) not in BUILT_IN_ROMS, ""
    usual = (run.folder / OWN_CARTRIDGE, settings["rom"], variable("VHARNESS_ROM"), Path(rom["name"]).name)
    for place in [Path(place).expanduser() for place in ([named] if given else usual) if place]:
        try:
            cartridge = load_cartridge(place)
        except BadInput as error:
            if given:
                raise
            unreadable += f" {error}" if os.path.lexists(place) else ""
        else:
            if cartridge.sha256 in (rom["sha256"], unpatched):
                break
    else:
        what = f"{rom['name']}, whose SHA-256 begins {unpatched[:16]}"
        if given:
            raise BadInput(f"{named} is not the ROM that this run was played on: {what}.")
        raise BadInput(f"This run's ROM was not found: {what}.{unreadable} Name the file with --rom.")
    if cartridge.sha256 != rom["sha256"]:
        name, patch = Path(rom["patch"]["name"]).name, settings["patch"]
        cartridge = _patched(cartridge, rom, [patch, place.with_name(name), name, run.folder / name])
    return replace(cartridge, name=rom["name"])


def _patched(cartridge: Cartridge, rom: RomRecord, places: list[str | Path | None]) -> Cartridge:
    """Apply the first of the patches in `places` that gives the run's ROM."""
    for place in filter(None, places):
        with contextlib.suppress(BadInput):
            if (patched := patch_cartridge(cartridge, Path(place))).sha256 == rom["sha256"]:
                return patched
    name, sha256 = rom["patch"]["name"], rom["patch"]["sha256"]
    raise BadInput(
        f"This run's patch was not found: {name}, whose SHA-256 begins {sha256[:16]}. Name it with --patch."
    )


def rom_and_patch(run: Run, stored: Json, asked: Json) -> Json:
    """Return the `rom` and `patch` settings for going on from `run`: as stored, or where they now are."""
    if asked.get("patch") and "patch" not in run.manifest["rom"]:
        raise BadInput(
            "This run was played with no patch, and a patch would make it another game. Leave it out."
        )
    moved = None if run.manifest["rom"]["stored"] or asked.get("rom") in BUILT_IN_ROMS else asked.get("rom")
    return {"rom": moved or stored["rom"], "patch": asked.get("patch") or stored["patch"]}
