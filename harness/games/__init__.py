"""The referee, and one adapter per game."""
