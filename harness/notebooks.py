"""Holds the designs of notebook that can stand in for the one that is rewritten whole.

A design says what a call does to the notebook's text. The kit enforces the budget and keeps the versions.
"""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Protocol

from pydantic import BaseModel, ConfigDict, Field, JsonValue, TypeAdapter

from harness.config import validate
from harness.errors import BadInput, HarnessError
from harness.loop import Album, Game, Json, Refused, Result, Rules, State, VisionKit, parse_json, schema
from harness.plugins import code_sha256, described, load_object
from harness.tokens import tokenizer_for

# A design's own help takes the place of this sentence in the system prompt.
REWRITE_HELP = (
    "update_notes replaces the whole notebook with the text you give, so whatever you leave out is lost."
)
UNFIT_ARGUMENTS = (
    "The notebook is unchanged. The arguments must be a complete JSON object that fits the tool."
)
ACTIONS = {"add": "section_added_result", "edit": "section_edited_result", "delete": "section_deleted_result"}
# The name must hold a letter or digit, since a row of a drawn map may begin with "##" too.
HEADING = re.compile(r"^#{1,2} +(?=.*[^\W_])([^#\n]+)$", re.M)
_TEXT_AND_RESULT = TypeAdapter(tuple[str, Annotated[str, Field(min_length=1)]])


class Design(Protocol):
    """A design of notebook: its tools, their words, and what a call does to the text."""

    help: str  # what the system prompt says of the tools
    tools: list[Json]

    def apply(self, notes: str, tool: str, arguments: Json) -> tuple[str, str]:
        """Return the notebook's new text and the call's result, or raise Refused. Keep no state."""


class DesignKit(VisionKit):
    """The vision-only kit, with the tools of a protocol's design in place of update_notes."""

    def __init__(self, rules: Rules, design: Design, game: Game, album: Album) -> None:
        before, found, after = rules.system_prompt.partition(REWRITE_HELP)
        system = f"{before}{design.help}{after}" if found else f"{before}\n{design.help}"
        super().__init__(replace(rules, system_prompt=system), game, album, tokenizer_for(rules))
        self.design, self.tools[1:] = design, design.tools
        self.notes_tools = [tool["name"] for tool in design.tools]
        del self.handlers["update_notes"]
        self.handlers |= {name: partial(self.change_notes, name) for name in self.notes_tools}
        if "update_notes" in self.system + self.rules.summary_prompt and "update_notes" not in self.handlers:
            raise BadInput("The prompts mention update_notes, which this notebook lacks. Reword them.")

    def change_notes(self, tool: str, state: State, arguments: str) -> Result:
        """Apply a call to the notebook, unless the new text would be over the limit."""
        asked = object_in(arguments)
        if not asked and re.search(r"\w", arguments):  # a broken call must not pass for one with no arguments
            raise Refused(UNFIT_ARGUMENTS)
        notes, result = self.design.apply(state.notes, tool, asked)
        if notes != state.notes:  # a design may have a tool that only reads
            self.store_notes(state, notes, self.rules.notes_limit)
        return Result(f"{result} {self.say(self.rules.notes_result, **self.sizes(notes))}".strip())


def reworded(rules: Rules) -> Rules:
    """Return the rules with what their messages say of rewriting the notebook put right for its design."""
    if rules.notebook == "rewrite":
        return rules
    sizes = rules.notes_result.removeprefix("Notebook replaced.").replace("It holds", "The notebook holds")
    return replace(
        rules,
        summary_prompt=rules.summary_prompt.replace("You can rewrite it now.", "You can change it now."),
        notes_result=sizes.strip(),
        notes_size_error=rules.notes_size_error.replace("This text is", "With this change it would be"),
    )


class Append:
    """A notebook that only grows at its end."""

    def __init__(self, rules: Rules, words: Json) -> None:
        self._words = said = {key: rules.say(text) for key, text in words.items()}
        self.help = said["help"]
        text = {"type": "string", "description": said["argument"]}
        self.tools = [schema("append_notes", said["description"], text=text)]

    def apply(self, notes: str, tool: str, arguments: Json) -> tuple[str, str]:
        """Add the call's text on a new line."""
        text = arguments.get("text")
        if len(arguments) != 1 or not isinstance(text, str) or not text.strip():
            raise Refused(self._words["error"])
        return "\n".join(filter(None, [notes, text.strip("\n")])), self._words["result"]


