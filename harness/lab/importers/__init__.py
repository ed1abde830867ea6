"""Turns what other harnesses published into run folders."""
