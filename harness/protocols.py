"""Loads, checks, fingerprints and freezes protocols: the words and numbers under which a model plays."""

import contextlib
import hashlib
import json
import math
import re
import typing
from dataclasses import MISSING, asdict, dataclass, fields, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, ConfigDict, Field, create_model

from harness.bundled import CONFIGS, PROTOCOLS, ROOT
from harness.config import Config, Whole, names_a_file, validate
from harness.errors import BadInput, suggest
from harness.loop import Album, BaseRules, Game, Rules, Tokenizer, VisionKit, prompts
from harness.notebooks import DESIGNS, DesignKit, Outside, reworded
from harness.plugins import absolute_spec, code_sha256
from harness.protocol_words import check_words
from harness.tokens import memory_is_bounded, tokenizer_for
from harness.userfiles import Settings, parse_number, plain_key, read_settings, user_path

Fields = dict[str, Any]  # a protocol's values, by the name of the field in Rules

UNFROZEN = "unfrozen"
DEFAULT, RECALL_DEFAULT = "blank-page-v1", "bounded-v2"
# Keys of a file that say something about the protocol without being part of it.
LABELS = ("name", "description", "fingerprint", "rehearsal")
# Keys of a protocol that are no fields of `Rules`, with their types.
BESIDE_RULES = {"yardstick": dict[str, Any], "notebook_words": dict[str, Any], "notebook_sha256": str}
NESTED = ("yardstick", "notebook_words")  # mappings that `extends` merges key by key
# Upper limits are far above real use; they only catch a slip that would hang a run.
RANGES = {
    "image_scale": (1, 16),
    "empty_retries": (0, 100),
    "boot_frames": (0, 10**5),
    "fixed_wait": (0, 10**5),
}
USUAL_RANGE = (1, 10**6)
BUDGETS = {"notes_budget": "notes_limit", "handoff_budget": "handoff_limit"}  # each with its limit
# The texts that each optional rule needs when it is switched on. They default to those of prompts.py.
WORDING = {
    "handoff_limit": ("handoff_size_error", "handoff_cut_text", "clearing_error"),
    "handoff_written": ("clearing_error",),
    "calls_as_text": ("press_as_text_prompt", "notes_as_text_prompt", "unclosed_call_error"),
}
# The texts that may tell the size of what they show.
SIZED = ("notes_text", "notes_empty_text", "notes_result", "handoff_text")


