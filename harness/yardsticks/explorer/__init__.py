"""A rule-based player that learns the map by walking it: what no model at all achieves."""
