"""Holds the referee, the Pokémon readers and the built-in games."""
