"""Where the installed package keeps its files."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE.parent  # holds agent.py, tools.py and prompts.py
# A wheel carries the configs inside the package; a checkout has them at its top.
CONFIGS = PACKAGE / "configs" if (PACKAGE / "configs").is_dir() else ROOT / "configs"
PROTOCOLS = CONFIGS / "protocols"
SUITES = CONFIGS / "suites"
