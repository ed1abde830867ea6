"""Takes local paths out of what an export holds."""

import re
from typing import Any

from harness.runlog.conversation import reply_digest
from harness.runlog.records import Event, Json, Manifest
from harness.runlog.run import Run

# The folders of a path within other text. Their names may hold a few spaces; a URL is left alone.
FOLDERS = re.compile(
    r"""(?:(?<![\w/\\.~\]])(?:file://|~\w*|\.\.?|[A-Za-z]:(?!//))?|(?<=\w/))
    (?:/(?!/)|\\{1,4})(?:[^\s/\\"]+(?:(?<![.,:;])\ (?![~.]|\w+:)[^\s/\\"]+){0,4}[/\\]+)+""",
    re.X,
)
ABSOLUTE = re.compile(r"(script:)?(?:[A-Za-z]:[/\\]|/|\\\\)")


class Scrubber:
    """Cuts each local path down to its last name."""

    def __init__(self, run: Run) -> None:
        self._known: dict[str, str] = {}
        for path in (run.folder.resolve(), run.folder.absolute()):
            self.setting(str(path))

    def setting(self, value: Any) -> Any:
        """Here a path stands alone, so it is found whatever it holds, and is then known in messages too."""
        if isinstance(value, dict):
            return {key: self.setting(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.setting(inner) for inner in value]
        if isinstance(value, str) and (start := ABSOLUTE.match(value)):
            prefix = start[1] or ""
            name = self._known[value.removeprefix(prefix)] = re.split(r"[/\\]", value.rstrip("/\\"))[-1]
            self._known.pop("/", None)
            return prefix + name
        return self.text(value)

    def text(self, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        for path in sorted(self._known, key=len, reverse=True):
            value = value.replace(path, self._known[path])
        return FOLDERS.sub("", value)

    def manifest(self, manifest: Manifest) -> Json:
        source = re.sub(r".*[/\\]", "", manifest["protocol"]["source"])
        self.setting(manifest["config_file"])
        return {
            **manifest,
            "config": self.setting(manifest["config"]),
            "config_file": None,
            "player": self.setting(manifest["player"]),
            "rom": self.setting(manifest["rom"]),
            "game": self.setting(manifest["game"]),
            "protocol": manifest["protocol"] | {"source": source},
        }

    def event(self, event: Event) -> Json:
        """What the model wrote or was shown stays as it is: every request's hash depends on it."""
        match event["type"]:
            case "resume":
                return {**event, "config": self.setting(event["config"])}
            case "stop" | "warning" | "wait":
                return {key: self.text(value) for key, value in event.items()}
            case "reply":  # a local server may report its model, or a fault, by path
                cleaned = {**event, "receipt": self.setting(event["receipt"])}
                if cleaned != event and event.get("digest") == reply_digest(event):
                    cleaned["digest"] = reply_digest(cleaned)
                return cleaned
        return dict(event)
