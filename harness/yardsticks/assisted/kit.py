"""Adds to the vision-only kit the aids that a protocol switches on.

Every word that the model sees comes from the protocol.
"""

import re
from dataclasses import dataclass, replace

from harness.games.reading import Adapter, Reading
from harness.loop import Part, Refused, Result, State, VisionKit, schema, text_part
from harness.notebooks import Sections, object_in
from harness.yardsticks.assisted.navigation import GameView, Walk
from harness.yardsticks.assisted.overlay import draw_overlay
from harness.yardsticks.assisted.settings import REQUIRED_NAMES, settings_with_words
from harness.yardsticks.kits import Access, read_settings

BADGE = re.compile(r"badge\d?")


@dataclass
class ReminderCounts:
    """The number of turns since the player last moved, and since the knowledge base last changed.

    These are counts and not turn numbers, because a fork numbers its turns afresh.
    """

    still: int = 0
    unedited: int = 0
    tile: list[str | int] | None = None
    counted_at: list[int] | None = None  # the turn, and the turn of the conversation

    @classmethod
    def of(cls, state: State) -> "ReminderCounts":
        """Return the counts that are stored in the state."""
        return cls(**state.kit.get("tally", {}))

    def keep(self, state: State) -> None:
        """Store the counts in the state."""
        state.kit["tally"] = dict(vars(self))

    def count(self, state: State, reading: Reading | None) -> None:
        """Count the turn that is being observed, and start `still` again if the player has moved."""
        if self._is_new_turn(state):
            self.still += 1
            self.unedited += 1
        tile: list[str | int] | None = [reading.map, reading.x, reading.y] if reading else None
        if tile is None or tile != self.tile:
            self.still = 0
        self.tile, self.counted_at = tile, [state.turn, state.conversation_turns]

    def _is_new_turn(self, state: State) -> bool:
        """Return False if this turn has been counted already, as it has after a rejected request.

        A fork from turn 1 repeats the turn's number, so the conversation's length is checked too.
        """
        if self.counted_at is None:
            return False
        turn, conversation_turns = self.counted_at
        return state.turn != turn or state.conversation_turns > conversation_turns


def _is_due(turns: int, interval: int) -> bool:
    return turns > 0 and turns % interval == 0


