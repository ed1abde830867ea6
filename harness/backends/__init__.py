"""Holds the players: hosted models, scripts and plug-ins."""
