"""From a suite to its runs, and what they should cost and could show. Nothing here writes."""
