"""Chooses the explorer's buttons in text, menus and battles."""

import re
from random import Random
from typing import NamedTuple

from pydantic import BaseModel

from harness.games.reading import Reading
from harness.yardsticks.explorer.atlas import JsonSet

# The explorer refuses entries and questions with these words. It cannot type, so it refuses nicknames too.
HARMFUL = re.compile(r"\b(toss|throw|discard|release|released|sell|deposit|trade|nickname)\b", re.I)
KEY_WORD = re.compile(r"\b[A-Z]{2,}\b")
# These words show how well a move worked. An untried move ranks between a good one and a plain one.
PRAISE = re.compile(r"mighty|super\s+effective", re.I)
SCORN = re.compile(r"feeble|not very|n't affect|no PP|disabled|nothing happened", re.I)
GOOD, UNTRIED, PLAIN, BAD = 2, 1, 0, -1
HEAD_START = 3  # how many more times an entry is tried if it repeats a word that was heard
MOST_CHOICES = 12  # choices made in menus outside a battle, before it starts backing out
FIT_TO_FIGHT = 0.7  # the share of full health below which it tries to run
SQUARE_MENU = ("FIGHT", "PKMN", "ITEM", "RUN")


class Choice(NamedTuple):
    """The buttons for one turn, and the reason that the explorer gives for them."""

    why: str
    buttons: list[str]


class MenuMemory(BaseModel):
    """What the explorer has heard, which menu entries it has tried, and which battle moves work."""

    heard: JsonSet[str] = {"YES"}
    tries: dict[str, int] = {}  # by question and entry
    worth: dict[str, int] = {}  # each battle move's worth, by the same key
    # The fields below are cleared when the player is back on the map.
    last_move: str | None = None
    last_text: str = ""
    choices: int = 0
    tried_running: bool = False

    def see(self, now: Reading | None) -> None:
        """Learn key words from text, and a move's worth from what the battle says of it."""
        if now is None:
            return
        if now.mode == "world":
            self.last_move, self.last_text, self.choices, self.tried_running = None, "", 0, False
        elif now.options:
            self.last_move = None
        elif now.mode == "text":
            self.heard.update(KEY_WORD.findall(now.text))
        elif self.last_move and (PRAISE.search(now.text) or SCORN.search(now.text)):
            self.worth[self.last_move] = GOOD if PRAISE.search(now.text) else BAD
            self.last_move = None

    def did(self, now: Reading | None, buttons: list[str]) -> None:
        """Remember which entry these buttons chose, if they chose one."""
        if now is None or now.mode == "world":
            return
        if not now.options:
            self.last_text = now.text
            return
        chosen = [
            entry for index, entry in enumerate(now.options) if buttons == [*_moves_to(now, index), "a"]
        ]
        for entry in chosen:
            self.last_text = ""
            if now.mode != "battle":
                self.tries[_key(now, entry)] = self.tries.get(_key(now, entry), 0) + 1
                self.choices += 1
            elif "FIGHT" in now.options:
                self.tried_running |= entry == "RUN"
            else:
                self.last_move = _key(now, entry)
                self.worth[self.last_move] = PLAIN


def respond(habits: MenuMemory, now: Reading, temperament: int, dice: Random) -> Choice:
    """Choose the buttons for a screen of text, a menu or a battle."""
    # A long question has scrolled away by the time its answers show.
    asked = f"{habits.last_text} {now.text}" if "YES" in now.options else now.text
    if HARMFUL.search(asked):
        return Choice("Not agreeing to that.", ["b"])
    if not now.options:
        if now.mode == "text" or now.text:
            stuck = now.text == habits.last_text and now.mode == "battle"
            return Choice("Reading on.", [dice.choice(("a", "b", "down")) if stuck else "a"])
        keys = ("a", "b", "down") if now.mode == "battle" else ("b",)
        return Choice("Nothing here can be read.", [dice.choice(keys)])

    safe = [entry for entry in now.options if not HARMFUL.search(entry)]
    if not safe or (habits.choices >= MOST_CHOICES and dice.random() < 0.8):
        return Choice("Leaving this menu.", ["b"])
    if now.mode == "battle":
        entry = _battle_entry(habits, now, safe, dice)
    else:
        # The turn's dice are not used, as the choice must stay the same while the cursor moves to it.
        Random(f"{temperament} {now.text}").shuffle(safe)
        entry = min(safe, key=lambda entry: _times_tried(habits, now, entry))
    moves = _moves_to(now, now.options.index(entry))
    if moves and len(safe) < len(now.options):
        return Choice(f"Moving to {entry}, to confirm it once the cursor is seen there.", moves)
    return Choice(f"Choosing {entry}.", [*moves, "a"])


def _times_tried(habits: MenuMemory, now: Reading, entry: str) -> int:
    """Return how often an entry was tried, less a head start if it repeats a word that was heard."""
    return habits.tries.get(_key(now, entry), 0) - HEAD_START * (entry in habits.heard)


def _battle_entry(habits: MenuMemory, now: Reading, entries: list[str], dice: Random) -> str:
    """Return the best move or, in the main menu, FIGHT. If the leader is hurt, try RUN once."""
    if "FIGHT" not in entries:
        dice.shuffle(entries)
        return max(entries, key=lambda entry: habits.worth.get(_key(now, entry), UNTRIED))
    hurt = any(member.hp < FIT_TO_FIGHT * member.max_hp for member in now.party[:1])
    return "RUN" if hurt and "RUN" in entries and not habits.tried_running else "FIGHT"


def _key(now: Reading, entry: str) -> str:
    return f"{now.text}|{entry}"


def _moves_to(now: Reading, index: int) -> list[str]:
    """Return the presses that move the cursor to the entry at `index`."""
    columns = 2 if now.options == SQUARE_MENU else 1
    (row, column), (to_row, to_column) = divmod(now.cursor or 0, columns), divmod(index, columns)
    down, right = to_row - row, to_column - column
    return ["down"] * down + ["up"] * -down + ["right"] * right + ["left"] * -right
