"""Shows the explorer a reading of game memory on each turn.

This is apart from the player, which must import nothing that knows a game's world.
"""

from pydantic import BaseModel, ConfigDict

from harness.games.reading import Adapter
from harness.loop import Part, State, VisionKit, text_part
from harness.yardsticks.explorer.player import describe
from harness.yardsticks.kits import Access, read_settings


class ExplorerSettings(BaseModel):
    """The `yardstick` mapping of an explorer protocol."""

    model_config = ConfigDict(extra="forbid")

    kind: str
    reading_text: str
    no_reading_text: str


class ExplorerKit(VisionKit):
    """The vision-only kit, with a reading of game memory after each screenshot. It never shows terrain."""

    def __init__(self, access: Access, adapter: Adapter) -> None:
        super().__init__(access.protocol.rules, access.game, access.album, access.protocol.tokenizer)
        self._read, self._memory = adapter.read, access.memory
        settings = access.protocol.mapping["yardstick"]
        self._settings = read_settings(ExplorerSettings, settings, {"reading_text": ["{reading}"]})
        self.tools[0]["parameters"]["properties"]["buttons"]["maxItems"] = self.rules.max_buttons

    def observe(self, state: State) -> list[Part]:
        if reading := self._read(self._memory):
            text = self.say(self._settings.reading_text, reading=describe(reading))
        else:
            text = self.say(self._settings.no_reading_text)
        return [*super().observe(state), text_part(text)]
