"""Reads users' files: text in UTF-8 or UTF-16, and YAML with loosely spelled keys and numbers."""

import json
import re
import unicodedata
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

import yaml

from harness.errors import BadInput

MAX_TEXT_BYTES = 1_000_000
MAX_YAML_VALUES = 50_000
MAX_YAML_DEPTH = 50
_TAG = "tag:yaml.org,2002:"
# PyYAML needs seconds for a megabyte. Counting the marks between values refuses a huge file at once.
_YAML_SEPARATOR = re.compile(r"[,\[{]|^[ \t]*[^\s#]", re.M)
# Within double quotes YAML would read the \n of "roms\new.gba" as a line break.
_SINGLE_BACKSLASHES = re.compile(r'"((?:[^"\\\n]*+\\(?!\\))++[^"\\\n]*+)"')
_PATH_KEY_PATTERN = "rom|patch|gba.?core|protocol|extends|state|save|model|config|game|run"


def read_bytes(path: Path, what: str, limit: int) -> bytes:
    """Return a file's bytes, or raise BadInput if it is unreadable or over `limit` bytes.

    `what` names the kind of file in the message, such as "config".
    """
    try:
        if path.is_dir():
            raise BadInput(f"{path} is a folder. Name the {what} itself.")
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except FileNotFoundError:
        raise BadInput(f"There is no {what} at {path}. Check the path.") from None
    except (OSError, ValueError) as error:
        raise BadInput(f"Cannot read the {what} {path}: {error}.") from None
    if len(data) > limit:
        raise BadInput(f"{path} is over {limit:,} bytes, too large for a {what}. Is it the right file?")
    return data


def read_text(path: Path, what: str, limit: int = MAX_TEXT_BYTES) -> str:
    """Return a text file's content, read by `read_bytes` and decoded by `decode_text`."""
    return decode_text(read_bytes(path, what, limit), str(path), what)


def decode_text(data: bytes, where: str, what: str) -> str:
    """Return UTF-8 or UTF-16 bytes as text with Unix line ends, or raise BadInput naming `where`."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{where}, line {line}: this is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
    if "\0" in text:
        raise BadInput(f"{where} is not a text file. Is it the right {what}?")
    return re.sub(r"\r+\n|\r", "\n", text)


def user_path(written: str, folder: Path) -> Path:
    """Return the path that `written` means from `folder`. It may use ~ or Windows backslashes."""
    try:
        literal = folder / Path(written).expanduser() if "\\" not in written else folder / written
        return literal if literal.exists() else folder / Path(written.replace("\\", "/")).expanduser()
    except (OSError, RuntimeError, ValueError):
        return folder / written


def plain_key(key: object) -> str:
    """Return a key in snake case, so that Max-Turns, max turns and maxTurns all mean max_turns."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", str(key)).strip())
    return re.sub(r"[\s-]+", "_", words).lower()


def with_plain_keys(mapping: dict[Any, Any]) -> dict[str, Any]:
    """Return `mapping` with each key in its plain form. Raise ValueError if two keys then match."""
    plain = {plain_key(key): value for key, value in mapping.items()}
    if len(plain) < len(mapping):
        raise ValueError("sets one key twice, in two spellings; keep one")
    return plain


@dataclass
class Settings:
    """The values of a YAML file under plain keys, with the line on which each key stands."""

    path: Path
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)

    def where(self, key: str) -> str:
        """Return the file's path and, if known, the line of `key`, to open an error message."""
        return f"{self.path}, line {self.lines[key]}" if key in self.lines else str(self.path)


