"""The assisted protocol gives a model the aids that other harnesses give."""
