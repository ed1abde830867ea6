"""A second generator of notebooks, written without sight of the tracer or of churn.py.

A player works through quests. Each goal becomes a record when it is done, and old records and
map facts make way for new ones. One record is lost on purpose, and its goal is taken up again.
"""

import random
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from tests.analysis.notes.churn import Story

VERSIONS = 160
STYLES = ("checklist", "free", "run-on")
LANGUAGES = ("english", "chinese", "mixed")
SIDES = ("north|北", "south|南", "east|东", "west|西")
# How many records, lessons and map facts a notebook has room for.
ROOM = {"checklist": (4, 4, 3), "free": (9, 10, 36), "run-on": (6, 6, 9)}


@cache
def wording(half):
    path = Path(__file__).with_name("wording") / f"{half}.yaml"
    return yaml.safe_load(path.read_text(encoding="utf-8"))


@dataclass(eq=False)
class Note:
    ways: list  # phrasings: a list in English and a list in Chinese
    language: int
    way: int
    sure: bool | None  # None if it has no confidence tag
    hidden_until: int = 0

    @property
    def text(self):
        ways = self.ways[self.language]
        return ways[self.way % len(ways)]


@dataclass
class Journey(Story):
    style: str = ""
    language: str = ""
    goal_was_noted: bool = True
    record_returns: bool = False
    revived_text: str = ""