@dataclass(frozen=True)
class Protocol:
    """A checked protocol: the fields of `Rules`, and a yardstick's settings if it has any."""

    mapping: Fields  # after `extends`, without labels
    source: str  # where it was read from
    rehearsal: str | None = None  # how the loop played it when it was frozen, or in a run
    warnings: tuple[str, ...] = ()  # what to tell a user who did not name this protocol

    @property
    def notebook_code(self) -> str | None:
        """Return the FILE.py:Name of an outside notebook design, which needs approval, or else None.

        A file that has moved, or that came with somebody's run, is found in the working folder by its hash.
        """
        if (name := self.mapping.get("notebook", "rewrite")) in ("rewrite", *DESIGNS):
            return None
        specs = [absolute_spec(spec, Path.cwd()) for spec in (name, self.portable["notebook"])]
        sha256 = self.mapping.get("notebook_sha256")
        return next((spec for spec in specs if code_sha256(spec) == sha256), specs[0])

    @property
    def portable(self) -> Fields:
        """Return the fields without the folder of an outside design, which varies by machine."""
        return {k: re.split(r"[/\\]", v)[-1] if k == "notebook" else v for k, v in self.mapping.items()}

    @cached_property
    def fingerprint(self) -> str:
        """Return the SHA-256 of the protocol's fields, which is the same however they were written."""
        canonical = json.dumps(self.portable, sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(canonical.encode()).hexdigest()

    @cached_property
    def rules(self) -> Rules:
        """Return the fields as the `Rules` that the loop plays by."""
        try:
            return reworded(_rules_of(self.mapping))
        except TypeError:
            raise BadInput(f"The protocol in {self.source} needs another version of vharness.") from None

    @cached_property
    def label(self) -> str:
        """Return the name of the frozen protocol that this equals, or else "unfrozen".

        It is also unfrozen if an edited loop has played its rehearsal differently, or if its notebook
        is a user's code.
        """
        for name, labels in frozen().items():
            plays_alike = self.rehearsal in (None, labels.get("rehearsal"))
            if plays_alike and not self.notebook_code and labels.get("fingerprint") == self.fingerprint:
                return name
        return UNFROZEN

    @property
    def tokenizer(self) -> Tokenizer:
        """Return the functions that count and cut text as this protocol does."""
        return tokenizer_for(self.mapping)

    @property
    def yardstick(self) -> str | None:
        """Return the kind of player that reads game memory, or None for vision-only play."""
        return str(self.mapping["yardstick"]["kind"]) if "yardstick" in self.mapping else None

    def vision_kit(self, game: Game, album: Album) -> VisionKit:
        """Return the vision-only kit that plays `game` under this protocol."""
        rules = self.rules
        if built_in := DESIGNS.get(rules.notebook):
            return DesignKit(rules, built_in(rules, self.mapping["notebook_words"]), game, album)
        if spec := self.notebook_code:
            return DesignKit(rules, Outside(rules, spec, self.mapping.get("notebook_sha256")), game, album)
        return VisionKit(rules, game, album, self.tokenizer)


def protocol_for(config: Config, *, has_recall: bool = False) -> Protocol:
    """Return the protocol that the config names, or else the default for its player and game.

    The explorer cannot play from pictures, so it has its own. A game that is scored on recall measures
    nothing if memory has no bound, so it gets a bounded protocol unless prompts.py has been edited.
    """
    protocol = load_protocol(config.protocol or ("explorer-v1" if config.model == "explorer" else None))
    if config.protocol or not has_recall or memory_is_bounded(protocol.mapping):
        return protocol
    if protocol.label == DEFAULT:
        chosen = f"This game tests memory, so it is played under {RECALL_DEFAULT}. --protocol names another."
        return replace(load_protocol(RECALL_DEFAULT), warnings=(chosen,))
    unbounded = (
        "This game tests memory, but the edited prompts.py sets no limit on the handoff, so recall will not "
        f"compare with that of bounded runs. Set handoff_budget there, or use --protocol {RECALL_DEFAULT}."
    )
    return replace(protocol, warnings=(unbounded,))


@cache
def frozen() -> dict[str, Fields]:
    """Return the labels of each frozen protocol, by its name."""
    return {path.stem: _labels(path) for path in sorted(PROTOCOLS.glob("*.yaml"), key=lambda path: path.stem)}


def _labels(path: Path) -> Fields:
    # The labels end at the first blank line, so the long prompts below it need not be parsed.
    try:
        head = yaml.safe_load(path.read_text(encoding="utf-8").partition("\n\n")[0])
    except (OSError, ValueError, yaml.YAMLError):
        return {}
    return {key: head[key] for key in LABELS if key in head} if isinstance(head, dict) else {}


def load_protocol(name: str | None, folder: Path = Path(), _extending: tuple[Path, ...] = ()) -> Protocol:
    """Return the protocol with a frozen name or in a file, or that of prompts.py for None or "working"."""
    if name is None or name == "working":
        source = ROOT / "prompts.py"
        return Protocol(_checked(asdict(prompts.WORKING), Settings(source)), str(source))
    is_frozen = not names_a_file(name)
    if is_frozen and name.lower() not in frozen():
        raise BadInput(f"There is no protocol called {name}. {suggest(name, frozen())}")
    path = PROTOCOLS / f"{name.lower()}.yaml" if is_frozen else user_path(name, folder)
    if path.resolve() in _extending:
        raise BadInput(f"{path} extends itself, directly or through another file. Break the circle.")

    written = read_settings(path, "protocol")
    protocol = protocol_from(written, None, (*_extending, path.resolve()))
    if is_frozen and protocol.fingerprint != written.values.get("fingerprint"):
        raise BadInput(
            f"{path} was edited after it was frozen. Restore it, and give your version a new name."
        )
    return replace(protocol, rehearsal=written.values.get("rehearsal")) if is_frozen else protocol


def protocol_from(
    written: Settings, base: Protocol | None = None, _extending: tuple[Path, ...] = ()
) -> Protocol:
    """Return the protocol that `written` sets, on top of the one that it `extends`, or else of `base`."""
    path = written.path
    values = {key: value for key, value in written.values.items() if key not in (*LABELS, "extends")}
    if parent := written.values.get("extends"):
        base = load_protocol(str(parent).strip(), path.parent, _extending)
    if base:
        values = _extended(base.mapping, values)
    elif missing := [field.name for field in fields(BaseRules) if field.name not in values]:
        raise BadInput(f"{path} does not set {missing[0]}. Begin it with `extends: blank-page-v1`.")
    return Protocol(_checked(values, written), str(path))


def differences(old: Protocol, new: Protocol) -> dict[str, tuple[Any, Any]]:
    """Return the old and new value of each field, or yardstick setting, in which two protocols differ."""

    def flat(protocol: Protocol) -> Fields:
        mapping = _defaults() | protocol.portable
        nested = {outer: mapping.pop(outer, {}) for outer in NESTED}
        return mapping | {f"{outer}.{key}": value for outer in NESTED for key, value in nested[outer].items()}

    before, after = flat(old), flat(new)
    if before == after and old.rehearsal and new.rehearsal:  # only the loop's code can differ
        before, after = {"rehearsal": old.rehearsal}, {"rehearsal": new.rehearsal}
    return {
        key: (before.get(key), after.get(key)) for key in before | after if before.get(key) != after.get(key)
    }


def _rules_of(mapping: Fields) -> Rules:
    return Rules(**_defaults() | {key: value for key, value in mapping.items() if key not in BESIDE_RULES})


def _defaults() -> Fields:
    """Return the value that each optional field has when it is off, and then no fingerprint includes it."""
    optional = {field.name: field.default for field in fields(Rules)[len(fields(BaseRules)) :]}
    return optional | {name: "" for names in WORDING.values() for name in names}


def _extended(base: Fields, changes: Fields) -> Fields:
    """Return `base` with `changes`. An empty value keeps the base's, unless the field may be None.

    A limit that is not given follows its budget, in the base's proportion.
    """
    may_be_none = {field.name for field in fields(Rules) if type(None) in typing.get_args(field.type)}
    if changes.get("notebook"):  # the base's words belong to the base's design
        base = {key: value for key, value in base.items() if key != "notebook_words"}
    known = base | _defaults()
    merged = base | {k: v for k, v in changes.items() if v is not None or k in may_be_none or k not in known}
    for budget, limit in BUDGETS.items():
        with contextlib.suppress(KeyError, TypeError, ValueError):  # a bad value is named later
            if changes.get(limit) is None:
                told = parse_number(changes[budget], whole=True)
                merged[limit] = math.ceil(told * base[limit] / base[budget])
    if "handoff_budget" in changes and changes["handoff_budget"] is None:
        merged["handoff_limit"] = changes.get("handoff_limit")
    if "handoff_limit" in changes and changes["handoff_limit"] is None:
        merged["handoff_budget"] = changes.get("handoff_budget")
    for key in NESTED:
        if isinstance(base.get(key), dict) and isinstance(changes.get(key), dict):
            merged[key] = base[key] | changes[key]
    return merged


@cache
def _fields_model() -> type[BaseModel]:
    """Return a pydantic model that checks the fields of `Rules`."""
    definitions: dict[str, Any] = {key: (kind, None) for key, kind in BESIDE_RULES.items()}
    for field in fields(Rules):
        low, high = RANGES.get(field.name, USUAL_RANGE)
        number: Any = Annotated[Whole, Field(ge=0 if field.default == 0 else low, le=high)]
        text: Any = Annotated[str, Field(min_length=0 if _defaults().get(field.name) == "" else 1)]
        kinds: dict[Any, Any] = {int: number, int | None: number | None, str: text}
        definitions[field.name] = (kinds.get(field.type, field.type), field.default)
    return create_model("Protocol", __config__=ConfigDict(extra="forbid"), **definitions)


def _checked(values: Fields, written: Settings) -> Fields:
    """Return a protocol's fields in their canonical form, or raise BadInput for the first fault."""
    given = validate(_fields_model(), values, written).model_dump(exclude_unset=True)
    mapping = _with_design(_without_inactive_fields(given), written)
    check_words(mapping, written)
    for budget, limit in BUDGETS.items():
        if mapping.get(limit, 0) < mapping.get(budget, 0):
            where = written.where(budget if budget in written.values else limit)
            raise BadInput(f"{where}: {budget} is above {limit}, which is enforced. Set only {budget}.")
    if "yardstick" in mapping and mapping.get("calls_as_text"):
        raise BadInput(f"{written.where('calls_as_text')}: tools that read game memory have no text form.")
    if "yardstick" in mapping and not isinstance(mapping["yardstick"].get("kind"), str):
        raise BadInput(f"{written.where('yardstick')}: yardstick needs a kind. Extend assisted-v1.")
    return mapping


def _with_design(given: Fields, written: Settings) -> Fields:
    """Return the fields with the words of a built-in notebook, or the path and hash of an outside one.

    An outside design's words are in its source, which is hashed and not run.
    """
    mapping = {key: value for key, value in given.items() if not key.startswith("notebook")}
    name, where = given.get("notebook", "rewrite").strip(), written.where("notebook")
    file = CONFIGS / "notebooks" / f"{name.lower()}.yaml"
    words = read_settings(file, "notebook").values if name.lower() in DESIGNS else {}
    own_words = {plain_key(key): value for key, value in given.get("notebook_words", {}).items()}
    for key, value in own_words.items():
        if type(value) is not type(words.get(key, MISSING)) or not value:
            raise BadInput(
                f"{written.where('notebook_words')}: the {name} notebook cannot take that {key}. "
                "`vharness protocol show` lists its words."
            )
    if name.lower() == "rewrite":
        return mapping
    if mapping["notes_shown"] == "never" or "yardstick" in mapping or "calls_as_text" in mapping:
        raise BadInput(
            f"{where}: a notebook design needs a vision-only protocol with a notebook and real tool calls. "
            f"Extend {DEFAULT} or {RECALL_DEFAULT}."
        )
    if words:
        return mapping | {"notebook": name.lower(), "notebook_words": words | own_words}
    if not re.fullmatch(r"(?i).+\.py:\w+", name):
        choices = ["rewrite", *DESIGNS, "FILE.py:Name"]
        raise BadInput(f"{where}: there is no notebook called {name}. {suggest(name, choices)}")
    spec = absolute_spec(name, written.path.absolute().parent)
    if not (file := Path(spec.rpartition(":")[0])).is_file():
        raise BadInput(f"{where}: there is no file {file}. A path starts from the protocol's own folder.")
    return mapping | {"notebook": spec, "notebook_sha256": code_sha256(spec)}


def _without_inactive_fields(given: Fields) -> Fields:
    """Drop optional fields that are at their default or unused, so that adding one moves no fingerprint."""
    defaults = _defaults()
    # This is stored, because earlier runs showed these names unfilled and must replay that way.
    given = given | {"sizes_told": any(re.search(r"\{(size|room)\}", given[key]) for key in SIZED)}
    mapping = {key: value for key, value in given.items() if value != defaults.get(key, MISSING)}
    if budget := mapping.get("handoff_budget") or mapping.get("handoff_limit"):
        mapping.setdefault("handoff_limit", _rules_of(mapping).limit_for(budget))
        mapping.setdefault("handoff_budget", budget)
    needed = [name for rule, names in WORDING.items() if rule in mapping for name in names]
    wording = {name: mapping.get(name) or getattr(prompts.WORKING, name) for name in needed}
    optional = {name for names in WORDING.values() for name in names}
    return {key: value for key, value in mapping.items() if key not in optional} | wording


class _Dumper(yaml.SafeDumper):
    """A YAML dumper that writes text of several lines as a block."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, style="|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def to_yaml(mapping: Fields) -> str:
    """Return fields as YAML that `load_protocol` reads back unchanged."""
    return yaml.dump(mapping, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6)


def freeze(name: str, protocol: Protocol, rehearsal: str, description: str) -> Path:
    """Write `protocol` to configs/protocols/ under a new name, and return the file's path."""
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name) or name in ("working", UNFROZEN) or len(name) > 60:
        raise BadInput(
            f"{name} cannot name a protocol. Use lower case, digits and hyphens, as in my-rule-v1."
        )
    if name in frozen():
        raise BadInput(f"{name} is already frozen, and never changes. Choose a new name.")
    if protocol.label != UNFROZEN:
        raise BadInput(f"This is the same protocol as {protocol.label}. Edit prompts.py, or name a file.")
    values = (name, " ".join(description.split()), protocol.fingerprint, rehearsal)
    labels = dict(zip(LABELS, values, strict=True))
    path = PROTOCOLS / f"{name}.yaml"
    text = f"# Frozen: never edit this file.\n{to_yaml(labels)}\n{to_yaml(protocol.mapping)}"
    path.write_text(text, encoding="utf-8", newline="\n")
    with contextlib.suppress(BadInput):
        if load_protocol(str(path)).fingerprint == protocol.fingerprint:
            frozen.cache_clear()
            return path
    path.unlink()
    raise BadInput("This protocol does not read back the same from YAML. Remove its control codes.")
