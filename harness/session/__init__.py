"""Wires console, backend, log and referee to the loop: run, resume, fork and verify."""

from harness.session.provenance import require_own_root_modules

# Before any module here imports them, and so runs a stranger's tools.py.
require_own_root_modules()
