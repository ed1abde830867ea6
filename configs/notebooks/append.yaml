# The words of `notebook: append`. They enter a protocol's fingerprint as `notebook_words`, so an edit here
# parts new runs from old ones. To reword one, set it under that key in your own protocol file.
help: append_notes adds the text you give to the end of the notebook. Nothing in it can be changed or removed, and once it is full nothing more can be added.
description: Add text to the end of the notebook, on a new line.
argument: The text to add.
result: Added to the notebook.
error: The notebook is unchanged. The arguments must be a complete JSON object with one key, "text", whose value is a string that is not empty.
