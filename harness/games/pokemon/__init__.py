"""Reads the memory of Pokémon games for the referee."""
