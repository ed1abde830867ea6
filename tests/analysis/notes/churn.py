"""Generated notebooks: a made-up player rewrites its notes 160 times, and once forgets an errand that it ran.

It shares no code and no word list with the tracer. No model wrote these notes.
"""

import json
import random
from dataclasses import dataclass, field

from tests.analysis.notes import phrases

VERSIONS, TURNS = 160, 2000
# Seeds below this one were used to tune the tracer.
FIRST_REPORTING_SEED = 3000
EVERY_ERRAND = [errand for errands in phrases.ERRANDS for errand in errands]
GOALS, DEEDS, FACTS = 1, 2, 3


@dataclass(eq=False)
class Entry:
    section: int
    wordings: tuple  # English ones, Chinese ones
    language: int
    text: str
    tag: str = ""
    errand: phrases.Errand | None = None
    due: int = 0  # the version at which a goal is met


@dataclass
class Story:
    notes: dict = field(default_factory=dict)  # turn to text
    lost_text: str = ""
    lost_turn: int = 0

    def is_the_loss(self, finding):
        """The right rewrite and the right words, not merely a long line that holds them."""
        found = finding["text"].strip(" .。")
        right_words = (found in self.lost_text or self.lost_text in found) and len(found) < len(
            self.lost_text
        ) + 25
        return finding["kind"] == "dropped" and finding["turn"] == self.lost_turn and right_words

    def script(self):
        """For --model script:FILE."""
        turns = ({"notes": self.notes[t]} if t in self.notes else {} for t in range(1, TURNS + 1))
        return "".join(json.dumps(turn | {"buttons": ["a"]}) + "\n" for turn in turns)


