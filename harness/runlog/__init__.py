"""The run folder: writing it and reading it. docs/run-format.md describes the files."""
