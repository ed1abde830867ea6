"""Treats each file as data until the user approves more, since any config or run may be a stranger's.

A `Need` is one thing that settings ask for beyond that, such as sending a key to a gateway. The `needs_`
functions list them, and `require` lets a command go on only once all are approved.
"""

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

from harness.backends.hosted.endpoint import KEY_VARIABLES, NO_KEY, find_endpoint, is_loopback
from harness.bundled import user_folder
from harness.config import Config
from harness.environment import in_env_file, load_env_files
from harness.errors import BadInput
from harness.games.catalogue import is_outside
from harness.plugins import source_file
from harness.protocols import Protocol
from harness.runlog.conversation import digest
from harness.secrets import Secrets, holds_secret
from harness.session.players import IN_PYTHON, kind_of
from harness.text import one_line, tell, tell_once

# litellm signs in to a cloud with these params, some of which name an address, a file or a variable.
_CLOUD_PARAMS = ("aws_", "vertex_", "azure_ad_")
_SAVE_SUFFIXES = (".sav", ".srm", ".ram", ".battery")


@dataclass(frozen=True)
class Need:
    """One thing that settings ask for, which the user must approve."""

    text: str  # as it is shown; it completes "They ask to"
    setting: object = field(default=None, compare=False)  # to give this value in a flag is to approve it
    detail: str = ""  # what else an approval is tied to, and is not shown
    code_sha256: str = ""  # code that a file named is approved only as it was then


@dataclass
class _Consent:
    trust: bool = False
    named: list[object] = field(default_factory=list)
    approved: set[str] = field(default_factory=set)
    may_ask: bool = True


_consent: ContextVar[_Consent] = ContextVar("consent")


@contextmanager
def consent(
    trust: bool = False, named: Iterable[object] = (), *, approved: Iterable[str] = (), may_ask: bool = True
) -> Iterator[None]:
    """Tell `require`, within the block, what the user has said.

    `trust` approves everything. `named` are the values of the user's flags or keywords, with absolute paths.
    `approved` is what `require` returned in the process that handed this one its job.
    """
    token = _consent.set(_Consent(trust, list(named), set(approved), may_ask))
    try:
        yield
    finally:
        _consent.reset(token)


def require(needs: Iterable[Need]) -> list[str]:
    """Return the text of each need once all are approved. Ask once at a terminal, or else raise BadInput."""
    said, needs = _consent.get(_Consent()), list(dict.fromkeys(needs))
    named = [*said.named, os.environ.get("VHARNESS_GBA_CORE")]
    asked = []
    for need in needs:
        if need.setting and need.setting in named:
            _remember(need, "")  # it is the user's own, so they may go on editing it
        elif need.text not in said.approved and not _is_remembered(need):
            asked.append(need)
    if asked and not said.trust:
        _ask(asked, said.may_ask)
    for need in asked:
        _remember(need, need.code_sha256)
    said.approved.update(need.text for need in needs)
    return [need.text for need in needs]


def needs_to_play(config: Config, config_file: Path | None, protocol: Protocol | None = None) -> list[Need]:
    """Return what a run with these settings asks for, apart from `needs_to_start`. Nothing is loaded."""
    needs = needs_to_ask(config, config_file)
    if kind_of(config.model) == "plug-in" and not config.model.startswith(IN_PYTHON):
        needs.append(_code("player", config.model))
    if config.webhook:
        text = f"post news to a webhook at {_host(config.webhook)}"
        needs.append(Need(text, setting=config.webhook, detail=config.webhook))
    return needs + needs_to_replay(config.model_dump(mode="json"), protocol)


def needs_to_replay(settings: Mapping[str, Any], protocol: Protocol | None = None) -> list[Need]:
    """Return the code that a game loop would load under this protocol, with this `game` and `gba_core`."""
    loads = {
        "referee": is_outside(settings.get("game")) and settings["game"],
        "emulator core": settings.get("gba_core"),
        "notebook": protocol and protocol.notebook_code,
    }
    return [_code(what, str(spec)) for what, spec in loads.items() if spec]


def needs_to_start(config: Config, *own_folders: Path) -> list[Need]:
    """Return what it takes to start from the notes and the save that a file in `own_folders` names."""
    # A ROM can show its save on the screen, and any small file will load as one.
    odd_save = config.save and Path(os.path.realpath(config.save)).suffix.lower() not in _SAVE_SUFFIXES
    files = (config.notes, config.save if odd_save else None)
    return [need for file in files for need in needs_to_send(file, *own_folders)]


