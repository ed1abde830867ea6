"""The files in which a user describes an experiment."""
