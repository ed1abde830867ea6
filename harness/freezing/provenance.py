"""Which code is playing."""

import hashlib
import json
import platform
import subprocess
from importlib import metadata
from pathlib import Path
from typing import Any

from harness.bundled import ROOT, ROOT_MODULES
from harness.runlog.records import Versions


def edits_not_in_effect(folder: Path) -> list[str]:
    """Warnings for a user who edits a checkout while running another install."""
    theirs, ours = folder / "prompts.py", ROOT / "prompts.py"
    try:
        differs = theirs.read_bytes().splitlines() != ours.read_bytes().splitlines()
    except OSError:
        return []
    mend = "To use yours, run `uv run vharness` here, or install it with `pip install -e .`."
    return [f"prompts.py in this folder differs from the installed one, {ours}. {mend}"] if differs else []


def git(*arguments: str) -> str | None:
    """What git prints in the checkout, or None if it fails."""
    try:
        done = subprocess.run(
            ["git", "-C", str(ROOT), *arguments], capture_output=True, text=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.strip()


def versions(emulator: str) -> Versions:
    root_files = b"\0".join(
        (ROOT / f"{name}.py").read_bytes().replace(b"\r\n", b"\n") for name in ROOT_MODULES
    )
    source = _checkout() if (ROOT / ".git").exists() else _git_install()
    return {
        "vharness": metadata.version("vharness"),
        "commit": source["commit"],
        "tag": source["tag"],
        "modified": source["modified"],
        "loop_sha256": hashlib.sha256(root_files).hexdigest(),
        "emulator": emulator,
        "litellm": metadata.version("litellm"),
        "python": platform.python_version(),
    }


def _checkout() -> dict[str, Any]:
    tags = sorted((git("tag", "--points-at", "HEAD") or "").split())
    return {
        "commit": git("rev-parse", "HEAD"),
        "tag": next((tag for tag in tags if tag.startswith("frozen-protocol")), tags[0] if tags else None),
        "modified": bool(git("--no-optional-locks", "status", "--porcelain", "--untracked-files=no")),
    }


def _git_install() -> dict[str, Any]:
    origin = json.loads(metadata.distribution("vharness").read_text("direct_url.json") or "{}")
    commit, asked = (origin.get("vcs_info", {}).get(key) for key in ("commit_id", "requested_revision"))
    return {
        "commit": commit,
        "tag": None if not asked or commit.startswith(asked) else asked,
        "modified": None,
    }