class Sections:
    """A notebook of named sections, which the model adds, edits or deletes one at a time."""

    def __init__(self, rules: Rules, words: Json) -> None:
        self._rules, self._words, self.help = rules, words, words.get("help", "")
        action, section, text = (
            {"type": "string", "description": self.say(f"knowledge_{name}_argument")}
            for name in ("action", "section", "text")
        )
        arguments: Json = {"action": action | {"enum": list(ACTIONS)}, "section": section, "text": text}
        self.tools = [schema("update_knowledge_base", self.say("knowledge_description"), **arguments)]
        self.tools[0]["parameters"]["required"].remove("text")

    def say(self, key: str, **values: object) -> str:
        """Return the words called `key`, with `values` filled in."""
        limit = self._words["section_name_limit"]
        return self._rules.say(self._words[key], section_name_limit=limit, **values)

    def apply(self, notes: str, tool: str, arguments: Json) -> tuple[str, str]:
        """Change one section. A heading in its text is lowered to ###, so that it starts no other section."""
        sections = self.split(notes)
        result, name = self.change(sections, arguments)
        if not HEADING.fullmatch(f"## {name}"):
            raise Refused(self.say("section_name_error"))
        if name in sections:
            sections[name] = HEADING.sub(r"### \1", sections[name])
        return self.join(sections), self.say(result, section=name)

    def change(self, sections: dict[str, str], arguments: Json) -> tuple[str, str]:
        """Change one of `sections`, and return the key of the result's words and the section's name.

        Raise Refused if the call is invalid.
        """
        action, name, text = self._checked(arguments)
        name = _spelling_in(sections, name)
        if action == "add" and name in sections:
            raise Refused(self.say("section_exists_error", section=name))
        if action != "add" and name not in sections:
            known = self._words["list_separator"].join(sections) or self._words["empty_list_text"]
            raise Refused(self.say("section_missing_error", section=name, sections=known))
        if action == "delete":
            del sections[name]
        else:
            sections[name] = text
        return ACTIONS[action], name

    def _checked(self, arguments: Json) -> tuple[str, str, str]:
        """Return the call's action, section name and text. Raise Refused if one is invalid."""
        action, name, text = (arguments.get(key) for key in ("action", "section", "text"))
        action = action.strip().lower() if isinstance(action, str) else ""
        if action not in ACTIONS or not set(arguments) <= {"action", "section", "text"}:
            raise Refused(self.say("knowledge_arguments_error"))
        name = _plain(name) if isinstance(name, str) else ""
        if not 0 < len(name) <= self._words["section_name_limit"]:
            raise Refused(self.say("section_name_error"))
        text = text.strip("\n") if isinstance(text, str) else ""
        if action != "delete" and not text.strip():
            raise Refused(self.say("section_text_error"))
        return action, name, text

    def split(self, notes: str) -> dict[str, str]:
        """Split a notebook into sections at its Markdown headings."""
        sections: dict[str, str] = {}
        name = self._words["untitled_section"]
        for line in notes.split("\n"):
            heading = HEADING.fullmatch(line)
            if heading and len(title := _plain(heading[1])) <= self._words["section_name_limit"]:
                name = _spelling_in(sections, title)
                sections.setdefault(name, "")
            elif name in sections or line.strip():
                sections[name] = sections.get(name, "") + line + "\n"
        return {name: text.strip("\n") for name, text in sections.items()}

    def join(self, sections: dict[str, str]) -> str:
        """Return sections as the one text that the model is shown and the log stores."""
        return "\n\n".join(self.say("section_text", name=name, text=text) for name, text in sections.items())


# The words of each are in configs/notebooks/.
DESIGNS: dict[str, Callable[[Rules, Json], Design]] = {"append": Append, "sections": Sections}


class _Tool(BaseModel):
    """A tool that an outside design must declare in a form that every provider takes."""

    model_config = ConfigDict(extra="forbid")

    name: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_-]{0,63}$")
    description: str
    parameters: dict[str, JsonValue]


class _Declared(BaseModel):
    """The attributes that an outside design must declare."""

    help: str = Field(min_length=1)
    tools: list[_Tool] = Field(min_length=1)
    apply: Callable[..., object]


class Outside:
    """A user's design, which gets only arguments that fit its tools, and whose faults stop the run."""

    def __init__(self, rules: Rules, spec: str, sha256: str | None) -> None:
        from jsonschema import Draft202012Validator as Validator

        if code_sha256(spec) != sha256:
            raise BadInput(
                f"The notebook {spec} is missing, or has changed since this run began. Put the file that the "
                "run was played with there, or in the working folder."
            )
        self._spec, self._make = spec, load_object(spec)
        try:
            design = self._make()
            declared = validate(_Declared, {key: getattr(design, key) for key in _Declared.model_fields})
            self.help = declared.help
            self.tools = [json.loads(rules.say(tool.model_dump_json())) for tool in declared.tools]
            for tool in declared.tools:
                Validator.check_schema(tool.parameters)
        except Exception as error:
            raise BadInput(
                f"{spec} is no notebook design: {described(error)}. See docs/notebooks.md."
            ) from None
        self._validators = {tool.name: Validator(tool.parameters) for tool in declared.tools}
        if len(self._validators) < len(self.tools) or "press_buttons" in self._validators:
            raise BadInput(f"{spec} must give each tool a name of its own, and none press_buttons.")

    def apply(self, notes: str, tool: str, arguments: Json) -> tuple[str, str]:
        """Return what the design returns. Raise HarnessError if it fails, since going on would hide that."""
        try:
            if not self._validators[tool].is_valid(arguments):
                raise Refused(UNFIT_ARGUMENTS)
            # Each call gets a new object, since state that it kept would be lost by a resume.
            return _TEXT_AND_RESULT.validate_python(self._make().apply(notes, tool, arguments))
        except Refused:
            raise
        except Exception as error:
            raise HarnessError(
                f"The notebook {self._spec} failed: {described(error)}. `apply` must return two strings or "
                "raise Refused. To go on, fix a copy of the file, and fork with a --protocol that names it."
            ) from None


def object_in(arguments: str) -> Json:
    """Return the JSON object in a call's arguments, or an empty one if there is none."""
    value = parse_json(arguments)
    if isinstance(value, str):  # some models encode the JSON twice
        value = parse_json(value)
    return value if isinstance(value, dict) else {}


def _plain(name: str) -> str:
    """Return a section's name on one line, without the heading marks that a model may copy."""
    return " ".join(name.lstrip("# ").split())


def _spelling_in(sections: dict[str, str], name: str) -> str:
    """Return the name of the existing section that differs only in case, or else `name`."""
    return next((known for known in sections if known.casefold() == name.casefold()), name)
