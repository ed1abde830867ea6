"""Multiple-choice questions about the game, answered from the memory at each clearing."""
