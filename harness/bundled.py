"""Locates the files that are installed with the package, and the folder that it keeps for each user."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE.parent
ROOT_MODULES = ("agent", "tools", "prompts")  # the three files in ROOT that are the experiment
# A wheel carries the configs inside the package; a checkout has them at its top.
CONFIGS = PACKAGE / "configs" if (PACKAGE / "configs").is_dir() else ROOT / "configs"
PROTOCOLS = CONFIGS / "protocols"
SUITES = CONFIGS / "suites"


def user_folder() -> Path:
    """Return the folder, which may not exist yet, where this user's approvals and viewer token are kept."""
    from click import get_app_dir

    return Path(os.environ.get("VHARNESS_HOME") or get_app_dir("vharness")).expanduser()