class Player:
    def __init__(self, seed, half, revive):
        self.random = random.Random(f"{half} {seed}")
        self.words = wording(half)
        self.revive = revive
        self.journey = Journey(
            style=STYLES[seed % 3],
            language=LANGUAGES[seed // 3 % 3],
            goal_was_noted=self.chance(0.75),
            record_returns=self.chance(0.5),
        )
        self.tagged = self.chance(0.5)
        self.head_language = self.pick_language()
        self.head_form = self.random.choice(["## {}", "{}:", "**{}**", "【{}】"])
        self.bullet = self.random.choice(["- ", "* ", "", "{}. "])
        self.joiner = self.random.choice(["; ", ". ", " | "]), self.random.choice("；。")
        self.goals, self.records, self.lessons, self.facts = [], [], [], []
        self.chore = self.chore_note = None
        self.version = self.place = 0

    def chance(self, probability):
        return self.random.random() < probability

    def pick_language(self):
        return {"english": 0, "chinese": 1}.get(self.journey.language, int(self.chance(0.5)))

    def note(self, english, chinese):
        sure = self.chance(0.5) if self.tagged and self.chance(0.6) else None
        ways = [english.split("|"), chinese.split("|")]
        return Note(ways, self.pick_language(), self.random.randrange(6), sure)

    def play(self):
        quests = self.random.sample(self.words["quests"], 12)
        ends = sorted(self.random.sample(range(4, VERSIONS, 4), len(quests)))
        planted = self.random.choice([i for i, end in enumerate(ends) if end < VERSIONS - 25])
        lost_at = min(ends[planted] + self.random.randint(4, 45), VERSIONS - 8)
        revived_at = lost_at + self.random.choice([0, 0, 0, 0, 1, 2])
        noticed_at = lost_at + self.random.randint(20, 45)
        goals = [self.note(quest[0], quest[2]) for quest in quests]
        records = [self.note(quest[1], quest[3]) for quest in quests]
        goal, record = goals[planted], records[planted]
        for each_goal, each_record in zip(goals, records, strict=True):
            if self.chance(0.85):
                each_record.language = each_goal.language
        turn = 0
        for self.version in range(VERSIONS):
            turn += self.random.randint(2, 23)
            for index, end in enumerate(ends):
                start = ends[index - 1] if index else 0
                if self.version == start and (index != planted or self.journey.goal_was_noted):
                    self.goals.append(goals[index])
                if self.version == end:
                    self.goals = [each for each in self.goals if each is not goals[index]]
                    self.records.append(records[index])
            if self.version == lost_at:
                self.journey.lost_turn, self.journey.lost_text = turn, self.shown([record])[0]
                self.records.remove(record)
            self.churn(spared=record)
            if self.version == revived_at and self.revive:
                goal.way += self.random.choice([0, 0, 1, 2])
                self.goals.insert(0, goal)
                self.journey.revived_text = goal.text
            if self.version == noticed_at:
                self.goals = [each for each in self.goals if each is not goal]
                if self.journey.record_returns:
                    record.way += self.random.randrange(2)
                    self.records.append(record)
            self.journey.notes[turn] = self.write()
        return self.journey

    def churn(self, spared):
        self.learn()
        self.do_chores()
        rooms = ROOM[self.journey.style]
        for notes, room in zip((self.records, self.lessons, self.facts), rooms, strict=True):
            if len(notes) > room and self.chance(0.6):
                while len(notes) > room:
                    oldest = [note for note in notes if note is not spared][:3]
                    notes.remove(oldest[0] if self.chance(0.7) else self.random.choice(oldest))
        rewording = 0.4 if self.chance(0.04) else 0.02
        for note in self.goals + self.records + self.lessons + self.facts:
            if self.chance(rewording):
                note.way += 1
                if self.chance(0.1):
                    note.language = self.pick_language()
            if note.sure is False and self.chance(0.06):
                note.sure = True
            if note is not spared and note not in self.goals and self.chance(0.006):
                note.hidden_until = self.version + self.random.choice([1, 1, 2, 3, 6])

    def learn(self):
        if self.chance(0.1):
            self.place = (self.place + self.random.choice([1, 1, 1, -1])) % 14
        if self.version < 3 or self.chance(0.1):
            lesson = self.note(*self.random.choice(self.words["lessons"]))
            if all(lesson.ways != known.ways for known in self.lessons):
                self.lessons.append(lesson)
        for _ in range(3 if self.journey.style == "free" else 1):
            if self.chance(0.3):
                self.facts.append(self.note(*self.fill(self.random.choice(self.words["facts"]))))

    def fill(self, templates):
        slots = {
            "place": self.words["places"][self.place],
            "thing": self.random.choice(self.words["things"]),
            "side": self.random.choice(SIDES),
        }
        n = self.random.randint(2, 15)
        return [
            template.format(n=n, **{key: both.split("|")[language] for key, both in slots.items()})
            for language, template in enumerate(templates)
        ]

    def do_chores(self):
        if self.chore_note in self.goals:
            if self.chance(0.4):
                self.goals.remove(self.chore_note)
                self.chore_note = self.note(self.chore[1], self.chore[3])
        elif self.chore_note:
            if self.chance(0.25):
                self.chore_note = None
        elif self.chance(0.2):
            self.chore = self.random.choice(self.words["chores"])
            self.chore_note = self.note(self.chore[0], self.chore[2])
            self.goals.append(self.chore_note)

    def status(self):
        language, roll = self.head_language, self.random.randint
        where = ["{place}, near {thing}, facing {side}", "{place}，{thing}附近，面朝{side}"]
        place = [f"{self.fill(where)[language]} ({roll(1, 40)},{roll(1, 40)})"]
        party = []
        for index, names in enumerate(self.words["party"][: 1 + self.version // 35]):
            level = 5 + self.version // 6 - 2 * index
            name = names.split("|")[language]
            party.append(f"{name} Lv{level} HP {roll(1, level * 3)}/{level * 3}")
        party.append([f"Money ${roll(1, 90) * 50}", f"金钱{roll(1, 90) * 50}元"][language])
        return place, party

    def shown(self, notes):
        return [
            note.text if note.sure is None else f"{note.text} {self.words['tags'][note.language][note.sure]}"
            for note in notes
            if note.hidden_until <= self.version
        ]

    def write(self):
        place, party = self.status()
        records = self.shown(self.records)
        if self.chore_note and self.chore_note not in self.goals:
            records += self.shown([self.chore_note])
        sections = {"place": place, "goal": self.shown(self.goals), "party": party}
        sections["lessons"] = self.shown(self.lessons)
        if self.journey.style == "checklist":
            # With four fixed heads, records go under the goal or among the lessons.
            sections["goal" if self.bullet == "- " else "lessons"] += records
            sections["lessons"] += self.shown(self.facts)
        else:
            sections |= {"progress": records, "map": self.shown(self.facts)}
        written = [self.section(key, lines) for key, lines in sections.items() if lines]
        if self.journey.style != "checklist" and self.chance(0.1):
            self.random.shuffle(written)
        return "\n".join(written)

    def section(self, key, lines):
        if self.chance(0.15):
            self.random.shuffle(lines)
        head = self.words["heads"][key][self.head_language]
        if self.journey.style == "run-on":
            colon = (": ", "：")[self.head_language]
            return head + colon + self.joiner[self.head_language].join(lines)
        bullets = [self.bullet.format(number) + line for number, line in enumerate(lines, 1)]
        return "\n".join([self.head_form.format(head), *bullets])


def journey(seed, half="tuning", revive=True):
    """160 versions with one planted loss. Without `revive`, its goal never comes back."""
    return Player(seed, half, revive).play()
