"""The git tags that pin a frozen protocol."""

from collections.abc import Callable
from dataclasses import dataclass

from harness.bundled import CONFIGS, ROOT
from harness.errors import BadInput, HarnessError, suggest
from harness.freezing.provenance import git
from harness.freezing.rehearsal import verify_frozen
from harness.protocols import frozen, load_protocol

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
