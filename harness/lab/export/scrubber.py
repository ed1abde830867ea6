"""Takes what is private out of a run's settings and messages, for every kind of export."""

import re
from typing import Any, cast

from harness.protocols import Protocol
from harness.runlog.conversation import reply_digest
from harness.runlog.records import Event, Json, Manifest
from harness.runlog.run import Run
from harness.secrets import HIDDEN, Secrets
from harness.session.stored_config import shareable_config, shareable_host

# Matches the folders of a path within other text. Their names may hold a few spaces; a URL is left alone.
FOLDERS = re.compile(
    r"""(?:(?<![\w/\\.~\]])(?:file://|~\w*|\.\.?|[A-Za-z]:(?!//))?|(?<=\w/))
    (?:/(?!/)|\\{1,4})(?:[^\s/\\"]+(?:(?<![.,:;])\ (?![~.]|\w+:)[^\s/\\"]+){0,4}[/\\]+)+""",
    re.X,
)
ABSOLUTE = re.compile(r"(script:)?(?:[A-Za-z]:[/\\]|/|\\\\)")
# Matches a URL, whose host is the group, a bare IP address, or a name in a private network's domain.
ADDRESS = re.compile(
    r"""https?://(?:[^\s/@]*@)?([^\s/?#"']+)[^\s"']*|\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?\b"""
    r"|(?<![\w.-])[\w.-]+\.(?:internal|local|lan|corp|home\.arpa|ts\.net)(?::\d+)?(?!\.?[\w-])"
)
# The columns of a table in which a config, a server or a fault may name a host or a path.
PRIVATE_COLUMNS = {"endpoint", "stop_message", "error", "model", "served_models", "rom", "game"}
# The stop that an export shows for a run that was still playing.
EXPORTED = {"reason": "exported", "message": "Copied while the run was being played."}


class Scrubber:
    """A filter that keeps only known settings, hides private hosts, and cuts paths to their last name.

    It remembers what it has taken out of the settings, and takes the same out of later messages.
    """

    def __init__(self, run: Run) -> None:
        self._known: dict[str, str] = {}
        self._hosts: set[str] = set()  # the private ones, as patterns
        self._secrets, self._provider = Secrets(), run.player.name.partition("/")[0]
        self._hidden_params = Secrets()  # a server's complaint may quote them
        for path in (run.folder.resolve(), run.folder.absolute()):
            self.setting(str(path))
        # A message may name the hosts and paths of any sitting, so all are learned first.
        self.arm = Run(run.folder, cast(Manifest, self.manifest(run.manifest))).arm
        for resume in run.events("resume"):
            self.event(resume)

    def setting(self, value: Any, key: str = "") -> Any:
        """Scrub a value of the manifest, in which a path stands alone. `key` is its name."""
        if key == "config" and isinstance(value, dict):
            self._secrets.add_settings(value)
            self.setting(value.get("api_base"))
            stored, value = value, shareable_config(value)
            for hidden in _texts_in(stored.get("params")) - _texts_in(value.get("params")):
                self._hidden_params.add(hidden)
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
        return self.text(value, keep_words=key not in ("error", "stop_message"))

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
        value = value if keep_words else self._hidden_params.hide(value)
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

    def row(self, row: Json) -> Json:
        """Scrub a row of one of the tables, except for what the model wrote."""
        scrubbed = {key: self.setting(row[key], key) for key in row.keys() & PRIVATE_COLUMNS}
        return row | scrubbed | ({"arm": self.arm} if "arm" in row else {})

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


def _texts_in(value: Any) -> set[str]:
    """Return the strings among nested settings."""
    if isinstance(value, dict | list):
        return set().union(*map(_texts_in, value.values() if isinstance(value, dict) else value))
    return {value} if isinstance(value, str) else set()
