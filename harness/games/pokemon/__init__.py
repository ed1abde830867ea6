"""Adapters for the Pokémon games set in Kanto. docs/games.md says which readings have met real memory."""
