"""What makes a protocol frozen: the canned conversation, the git tags, and which code is playing."""

import hashlib
import json
import platform
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from harness.bundled import CONFIGS, ROOT, ROOT_MODULES
from harness.errors import BadInput, HarnessError, suggest
from harness.protocols import frozen, load_protocol
from harness.runlog.records import Versions
from harness.session.rehearsal import verify_frozen

# Which code is playing.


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


# The git tags that pin a frozen protocol.

OFFICIAL_TAG = "frozen-protocol"


@dataclass
class Tagged:
    commit: str
    tags: list[str]
    push_command: str
    remarks: list[str]


def require_checkout() -> None:
    if CONFIGS.parent != ROOT:
        raise BadInput(
            "Protocols are frozen and tagged in a clone of vharness. Run `uv run vharness` in one."
        )


def tag_protocol(name: str, *, official: bool, may_move: Callable[[str], bool]) -> Tagged:
    """A protocol's own tag never moves. The official one moves only if `may_move` agrees."""
    _require_taggable(name, official)
    own, head = f"{OFFICIAL_TAG}-{name}", _commit_of("HEAD") or ""
    commit = _commit_of(f"refs/tags/{own}") or head
    if commit != head and not official:
        raise BadInput(f"{own} already marks {commit[:12]}, and never moves.")
    before = _commit_of(f"refs/tags/{OFFICIAL_TAG}") if official else None
    moves = before not in (None, commit)
    if before and moves and not may_move(before):
        raise HarnessError(f"{OFFICIAL_TAG} stays where it is, and nothing was tagged.")

    tags = [own, OFFICIAL_TAG] if official else [own]
    message = f"Protocol {name}\n\nFingerprint: {frozen()[name]['fingerprint']}"
    for tag in tags:
        if (
            _commit_of(f"refs/tags/{tag}") != commit
            and git("tag", "-a", "-f", "-m", message, tag, commit) is None
        ):
            raise HarnessError(
                f"git could not make the tag {tag}. Check that user.name and user.email are set."
            )
    remarks = []
    if load_protocol(None).label != name:
        remarks.append(f"prompts.py is another protocol, so runs from this tag need --protocol {name}.")
    refs = [f"+{tag}" if moves and tag == OFFICIAL_TAG else tag for tag in tags]
    return Tagged(commit, tags, f"git push origin {' '.join(refs)}", remarks)


def _require_taggable(name: str, official: bool) -> None:
    require_checkout()
    if name not in frozen():
        raise BadInput(f"There is no frozen protocol called {name}. {suggest(name, frozen())}")
    if not (ROOT / ".git").exists() or git("cat-file", "-e", f"HEAD:configs/protocols/{name}.yaml") is None:
        raise BadInput(f"configs/protocols/{name}.yaml is not committed in {ROOT}. Commit it first.")
    if git("status", "--porcelain", "--untracked-files=no", "--", "*.py", "configs/protocols"):
        raise BadInput("The code has uncommitted changes, which the tag would not hold. Commit or undo them.")
    if fault := verify_frozen(name):
        raise BadInput(fault)
    if official and load_protocol(name).yardstick:
        raise BadInput(f"{name} reads game memory, so it cannot be the official protocol.")


def _commit_of(reference: str) -> str | None:
    return git("rev-parse", "--quiet", "--verify", f"{reference}^{{commit}}")
