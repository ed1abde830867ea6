"""One run: wires console, backend, log and referee to the loop, to start, resume, fork or verify it."""
