"""Writes a run as a folder to publish: a log with nothing private, a transcript, notes and tables."""

import json
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from harness.errors import HarnessError
from harness.lab.export.tables import write_tables
from harness.lab.export.transcript import NOTES, write_transcript
from harness.lab.memory.store import STORED_FILES
from harness.lab.notes.history import versions, write_versions
from harness.protocols import Protocol
from harness.runlog.claim import whole_folder
from harness.runlog.conversation import frames_named, reply_digest
from harness.runlog.files import EVENTS, FRAMES, MANIFEST, OWN_CARTRIDGE, START_SAVE, START_STATE
from harness.runlog.records import Event, ExportRecord, Json, Manifest
from harness.runlog.run import Run
from harness.runlog.summary import Summary
from harness.runlog.writer import now
from harness.secrets import HIDDEN, Secrets
from harness.session.stored_config import shareable_config, shareable_host

# Matches the folders of a path within other text. Their names may hold a few spaces; a URL is left alone.
FOLDERS = re.compile(
    r"""(?:(?<![\w/\\.~\]])(?:file://|~\w*|\.\.?|[A-Za-z]:(?!//))?|(?<=\w/))
    (?:/(?!/)|\\{1,4})(?:[^\s/\\"]+(?:(?<![.,:;])\ (?![~.]|\w+:)[^\s/\\"]+){0,4}[/\\]+)+""",
    re.X,
)
ABSOLUTE = re.compile(r"(script:)?(?:[A-Za-z]:[/\\]|/|\\\\)")
# Matches a URL, whose host is the group, or a bare IP address.
ADDRESS = re.compile(r"""https?://(?:[^\s/@]*@)?([^\s/?#"']+)[^\s"']*|\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?\b""")
LONG_LOG_BYTES = 5_000_000  # the export of a longer log takes over two seconds
# The stop that an export shows for a run that was still playing.
EXPORTED = {"reason": "exported", "message": "Copied while the run was being played."}


def export_folder(run: Run, folder: Path, tell: Callable[[str], None]) -> None:
    """Write the copy into `folder`, which must be new or empty. It appears whole or not at all."""
    with whole_folder(folder) as staging:

        def create(name: str) -> IO[bytes]:
            (staging / name).parent.mkdir(exist_ok=True)
            return (staging / name).open("wb")

        if is_long := run.log.stat().st_size > LONG_LOG_BYTES:
            tell("Copying the log and the screenshots.")
        copy_run(run, create, whole=True)
        if is_long:
            tell("Writing the notes, the transcript and the tables.")
        (staging / ".gitattributes").write_bytes(b"# Hashes depend on these exact bytes.\n* -text\n")
        # The rest is made from the copy, which neither grows meanwhile nor holds anything private.
        copy = Run(staging)
        write_versions(versions(copy), staging / NOTES)
        write_transcript(copy, run.name)
        write_tables(copy, staging / "tables", run.name)


def copy_run(run: Run, create: Callable[[str], IO[bytes]], *, whole: bool) -> None:
    """Copy a run without anything private. Unless `whole`, leave out what a replay rebuilds.

    `create` opens a new file of the copy, given its path within the run's folder.
    """
    playing, scrubber, summary = run.is_playing(), Scrubber(run), Summary(run)
    manifest, lines = scrubber.manifest(run.manifest), 0
    frames: set[str] = set()
    with create(EVENTS) as log:
        for _, event in summary.read_on():
            log.write(_json_line(scrubber.event(event), separators=(",", ":")))
            frames.update(frames_named(event) if whole or event["type"] == "start" else ())
            lines += 1
        if playing and not summary.stop:  # without a stop, the copy would look like a killed run
            log.write(_json_line({"type": "stop", "turn": summary.totals.turns, "time": now(), **EXPORTED}))
            lines += 1

    needed = [START_STATE, START_SAVE, *[OWN_CARTRIDGE] * whole]
    names = [name for name in needed if name in manifest["files"]]
    names += [name for name in STORED_FILES if (run.folder / name).is_file()]
    for name in names + sorted(f"{FRAMES}/{run.frames().path(frame).name}" for frame in frames):
        path = run.folder / name
        if not path.is_file() or path.is_symlink():  # a link could lead to any file of the user's
            raise HarnessError(f"{path} is missing or is a link, so a copy would not verify. Restore it.")
        with path.open("rb") as source, create(name) as copy:
            shutil.copyfileobj(source, copy)
    earlier = run.manifest.get("exported")  # a copy of a copy that lost its end must still fail
    end = max((lines, summary.totals.turns), (earlier["lines"], earlier["turns"]) if earlier else (0, 0))
    manifest["exported"] = ExportRecord(lines=end[0], turns=end[1], seed=run.world_seed, frames=whole)
    with create(MANIFEST) as file:
        file.write(_json_line(manifest, indent=2))


