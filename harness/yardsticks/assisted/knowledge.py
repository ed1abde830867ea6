"""Gives the model named sections in place of the notebook.

`state.notes` holds the sections as one text, so the log and its readers treat them as notes.
"""

import re
from dataclasses import replace

from harness.loop import Json, Refused, Result, Rules, State, count_tokens, schema
from harness.yardsticks.assisted.settings import AssistedSettings

ACTIONS = ("add", "edit", "delete")
# The name must hold a letter or digit, since a row of a drawn map may begin with "##" too.
HEADING = re.compile(r"^#{1,2} +(?=.*[^\W_])([^#\n]+)$", re.M)
Sections = dict[str, str]


class KnowledgeBase:
    """A notebook that the model changes one section at a time."""

    def __init__(self, rules: Rules, settings: AssistedSettings) -> None:
        self.rules, self.settings = rules, settings

    def tool(self) -> Json:
        """Return the schema of the `update_knowledge_base` tool."""
        words = self.settings

        def argument(description: str) -> Json:
            return {"type": "string", "description": self._say(description)}

        tool = schema(
            "update_knowledge_base",
            self._say(words.knowledge_description),
            action=argument(words.knowledge_action_argument) | {"enum": list(ACTIONS)},
            section=argument(words.knowledge_section_argument),
            text=argument(words.knowledge_text_argument),
        )
        tool["parameters"]["required"].remove("text")
        return tool

    def as_shown(self, state: State) -> State:
        """Return a copy of the state whose notes are laid out as sections.

        Notes from a user or a parent run are shown that way at once, but stored so only at the first change.
        """
        return replace(state, notes=self._render(self._sections(state)))

    def update(self, state: State, arguments: Json) -> Result:
        """Add, edit or delete a section. Raise Refused if the call is invalid or the result too long."""
        words, sections = self.settings, self._sections(state)
        size_before = count_tokens(self._render(sections))
        action, name, text = self._checked(arguments)
        name = _spelling_in(sections, name)
        if action == "add" and name in sections:
            raise Refused(self._say(words.section_exists_error, section=name))
        if action != "add" and name not in sections:
            known = words.listed(list(sections))
            raise Refused(self._say(words.section_missing_error, section=name, sections=known))

        if action == "delete":
            del sections[name]
        else:
            sections[name] = text
        notes = self._render(sections)
        size = count_tokens(notes)
        # Adding headings can put adopted notes over the limit. The model must still be able to shrink them.
        if size > max(self.rules.notes_limit, size_before):
            raise Refused(self._say(words.knowledge_size_error, size=size), tokens=size, chars=len(notes))
        state.kit["sections"] = [list(pair) for pair in sections.items()]
        state.notes = notes
        state.notes_version += 1
        results = (words.section_added_result, words.section_edited_result, words.section_deleted_result)
        return Result(self._say(results[ACTIONS.index(action)], section=name, size=size))

    def _checked(self, arguments: Json) -> tuple[str, str, str]:
        """Return the call's action, section name and text. Raise Refused if one is invalid."""
        words = self.settings
        action, name, text = (arguments.get(key) for key in ("action", "section", "text"))
        action = action.strip().lower() if isinstance(action, str) else None
        if action not in ACTIONS or not set(arguments) <= {"action", "section", "text"}:
            raise Refused(self._say(words.knowledge_arguments_error))
        name = _plain(name) if isinstance(name, str) else ""
        if not 0 < len(name) <= words.section_name_limit:
            raise Refused(self._say(words.section_name_error))
        text = text.strip("\n") if isinstance(text, str) else ""
        if action != "delete" and not text.strip():
            raise Refused(self._say(words.section_text_error))
        return action, name, text

    def _sections(self, state: State) -> Sections:
        kept: Sections = dict(state.kit.get("sections", ()))
        return kept if self._render(kept) == state.notes else self._adopt(state.notes)

    def _adopt(self, notes: str) -> Sections:
        """Split a user's or a parent run's notes into sections at their Markdown headings."""
        sections: Sections = {}
        name = self.settings.untitled_section
        for line in notes.split("\n"):
            heading = HEADING.fullmatch(line)
            if heading and len(title := _plain(heading[1])) <= self.settings.section_name_limit:
                name = _spelling_in(sections, title)
                sections.setdefault(name, "")
            elif name in sections or line.strip():
                sections[name] = sections.get(name, "") + line + "\n"
        return {name: text.strip("\n") for name, text in sections.items()}

    def _render(self, sections: Sections) -> str:
        template = self.settings.section_text
        return "\n\n".join(self.rules.say(template, name=name, text=text) for name, text in sections.items())

    def _say(self, template: str, **values: object) -> str:
        return self.rules.say(template, section_name_limit=self.settings.section_name_limit, **values)


def _plain(name: str) -> str:
    """Return a section's name on one line, without the heading marks that a model may copy."""
    return " ".join(name.lstrip("# ").split())


def _spelling_in(sections: Sections, name: str) -> str:
    """Return the name of the existing section that differs only in case, or else `name`."""
    return next((known for known in sections if known.casefold() == name.casefold()), name)
