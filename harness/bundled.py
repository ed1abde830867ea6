"""Locates the files that are installed with the package."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE.parent
ROOT_MODULES = ("agent", "tools", "prompts")  # the three files in ROOT that are the experiment
# A wheel carries the configs inside the package; a checkout has them at its top.
CONFIGS = PACKAGE / "configs" if (PACKAGE / "configs").is_dir() else ROOT / "configs"
PROTOCOLS = CONFIGS / "protocols"
SUITES = CONFIGS / "suites"
