# The suite that `vharness whatif` plays. Its flags supply `fork` and `edits`, and override the rest.
description: One turn's game, played on with an edit of its memory and without.
baseline: unchanged
repeats: 6
max_turns: 400