def needs_to_send(file: Path | None, *own_folders: Path) -> list[Need]:
    """Return what it takes to show the model a file, such as `notes`, that a file in `own_folders` names."""
    if file is None:
        return []
    real = Path(os.path.realpath(file))
    inside = [real.relative_to(top) for top in map(Path.resolve, own_folders) if real.is_relative_to(top)]
    # A config that lies in the home folder must not reach .ssh unasked.
    if any(not any(part.startswith(".") for part in path.parts) for path in inside):
        return []
    return [Need(f"send the model the file {real}", str(file))]


def needs_to_ask(config: Config, config_file: Path | None) -> list[Need]:
    """Return the credentials that a request to the config's model would take anywhere but their own host."""
    if kind_of(config.model) != "model":
        return []
    load_env_files(Path(), *([config_file.parent] if config_file else []))
    endpoint, needs = find_endpoint(config, Secrets(), need_key=False), []
    if cloud := {key: value for key, value in config.params.items() if key.startswith(_CLOUD_PARAMS)}:
        text = f"sign in to {endpoint.provider} as params.{', params.'.join(cloud)} say"
        needs.append(Need(text, config.params, digest(cloud)))
    # For a few providers, litellm takes a model's name as its address.
    url = endpoint.name[endpoint.name.find("http") :] if "://" in endpoint.name else endpoint.base
    exported = endpoint.base_source not in (None, "api_base") and endpoint.base_source in os.environ
    if url == endpoint.base and (exported or is_loopback(urlsplit(url or "").hostname or "")):
        return needs
    host, key = _host(url) if url else endpoint.host, endpoint.key_source
    sent = [f"your {endpoint.provider} credentials"] if endpoint.key is None else []
    written = in_env_file(key or "") or ""
    if key and key != "params.api_key" and endpoint.key != NO_KEY:
        sent.append(f"{key}, which a .env file fills from other variables," if "${" in written else key)
    if url == endpoint.base and endpoint.at_own_host:
        own = (f"{endpoint.provider.upper()}_", *KEY_VARIABLES.get(endpoint.provider, ()))
        is_own_key = not config.api_key_env or config.api_key_env.upper().startswith(own)
        sent, setting = sent * ("${" in written or not is_own_key), config.api_key_env
    else:
        private = [name for name, value in config.params.items() if holds_secret({name: value})]
        sent += [f"the private values in params.{name}" for name in private]
        setting = config.api_base if url == endpoint.base else config.model
    return needs + [Need(f"send {what} to {host}", setting) for what in sent]


def _host(url: str) -> str:
    """Return a URL's scheme and host, which are safe to show."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".lower()


def _code(what: str, spec: str) -> Need:
    file, sha256 = Path(spec) if what == "emulator core" else source_file(spec), ""
    if file and os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises for an overlong name)
        with file.open("rb") as source:
            sha256 = hashlib.file_digest(source, "sha256").hexdigest()
    return Need(f"run the code of the {what} {spec}", spec, os.path.realpath(file) if file else "", sha256)


def _ask(needs: list[Need], may_ask: bool) -> None:
    """Raise BadInput unless the user, at a terminal, approves these needs."""
    listed = "These settings ask to:" + "".join(f"\n  - {one_line(need.text, 1000)}" for need in needs)
    if not (may_ask and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        raise BadInput(
            f"{listed}\nNothing was sent, loaded or written. If you trust whoever wrote them, "
            "add --trust (in Python, trust=True). That is remembered."
        )
    tell(listed)
    if not click.confirm("Allow this, now and later?", err=True):
        raise BadInput("Not approved. Nothing was sent, loaded or written.")


def _record(need: Need, code_sha256: str) -> Path:
    """Return the file that stands for an approval. With one each, processes need no lock to add them."""
    return user_folder() / "approved" / digest([need.text, need.detail, code_sha256])


def _is_remembered(need: Need) -> bool:
    return any(os.path.exists(_record(need, sha256)) for sha256 in ("", need.code_sha256))  # noqa: PTH110


def _remember(need: Need, code_sha256: str) -> None:
    record = _record(need, code_sha256)
    try:
        user_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        record.parent.mkdir(exist_ok=True)
        record.write_text(f"{one_line(need.text, 1000)}\n", encoding="utf-8")
    except OSError as error:
        tell_once(
            f"Warning: approvals cannot be kept in {record.parent} ({error.strerror}). Set VHARNESS_HOME."
        )
