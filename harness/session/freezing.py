"""Ties runs and frozen protocols to git: which code is playing, and the tags that pin a protocol."""

import hashlib
import json
import platform
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from harness.bundled import CONFIGS, ROOT, ROOT_MODULES
from harness.errors import BadInput, HarnessError, suggest
from harness.protocols import frozen, load_protocol
from harness.runlog.records import Versions
from harness.session.rehearsal import verify_frozen

OFFICIAL_TAG = "frozen-protocol"


def edits_not_in_effect(folder: Path) -> list[str]:
    """Return a warning if `folder` has a prompts.py that differs from the installed one."""
    theirs, ours = folder / "prompts.py", ROOT / "prompts.py"
    try:
        differs = theirs.read_bytes().splitlines() != ours.read_bytes().splitlines()
    except OSError:
        return []
    fix = "To use yours, run `uv run vharness` here, or install it with `pip install -e .`."
    return [f"prompts.py in this folder differs from the installed one, {ours}. {fix}"] if differs else []


def _git(*arguments: str) -> str | None:
    """Return what git prints when it is run in the checkout, or None if it fails."""
    try:
        return subprocess.check_output(
            ["git", *arguments], cwd=ROOT, stderr=subprocess.PIPE, text=True
        ).strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def versions(emulator: str) -> Versions:
    """Return the versions of the code and libraries that are playing, as a run stores them."""
    root_files = b"\0".join((ROOT / f"{name}.py").read_bytes() for name in ROOT_MODULES)
    commit, tag, modified = _checkout() if (ROOT / ".git").exists() else _git_install()
    return {
        "vharness": metadata.version("vharness"),
        "commit": commit,
        "tag": tag,
        "modified": modified,
        "loop_sha256": hashlib.sha256(root_files.replace(b"\r\n", b"\n")).hexdigest(),
        "emulator": emulator,
        "litellm": metadata.version("litellm"),
        "python": platform.python_version(),
    }


def _checkout() -> tuple[str | None, str | None, bool]:
    """Return the checkout's commit, its tag, and whether any tracked file is modified."""
    tags = sorted((_git("tag", "--points-at", "HEAD") or "").split())
    tag = next((tag for tag in tags if tag.startswith(OFFICIAL_TAG)), tags[0] if tags else None)
    changes = _git("--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
    return _git("rev-parse", "HEAD"), tag, bool(changes)


def _git_install() -> tuple[str | None, str | None, None]:
    """Return the commit and tag that pip installed from, if it did. Whether it is modified is unknown."""
    origin = json.loads(metadata.distribution("vharness").read_text("direct_url.json") or "{}")
    commit, asked = (origin.get("vcs_info", {}).get(key) for key in ("commit_id", "requested_revision"))
    return commit, None if not asked or commit.startswith(asked) else asked, None


@dataclass
class Tagged:
    """The outcome of tagging a protocol, with the command that publishes its tags."""

    commit: str
    tags: list[str]
    push_command: str
    remarks: list[str]


def require_checkout() -> None:
    """Raise BadInput unless vharness is running from a clone of its repository."""
    if CONFIGS.parent != ROOT:
        raise BadInput(
            "Protocols are frozen and tagged in a clone of vharness. Run `uv run vharness` in one."
        )


def require_frozen(name: str) -> None:
    """Raise BadInput if no frozen protocol has this name."""
    if name not in frozen():
        raise BadInput(f"There is no frozen protocol called {name}. {suggest(name, frozen())}")


def tag_protocol(name: str, *, official: bool, may_move: Callable[[str], bool]) -> Tagged:
    """Tag the current commit as a frozen protocol's and, if `official`, as the official one.

    A protocol's own tag never moves. The official tag moves only if `may_move`, given the commit where it now
    is, returns True.
    """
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
        is_in_place = _commit_of(f"refs/tags/{tag}") == commit
        if not is_in_place and _git("tag", "-a", "-f", "-m", message, tag, commit) is None:
            raise HarnessError(
                f"git could not make the tag {tag}. Check that user.name and user.email are set."
            )
    remarks = []
    if load_protocol(None).label != name:
        remarks.append(f"prompts.py is another protocol, so runs from this tag need --protocol {name}.")
    refs = [f"+{tag}" if moves and tag == OFFICIAL_TAG else tag for tag in tags]
    return Tagged(commit, tags, f"git push origin {' '.join(refs)}", remarks)


def _require_taggable(name: str, official: bool) -> None:
    """Raise BadInput unless the protocol is committed and still plays as it was frozen."""
    require_checkout()
    require_frozen(name)
    if not (ROOT / ".git").exists() or _git("cat-file", "-e", f"HEAD:configs/protocols/{name}.yaml") is None:
        raise BadInput(f"configs/protocols/{name}.yaml is not committed in {ROOT}. Commit it first.")
    if _git("status", "--porcelain", "--untracked-files=no", "--", "*.py", "configs/protocols"):
        raise BadInput("The code has uncommitted changes, which the tag would not hold. Commit or undo them.")
    if fault := verify_frozen(name):
        raise BadInput(fault)
    if official and load_protocol(name).yardstick:
        raise BadInput(f"{name} reads game memory, so it cannot be the official protocol.")


def _commit_of(reference: str) -> str | None:
    return _git("rev-parse", "--quiet", "--verify", f"{reference}^{{commit}}")
