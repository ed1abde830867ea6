"""The games' pictures, drawn in whole numbers so that every platform gives the same bytes."""
