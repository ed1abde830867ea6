"""Named sections in place of the notebook. `state.notes` mirrors them, for the log and its readers."""

import re
from dataclasses import replace

from harness.loop import Json, Refused, Result, Rules, State, count_tokens, schema
from harness.yardsticks.assisted.settings import Settings

ACTIONS = ("add", "edit", "delete")
# The name must hold a letter or digit, since a row of a drawn map may begin with "##" too.
HEADING = re.compile(r"^#{1,2} +(?=.*[^\W_])([^#\n]+)$", re.M)
Sections = dict[str, str]


class KnowledgeBase:
    def __init__(self, rules: Rules, settings: Settings) -> None:
        self.rules, self.settings = rules, settings

    def tool(self) -> Json:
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
        """Notes from elsewhere are shown as sections at once, and stored so at the first change."""
        return replace(state, notes=self._render(self._sections(state)))

    def update(self, state: State, arguments: Json) -> Result:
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
        # Headings can tip notes from elsewhere over the limit, and they must still be able to shrink.
        if size > max(self.rules.notes_limit, size_before):
            raise Refused(self._say(words.knowledge_size_error, size=size), tokens=size, chars=len(notes))
        state.kit["sections"] = [list(pair) for pair in sections.items()]
        state.notes = notes
        state.notes_version += 1
        results = (words.section_added_result, words.section_edited_result, words.section_deleted_result)
        return Result(self._say(results[ACTIONS.index(action)], section=name, size=size))

    def _checked(self, arguments: Json) -> tuple[str, str, str]:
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
        """A user's or a parent run's notes, cut at their Markdown headings."""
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
    """On one line, and without the heading's marks, which a model may copy from what it is shown."""
    return " ".join(name.lstrip("# ").split())


def _spelling_in(sections: Sections, name: str) -> str:
    return next((known for known in sections if known.casefold() == name.casefold()), name)