class _Loader(yaml.SafeLoader):
    """A YAML loader without YAML 1.1's surprises: 010 is not 8, 1:30 is not 90, and 1e-3 is a number."""

    path_keys = _PATH_KEY_PATTERN

    def scan_flow_scalar(self, style: str) -> yaml.ScalarToken:
        """Scan a quoted value, and keep its backslashes if it is a Windows path."""
        if quoted := _SINGLE_BACKSLASHES.match(self.buffer, self.pointer):
            before = self.buffer[max(0, self.pointer - 40) : self.pointer]
            after_path_key = re.search(rf"(?i)(?<![\w-])({self.path_keys}) *: +$", before)
            if after_path_key or (re.search(r"[-\[,] *$", before) and re.search(r"\.ya?ml$", quoted[1])):
                start = self.get_mark()
                self.forward(len(quoted[0]))
                return yaml.ScalarToken(quoted[1], False, start, self.get_mark(), style)
        token: yaml.ScalarToken = super().scan_flow_scalar(style)
        return token

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Build a mapping, and refuse a key that is set twice."""
        seen: dict[str, int] = {}
        for key, _ in node.value:
            name = str(key.value)
            if name in seen:
                problem = f"{name} is already set on line {seen[name]}; keep one of the two"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen[name] = key.start_mark.line + 1
        return super().construct_mapping(node, deep)


class _SpelledFloat(float):
    """A float that remembers how it was written, since 2.000 may have meant two thousand."""

    written = ""


def _spelled_float(loader: _Loader, node: yaml.ScalarNode) -> _SpelledFloat:
    number = _SpelledFloat(node.value)
    number.written = node.value
    return number


_Loader.yaml_implicit_resolvers = {
    first: [
        (tag, form) for tag, form in forms if tag not in (f"{_TAG}int", f"{_TAG}float", f"{_TAG}timestamp")
    ]
    for first, forms in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
_Loader.add_implicit_resolver(f"{_TAG}int", re.compile(r"[-+]?[0-9]{1,30}$"), list("-+0123456789"))
_Loader.add_implicit_resolver(
    f"{_TAG}float",
    re.compile(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d{1,2})?$"),
    list("-+.0123456789"),
)
_Loader.add_constructor(f"{_TAG}int", lambda loader, node: int(str(node.value)))
_Loader.add_constructor(f"{_TAG}float", _spelled_float)


def read_settings(path: Path, what: str) -> Settings:
    """Return the settings in a YAML file, or raise BadInput with the line at fault."""
    text = read_text(path, what)
    if len(_YAML_SEPARATOR.findall(text)) > MAX_YAML_VALUES:
        raise BadInput(f"{path} holds over {MAX_YAML_VALUES:,} values or lines. Is it the right {what}?")
    try:
        loader = _Loader(text)
        if what != "scenario":  # a scenario's `notes` is the text itself, not a path
            loader.path_keys += "|notes"
        root = loader.get_single_node()
        if root is None or root.tag == f"{_TAG}null":
            return Settings(path)
        _refuse_runaway(root, path)
        if not isinstance(root, yaml.MappingNode):
            raise BadInput(
                f"{path}, line {root.start_mark.line + 1}: a {what} holds lines of the form "
                "`key: value`, with a space after the colon."
            )
        values = loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        # The line itself is not shown, since it may hold an API key.
        mark = error.problem_mark or error.context_mark
        odd_space = r"'\t'" in str(error.problem) or re.search("[\xa0\u3000]", text)
        hint = " Use plain spaces, not tabs or no-break spaces." if odd_space else ""
        raise BadInput(f"{path}, line {mark.line + 1 if mark else 1}: {error.problem}.{hint}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not readable YAML ({type(error).__name__}). Is it a {what}?") from None

    settings = Settings(path)
    lines = {str(key.value): key.start_mark.line + 1 for key, _ in root.value}
    for written, value in values.items():
        key, line = plain_key(written), lines.get(str(written), 1)
        if key in settings.values:
            first = settings.lines[key]
            raise BadInput(f"{path}, line {line}: {key} is already set on line {first}; keep one of the two.")
        settings.values[key], settings.lines[key] = value, line
    return settings


def _refuse_runaway(root: yaml.Node, path: Path) -> None:
    """Raise BadInput if the document would be too large or too deep with its aliases expanded."""
    pending, seen = [(root, 0)], 0
    while pending:
        node, depth = pending.pop()
        seen += 1
        if seen > MAX_YAML_VALUES or depth > MAX_YAML_DEPTH:
            raise BadInput(
                f"{path} expands to over {MAX_YAML_VALUES:,} values or {MAX_YAML_DEPTH} levels. "
                "Look for aliases that repeat or refer to themselves."
            )
        if isinstance(node, yaml.SequenceNode):
            pending += [(child, depth + 1) for child in node.value]
        elif isinstance(node, yaml.MappingNode):
            pending += [(child, depth + 1) for pair in node.value for child in pair]


def parse_number(value: object, *, whole: bool) -> int | float:
    """Return the number that 2000, "2,000", "2 000", "$25" or "25 USD" means.

    Dollar signs are allowed only where the number need not be `whole`. Raise ValueError, with the reason, for
    anything unclear.
    """
    if isinstance(value, bool) or not isinstance(value, Real | str):
        raise ValueError("must be a number")
    written = unicodedata.normalize("NFKC", getattr(value, "written", None) or str(value)).strip()
    digits = written if whole else re.sub(r"(?i)^(US ?\$|\$|USD) ?| ?(\$|USD|dollars?)$", "", written)
    if whole and re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+", digits):
        raise ValueError(f"{written} could be a fraction or thousands; write it with digits only")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}([, _'’]\d{3})+(\.\d*)?", digits):
        digits = re.sub(r"[, _'’]", "", digits)
    if not re.fullmatch(r"[-+]?(\d{1,30}\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", digits):
        form = "a whole number, such as 2000" if whole else "a number of US dollars, such as 12.50"
        raise ValueError(f"{written[:40]!r} is not clear; write {form}")
    if not whole:
        return float(digits)
    if re.fullmatch(r"[-+]?\d+", digits):
        return int(digits)
    if not float(digits).is_integer():
        raise ValueError(f"{written} is not a whole number")
    return int(float(digits))
