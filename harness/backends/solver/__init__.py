"""The solver plays Errand from full knowledge of its world. It is a demonstration, not a model."""
