"""An edit of the memory that a run opens with."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field

from harness.analysis.notes.words import folded
from harness.errors import BadInput
from harness.experiments.spec.files import Section, text_or_file
from harness.loop import Rules
from harness.text import one_line

Line = Annotated[str, BeforeValidator(str), Field(min_length=1)]
Lines = Annotated[list[Line], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class Edit(Section):
    """In this order. With no key, it is the control."""

    may_be_empty = ("notes", "handoff")

    notes: str | None = None  # these two replace the whole text
    handoff: str | None = None
    drop: Lines = Field(default=[])  # each removes the lines that hold it, from both
    add: Lines = Field(default=[])  # to the end of the notebook, or of the handoff where there is no notebook

    def with_files_read(self, folder: Path) -> Self:
        texts = {"notes": self.notes, "handoff": self.handoff}
        return self.model_copy(
            update={key: text_or_file(text, folder, f"{key} file") for key, text in texts.items() if text}
        )

    def filled(self, fill: Callable[[str], str]) -> Self:
        texts = {key: fill(text) for key in ("notes", "handoff") if (text := getattr(self, key))}
        return self.model_copy(
            update=texts | {"drop": [*map(fill, self.drop)], "add": [*map(fill, self.add)]}
        )

    def applied_to(self, notes: str, handoff: str, rules: Rules) -> tuple[str, str]:
        texts = (
            notes if self.notes is None else self.notes,
            handoff if self.handoff is None else self.handoff,
        )
        memory = [text.split("\n") for text in texts]
        for text in self.drop:
            if not any(_holds(line, text) for lines in memory for line in lines):
                raise BadInput(
                    f"No line of the notebook or the handoff holds {one_line(text, 60)!r}, so there is "
                    "nothing to drop. `vharness notes show` prints them."
                )
        memory = [
            [line for line in lines if not any(_holds(line, text) for text in self.drop)] for lines in memory
        ]
        memory[1 if rules.notes_shown == "never" else 0] += self.add
        notes, handoff = ("\n".join(lines).strip("\n") for lines in memory)
        return notes, handoff


def _holds(line: str, text: str) -> bool:
    return " ".join(folded(text).split()) in " ".join(folded(line).split())