def _json_line(value: Json, **layout: Any) -> bytes:
    return f"{json.dumps(value, ensure_ascii=False, **layout)}\n".encode(errors="backslashreplace")


class Scrubber:
    """A filter that keeps only known settings, hides private hosts, and cuts paths to their last name.

    It remembers what it has taken out of the settings, and takes the same out of later messages.
    """

    def __init__(self, run: Run) -> None:
        self._known: dict[str, str] = {}
        self._hosts: set[str] = set()  # the private ones, as patterns
        self._secrets, self._provider = Secrets(), run.player.name.partition("/")[0]
        for path in (run.folder.resolve(), run.folder.absolute()):
            self.setting(str(path))

    def setting(self, value: Any, key: str = "") -> Any:
        """Scrub a value of the manifest, in which a path stands alone. `key` is its name."""
        if key == "config" and isinstance(value, dict):
            self._secrets.add_settings(value)
            self.setting(value.get("api_base"))
            value = shareable_config(value)
        elif key.partition(".")[0] in ("params", "api_base", "api_key_env"):  # a suite's labels repeat these
            outer, _, inner = key.partition(".")
            value = shareable_config({outer: {inner: value} if inner else value})[outer]
            value = value[inner] if inner else value
        elif key == "endpoint" and value and value != self._provider:
            return self._host(value)
        if isinstance(value, dict):
            return {name: self.setting(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [self.setting(inner) for inner in value]
        if isinstance(value, str) and (start := ABSOLUTE.match(value)):
            prefix = start[1] or ""
            name = self._known[value.removeprefix(prefix)] = re.split(r"[/\\]", value.rstrip("/\\"))[-1]
            self._known.pop("/", None)
            return prefix + name
        return self.text(value, keep_words=key != "error")

    def _host(self, host: str) -> str:
        if (shown := shareable_host(host)) != host:
            self._hosts.add(re.escape(re.sub(r":\d+$", "", host).strip("[]")))
        return shown

    def _address(self, found: re.Match[str]) -> str:
        host = found[1] or found[0]
        return found[0] if self._host(host) == host else HIDDEN

    def text(self, value: Any, keep_words: bool = False) -> Any:
        """Scrub the paths, addresses and secrets within a message. Other values are returned as they are."""
        if not isinstance(value, str):
            return value
        for path in sorted(self._known, key=len, reverse=True):
            value = value.replace(path, self._known[path])
        value = ADDRESS.sub(self._address, value)
        for host in self._hosts:
            value = re.sub(rf"(?i)(?<![\w./-]){host}(:\d+)?(?![\w-])", HIDDEN, value)
        return FOLDERS.sub("", self._secrets.hide(value, keep_words=keep_words))

    def manifest(self, manifest: Manifest) -> Json:
        """Return the manifest's known keys, with nothing private in them."""
        whole: Json = {key: value for key, value in manifest.items() if key in Manifest.__annotations__}
        self.setting(manifest["config_file"])
        labels = ("endpoint", "config", "player", "rom", "game", "suite", "scenario", "imported")
        whole |= {key: self.setting(whole[key], key) for key in labels if key in whole}
        protocol = Protocol(
            manifest["protocol"]["mapping"], re.sub(r".*[/\\]", "", manifest["protocol"]["source"])
        )
        portable = {"source": protocol.source, "mapping": protocol.portable}
        return whole | {"config_file": None, "protocol": manifest["protocol"] | portable}

    def event(self, event: Event) -> Json:
        """Scrub an event, except for what the model wrote or was shown, on which request hashes depend."""
        match event["type"]:
            case "resume":
                return dict(self.setting(event))
            case "stop" | "warning" | "wait":
                return {k: self.text(v, keep_words=k in ("type", "reason")) for k, v in event.items()}
            case "reply":  # a local server may report its model, or a fault, by path
                cleaned = {**event, "receipt": self.setting(event["receipt"])}
                if cleaned != event and event.get("digest") == reply_digest(event):
                    cleaned["digest"] = reply_digest(cleaned)
                return cleaned
        return dict(event)
