"""Play with aids that read game memory: an overlay, a reading, a pathfinder and a knowledge base."""
