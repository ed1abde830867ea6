"""A model reads the whole history of the notebook and the handoff, and points to lines."""
