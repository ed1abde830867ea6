"""Released names that nothing else uses."""