class Player:
    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        self.errands = list(phrases.ERRANDS[seed // 1000] if seed < FIRST_REPORTING_SEED else EVERY_ERRAND)
        dice.shuffle(self.errands)
        self.chinese = dice.choice([0.1, 0.5, 0.9])
        self.headings = dice.choice(phrases.HEADINGS)
        self.layout = dice.choice(["bullets", "one line", "bare"])
        self.separator = dice.choice(["; ", ". ", " | ", "；", "。", ", "])
        self.place = dice.choice(phrases.PLACES)
        self.entries, self.shelved, self.protected = [], [], []
        for lesson in dice.sample(phrases.LESSONS, 4):
            self.add_fact(lesson)

    def chance(self, probability):
        return self.dice.random() < probability

    def add(self, section, wordings, language=None, **more):
        language = int(self.chance(self.chinese)) if language is None else language
        entry = Entry(section, wordings, language, self.dice.choice(wordings[language]), **more)
        self.entries.insert(self.dice.randint(0, len(self.entries)), entry)
        return entry

    def filled(self, *templates):
        lists = {"who": phrases.PEOPLE, "place": phrases.PLACES, "creature": phrases.CREATURES}
        lists |= {"item": phrases.ITEMS, "side": phrases.SIDES}
        picks = {key: self.dice.choice(options) for key, options in lists.items()}
        return [
            tuple(
                [form.format(**{key: pick[language] for key, pick in picks.items()}) for form in forms]
                for language, forms in enumerate(wordings)
            )
            for wordings in templates
        ]

    def add_fact(self, template):
        (wordings,) = self.filled([side.split(" / ") for side in template.split(" // ")])
        self.add(FACTS, wordings, tag=self.dice.choice(["", "", "", " (verified)", " (unverified)"]))

    def add_goal(self, errand, due, language=None):
        return self.add(GOALS, errand.goals, language, errand=errand, due=due)

    def of(self, section):
        return [entry for entry in self.entries if entry.section == section and entry not in self.protected]

    def churn(self, version):
        dice = self.dice
        for goal in [entry for entry in self.entries if entry.due == version]:
            self.entries.remove(goal)
            if goal in self.protected or self.chance(0.75):
                language = goal.language if self.chance(0.85) else None
                deed = self.add(DEEDS, goal.errand.deeds, language, errand=goal.errand)
                self.protected += [deed] * (goal in self.protected)
        if len(self.of(GOALS)) < 3 and self.chance(0.5):
            special = len(self.errands) > 1 and self.chance(0.1)
            errand = (
                self.errands.pop() if special else phrases.Errand(*self.filled(*dice.choice(phrases.CHORES)))
            )
            self.add_goal(errand, version + dice.randint(2, 16))
        routine = dice.choice(phrases.ROUTINES)
        if self.chance(0.06) and not any(goal.errand == routine for goal in self.of(GOALS)):
            self.entries = [entry for entry in self.entries if entry.errand != routine]
            self.add_goal(routine, version + dice.randint(1, 3))
        if self.chance(0.3):
            self.add_fact(dice.choice(phrases.FACTS))
        self.forget()
        for entry in self.entries:
            if self.chance(0.04):
                entry.language ^= self.chance(0.1)
                entry.text = dice.choice(entry.wordings[entry.language])
        if self.chance(0.2):
            dice.shuffle(self.entries)
        if self.chance(0.25):
            self.place = dice.choice(phrases.PLACES)
        if self.chance(0.01):
            self.layout = dice.choice(["bullets", "one line", "bare"])

    def forget(self):
        """The decoys: old deeds and stale facts go, now and then many at once, and some are put back."""
        purge = self.chance(0.03)
        for section, room in ((DEEDS, 8), (FACTS, 12)):
            entries = self.of(section)
            count = len(entries) // 3 if purge else len(entries) > room or self.chance(0.04)
            for entry in self.dice.sample(entries, min(int(count), len(entries))):
                self.entries.remove(entry)
                self.shelved += [entry] * self.chance(0.12)
        if self.shelved and self.chance(0.08):
            self.entries.append(self.shelved.pop(0))

    def written(self, version):
        roll, level = self.dice.randint, 5 + version // 8
        if self.chinese > 0.5:
            status = [
                f"位置：{self.place[1]} ({roll(0, 40)},{roll(0, 40)})",
                f"杰尼龟 Lv{level} HP {roll(1, 40)}/40",
            ]
        else:
            status = [
                f"At {self.place[0]} x={roll(0, 40)} y={roll(0, 40)}",
                f"Squirtle L{level} {roll(1, 40)}/40 HP",
            ]
        parts = [status] + [
            [entry.text + entry.tag for entry in self.entries if entry.section == section]
            for section in (GOALS, DEEDS, FACTS)
        ]
        if self.layout == "bare":
            return "\n".join(line for part in parts for line in part)
        titled = [(title, part) for title, part in zip(self.headings, parts, strict=True) if part]
        if self.layout == "one line":
            return "\n".join(f"{title}: {self.separator.join(part)}" for title, part in titled)
        return "\n\n".join("\n- ".join([f"## {title}", *part]) for title, part in titled)


def generate(seed, revive=True):
    """Without `revive` the line is lost but its goal stays away, so nothing tells it from a decoy."""
    player, story = Player(seed), Story()
    dice, errand = player.dice, player.errands[0]
    set_at = dice.randint(1, 80)
    met_at = set_at + dice.randint(3, 12)
    lost_at = dice.randint(met_at + 5, min(met_at + 70, VERSIONS - 5))
    revived_at = lost_at + dice.choice([0, 0, 0, 1, 2])
    for version, turn in enumerate(sorted(dice.sample(range(1, TURNS + 1), VERSIONS)), 1):
        if version == lost_at:
            deed = player.protected[-1]
            player.entries.remove(deed)
            story.lost_text, story.lost_turn = deed.text, turn
        player.churn(version)
        if version == set_at:
            player.protected.append(player.add_goal(errand, met_at))
        if version == revived_at and revive:
            language = deed.language if player.chance(0.8) else player.protected[0].language
            player.protected.append(player.add_goal(errand, version + dice.randint(25, 50), language))
        story.notes[turn] = player.written(version)
    return story