class AssistedKit(VisionKit):
    """A kit that can add a tile overlay, a reading of memory, a pathfinder and a knowledge base."""

    def __init__(self, access: Access, adapter: Adapter) -> None:
        rules, self.words = access.protocol.rules, access.protocol.mapping["yardstick"]
        settings = read_settings(settings_with_words(), self.words, REQUIRED_NAMES)
        self.adapter, self.memory, self.settings = adapter, access.memory, settings
        self.knowledge: Sections | None = None
        if settings.knowledge_base and rules.notes_shown != "never":
            self.knowledge = Sections(rules, self.words)
            rules = replace(
                rules,
                notes_text=self.words["knowledge_text"],
                notes_empty_text=self.words["knowledge_empty_text"],
                notes_size_error=self.knowledge.say("knowledge_size_error"),
            )
        super().__init__(rules, access.game, access.album, access.protocol.tokenizer)
        # navigate_to is of no use to a model that is never told a coordinate.
        self.tells_position = settings.navigate and not (settings.overlay or settings.reading)
        self.system = self._system_prompt()

        if self.knowledge:
            self.tools[1:] = self.knowledge.tools
            del self.handlers["update_notes"]
            self.handlers["update_knowledge_base"] = self.update_knowledge_base
        if settings.navigate:
            x = {"type": "integer", "description": self._word("navigate_x_argument")}
            y = {"type": "integer", "description": self._word("navigate_y_argument")}
            self.tools.append(schema("navigate_to", self._word("navigate_description"), x=x, y=y))
            self.handlers["navigate_to"] = self.navigate_to

    def _word(self, key: str, **values: object) -> str:
        """Return the protocol's text called `key`, with `values` filled in."""
        return self.say(self.words[key], **values)

    def _listed(self, entries: list[str]) -> str:
        return str(self.words["list_separator"].join(entries) or self.words["empty_list_text"])

    def _system_prompt(self) -> str:
        settings = self.settings
        applies = {
            "tiles_help": settings.overlay or settings.reading or settings.navigate,
            "overlay_help": settings.overlay,
            "reading_help": settings.reading,
            "position_help": self.tells_position,
            "navigate_help": settings.navigate,
            "knowledge_help": self.knowledge is not None,
            "notebook_help": "update_notes" in self.handlers and self.knowledge is None,
            "game_facts_help": settings.game_facts,
            "nicknames_help": settings.nicknames,
        }
        parts = {name: self._word(name) if on else "" for name, on in applies.items()}
        return re.sub(r"\n{3,}", "\n\n", self.say(self.rules.system_prompt, **parts)).strip()

    def look(self) -> GameView:
        """Read the player's surroundings from game memory."""
        reading = self.adapter.read(self.memory)
        is_free = reading is not None and reading.mode == "world"
        return GameView(reading, (is_free and self.adapter.terrain(self.memory)) or {})

    def observe(self, state: State) -> list[Part]:
        """Return the turn's message: the vision-only one, followed by each aid that is on."""
        view = self.look()
        # Notes from a user or a parent run are shown as sections at once, but stored so only when changed.
        notes = self.knowledge.join(self._sections(state)) if self.knowledge else state.notes
        parts = super().observe(replace(state, notes=notes))
        if self.settings.overlay:
            parts += self._overlay(view)
        remarks = [self._reading(view.reading), *self._reminders(state, view.reading)]
        return [*parts, *(text_part(remark) for remark in remarks if remark)]

    def _overlay(self, view: GameView) -> list[Part]:
        if not (view.reading and view.terrain):
            return [text_part(self._word("no_overlay_text"))]
        picture = draw_overlay(self.game.screen(), view.reading, view.terrain, self.adapter.player_at)
        image = self.image_part(picture) | {"scale": self.settings.overlay_scale}
        return [text_part(self._word("overlay_text")), image]

    def _reading(self, now: Reading | None) -> str:
        if self.tells_position and now:
            return self._word("position_text", x=now.x, y=now.y)
        if not self.settings.reading:
            return ""
        if now is None:
            return self._word("no_reading_text")
        party = [
            self._word("member_text", species=one.species, level=one.level, hp=one.hp, max_hp=one.max_hp)
            for one in now.party
        ]
        bag = [self._word("item_text", item=item, count=count) for item, count in now.bag]
        return self._word(
            "reading_text",
            place=now.place,
            x=now.x,
            y=now.y,
            party=self._listed(party),
            bag=self._listed(bag),
            badges=sum(1 for milestone in now.milestones if BADGE.fullmatch(milestone)),
        )

    def _reminders(self, state: State, now: Reading | None) -> list[str]:
        settings, tally = self.settings, ReminderCounts.of(state)
        tally.count(state, now)
        tally.keep(state)
        due = []
        if settings.stuck_reminder and _is_due(tally.still, settings.stuck_turns):
            due.append(self._word("stuck_text", turns=tally.still))
        reminds_to_edit = self.knowledge and settings.knowledge_reminder
        if reminds_to_edit and _is_due(tally.unedited, settings.knowledge_turns):
            due.append(self._word("knowledge_unused_text", turns=tally.unedited))
        return due

    def _sections(self, state: State) -> dict[str, str]:
        """Return the sections. The state keeps them apart, since the text of one may hold a heading."""
        assert self.knowledge
        kept = dict(state.kit.get("sections", ()))
        return kept if self.knowledge.join(kept) == state.notes else self.knowledge.split(state.notes)

    def update_knowledge_base(self, state: State, arguments: str) -> Result:
        """Handle a call that adds, edits or deletes a section, and start its reminder's count again."""
        assert self.knowledge
        sections = self._sections(state)
        # Adding headings can put given notes over the limit. The model must still be able to shrink them.
        limit = max(self.rules.notes_limit, self.tokenizer.count(self.knowledge.join(sections)))
        result, name = self.knowledge.change(sections, object_in(arguments))
        size = self.store_notes(state, self.knowledge.join(sections), limit)
        state.kit["sections"] = [list(pair) for pair in sections.items()]
        replace(ReminderCounts.of(state), unedited=0).keep(state)
        return Result(self.knowledge.say(result, section=name, size=size))

    def navigate_to(self, state: State, arguments: str) -> Result:
        """Walk towards the tile asked for, and tell the model how the walk ended.

        A well-formed call is valid even if it leads nowhere, as a press against a wall is.
        """
        asked = object_in(arguments)
        x, y = _whole(asked.get("x")), _whole(asked.get("y"))
        if x is None or y is None or len(asked) != 2:
            raise Refused(self._word("navigate_arguments_error"))

        def press(button: str) -> None:
            state.pressed.append(button)
            self.game.press(button)

        walk = Walk(self.look, press, self.rules.max_buttons - len(state.pressed), self.settings)
        outcome = walk.to((x, y))
        tiles = {"x": x, "y": y, "here_x": walk.here[0], "here_y": walk.here[1]}
        told = self._word(f"outcome_{outcome}", **tiles)
        key = "navigate_result" if walk.pressed else "navigate_unmoved_result"
        text = self._word(key, outcome=told, pressed=", ".join(walk.pressed))
        return Result(text, details={"outcome": outcome})


def _whole(value: object) -> int | None:
    """Return the whole number in 12, 12.0 or "12", or None if the value is not one."""
    written = re.fullmatch(r"\s*(-?[0-9]{1,6})(?:\.0+)?\s*", str(value))
    return int(written[1]) if written else None
