"""Re-exports the names in agent.py, tools.py and prompts.py.

The harness imports them from here, so that a user's own tools.py is never taken for ours.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path

from harness.bundled import ROOT, ROOT_MODULES


def _belongs_to_the_user(name: str) -> bool:
    """Return True if `import name` would give a module that is not one of our root files."""
    if name in sys.modules:
        found = getattr(sys.modules[name], "__file__", None)
    elif spec := PathFinder.find_spec(name):
        found = spec.origin
    else:
        return False
    return found is None or Path(found).resolve().parent != ROOT


@contextmanager
def _our_files_first() -> Iterator[None]:
    """Make our root files the ones that are imported, and afterwards restore the user's modules."""
    theirs = {name: sys.modules.pop(name, None) for name in filter(_belongs_to_the_user, ROOT_MODULES)}
    sys.path.insert(0, str(ROOT))
    try:
        yield
    finally:
        sys.path.remove(str(ROOT))
        for name, module in theirs.items():
            sys.modules.pop(name, None)
            if module:
                sys.modules[name] = module


with _our_files_first():
    import prompts as prompts
    from agent import *  # noqa: F403
    from prompts import *  # noqa: F403
    from tools import *  # noqa: F403
