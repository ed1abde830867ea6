"""Shows a model's own text to a reader as data, and checks what the reader quotes from it."""

from harness.analysis.facts.passage import bare
from harness.analysis.notes.words import is_unspaced

# Letters and digits. A shorter piece of a line, such as "the", would be found anywhere.
SHORTEST_QUOTE = 8
SHORTEST_UNSPACED_QUOTE = 4


def barred(text: str) -> str:
    """With a bar before each line, so that no text can pass for a heading or an instruction of ours."""
    return "\n".join(f"| {line}" for line in text.splitlines() if line.strip())


def line_quoted(quote: str, text: str) -> str | None:
    """The line or lines of `text` that hold the quote, whatever its letter case, spacing and punctuation."""
    wanted = _letters(quote)
    lines = text.splitlines()
    stripped = [_letters(line) for line in lines]
    start = "".join(stripped).find(wanted)
    if not wanted or start < 0:
        return None
    if wanted in stripped:
        return lines[stripped.index(wanted)].strip()
    if len(wanted) < (SHORTEST_UNSPACED_QUOTE if is_unspaced(wanted) else SHORTEST_QUOTE):
        return None
    touched, offset = [], 0
    for line, letters in zip(lines, stripped, strict=True):
        if offset < start + len(wanted) and start < offset + len(letters):
            touched.append(line)
        offset += len(letters)
    return "\n".join(touched).strip()


def _letters(text: str) -> str:
    return bare(text).replace(" ", "")
