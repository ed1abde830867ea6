"""Adapters for the Pokémon games. docs/games.md says which readings have met real memory."""
