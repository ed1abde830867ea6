"""Holds the designs of notebook other than the one that is rewritten whole."""

import re

from harness.loop import Json, Refused, Rules, parse_json, schema

ACTIONS = {"add": "section_added_result", "edit": "section_edited_result", "delete": "section_deleted_result"}
# The name must hold a letter or digit, since a row of a drawn map may begin with "##" too.
HEADING = re.compile(r"^#{1,2} +(?=.*[^\W_])([^#\n]+)$", re.M)


class Sections:
    """A notebook of named sections, which the model adds, edits or deletes one at a time."""

    def __init__(self, rules: Rules, words: Json) -> None:
        self._rules, self._words = rules, words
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
