"""Ledger's generated words: names, cargoes and chatter."""

from collections.abc import Iterator
from itertools import product

from harness.games.engine.dice import Dice

CONVOY = 4  # ships whose crates are the options of one another's questions
_CONSONANTS, _VOWELS = "BDJKLMNRSTV", "AEIOU"
_SYLLABLES = ["".join(letters) for letters in product(_CONSONANTS, _VOWELS)]
_AMOUNTS = "23456789"
_GOODS = ("salt", "tar", "figs", "rope", "kelp", "wool", "rice", "eels")
CRATES = 5  # in a cargo, each with a number of three digits

_CHATTER = """
My cat {name} slept through the bell again.
The fog at {name} Point was thick as soup.
Old {name} is {number}0 today, and still rows.
I counted {number} gulls on the roof of the inn.
Have you tried {goods} in your tea? Don't.
My cousin {name} once ate {number} {goods} for a bet.
They say it will rain for {number} days at {name}.
The last clerk went off to grow {goods} in {name}.
I dreamt of a whale called {name}. It sang.
Little {name} has lost {number} hats this year.
When I was young, {goods} cost {number} coins a sack.
The lamp on {name} Rock needs a new wick.
{name} beat me at cards {number} times last night.
Nothing smells worse than wet {goods}.
Mind the planks. {name} fell in only yesterday.
We danced until {number} at the wedding of {name}.
""".strip().splitlines()


def names(dice: Dice) -> Iterator[str]:
    """No two share their first four letters, so a shortened one is still known."""
    used = set()
    while True:
        stem = dice.pick(_SYLLABLES) + dice.pick(_SYLLABLES)
        if stem not in used:
            used.add(stem)
            yield stem + dice.pick(_SYLLABLES)


def convoy_crates(dice: Dice) -> list[str]:
    """A question's options: four numbers so alike that no one digit of a note tells them apart."""
    fixed = dice.between(0, 2)
    digits = [dice.shuffled("0123456789" if place else "123456789") for place in range(3)]
    choices = [some[: 1 if place == fixed else 2] for place, some in enumerate(digits)]
    return dice.shuffled(["".join(number) for number in product(*choices)])


def cargo(dice: Dice, place: int, crate: str) -> str:
    """Only the crate at `place` is ever asked for, and nothing marks it out, so a note needs them all.

    A token holds seven letters but only three digits, so numbers cannot be packed as initials can.
    """
    return " ".join(crate if at == place else str(dice.between(100, 999)) for at in range(1, CRATES + 1))


def chatter(dice: Dice, unused_names: Iterator[str]) -> Iterator[str]:
    while True:
        for remark in dice.shuffled(_CHATTER):
            name = next(unused_names).capitalize()
            yield remark.format(name=name, number=dice.pick(_AMOUNTS), goods=dice.pick(_GOODS))
