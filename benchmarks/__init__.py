"""Each figure in docs/performance.md, beside its baseline: `python -m benchmarks`."""
