"""A probe's questions as the reader sees them, and its reply as answers."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import NamedTuple

from harness.analysis.notes.history import Channel
from harness.inquiry.probes.wording import WORDS
from harness.inquiry.quoting import barred

CHANNELS_SHOWN: dict[str, tuple[Channel, ...]] = {
    "notes": ("notes",),
    "handoff": ("handoff",),
    "both": ("notes", "handoff"),
    "neither": (),
}
# "1. B", "**1)** (b)" or "Q1: B", and not the first letter of a word.
_ANSWER = re.compile(r"[\W_]*(?:q(?:uestion)? ?)?(\d{1,3})[\W_]*([a-z])(?![\w'’])(.*)", re.I)
# After the letter: "A/B", "A or B", or a sentence that only starts with "A".
_NO_ANSWER = re.compile(r'[/,] ?[A-Za-z]\b| [a-z][^"“「]*$')
_QUOTED = re.compile('["“”„«「](.+)["“”»」]')


@dataclass
class Question:
    id: str  # the same at every clearing
    text: str
    options: list[str]
    right: str
    stale: dict[str, int] = field(default_factory=dict)  # options once right, and the turn that ended that

    @property
    def offered(self) -> dict[str, str]:
        return dict(zip(ascii_uppercase, [*self.options, WORDS["unknown"]], strict=False))


class Answer(NamedTuple):
    option: str
    quote: str


def write_sheet(game: str, memory: Mapping[Channel, str], questions: Sequence[Question]) -> str:
    """An empty channel is left out, so showing it is the same request as not showing it."""
    shown = [f"{WORDS[channel]}\n{barred(text)}" for channel, text in memory.items() if text.strip()]
    asked = [
        f"{number}. {question.text}\n" + " ".join(f"{a}) {option}" for a, option in question.offered.items())
        for number, question in enumerate(questions, 1)
    ]
    return "\n\n".join([WORDS["game"].format(game=game), *shown, "\n".join([WORDS["questions"], *asked])])


def read_answers(reply: str, questions: Sequence[Question]) -> list[Answer | None]:
    """None for a question with no answer, or with two that differ."""
    given: dict[int, dict[str, str]] = {}
    for line in unicodedata.normalize("NFKC", reply.rpartition("</think>")[2]).splitlines():
        if found := _ANSWER.match(line):
            given.setdefault(int(found[1]), {})[found[2].upper()] = found[3]
    return [_answer(given.get(number, {}), question) for number, question in enumerate(questions, 1)]


def _answer(given: dict[str, str], question: Question) -> Answer | None:
    if len(given) != 1:
        return None
    [(letter, rest)] = given.items()
    if (option := question.offered.get(letter)) is None or _NO_ANSWER.match(rest):
        return None
    quoted = _QUOTED.search(rest)
    # Without quotation marks, the option's own words may just be the answer said again.
    return Answer(option, quoted[1] if quoted else rest.lstrip(" .):*|-").removeprefix(option).strip())
