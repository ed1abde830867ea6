"""Stretches in which a run got nowhere. They are read from the log, and the model is never told."""
