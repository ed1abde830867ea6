"""Measures each figure in docs/performance.md beside its baseline. Run `python -m benchmarks`."""
