"""What Errand and Ledger share: seeded choices, maps, art, and the packing of a cartridge."""
