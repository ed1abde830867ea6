"""The first tracer's parts, as released."""
