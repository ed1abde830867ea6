"""Two notebooks with their changed words marked: in one column, or in two."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.analysis.notes.diff import Kind, Row, as_file, row_spans, rows
from harness.text import printable

STYLES = {"same": "", "removed": "red strike", "added": "bold green"}
# Where there is no colour to tell by.
MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}


def print_words(old: str, new: str, titles: tuple[str, str]) -> None:
    console = Console()
    console.print(
        Text(f"- {titles[0]}", "red"), Text(f"+ {titles[1]}", "green"), "", sep="\n", soft_wrap=True
    )
    for row in rows(as_file(old), as_file(new)):
        console.print(Text.assemble(_sign(row), " ", _marked(row, console)), soft_wrap=True)


def print_sides(old: str, new: str, titles: tuple[str, str]) -> None:
    console = Console()
    table = Table(box=box.MINIMAL, show_edge=False, pad_edge=False, expand=True)
    table.add_column(Text(titles[0]), ratio=1, overflow="fold")
    table.add_column(width=1)
    table.add_column(Text(titles[1]), ratio=1, overflow="fold")
    for row in rows(as_file(old), as_file(new)):
        table.add_row(
            _marked(row, console, without="added"), _sign(row), _marked(row, console, without="removed")
        )
    console.print(table)


def _sign(row: Row) -> Text:
    if row.old and row.new:
        return Text(" " if row.old == row.new else "~", "yellow")
    return Text("-", "red") if row.old else Text("+", "green")


def _marked(row: Row, console: Console, without: Kind | None = None) -> Text:
    plain = console.no_color or not console.color_system
    changed = bool(row.old and row.new)
    line = Text()
    previous = None
    for kind, text in row_spans(row):
        shown = printable(text.rstrip("\n"))
        if kind == without or not shown:
            continue
        if plain:
            line.append(MARKS[kind].format(shown) if changed else shown)
        else:
            if (previous, kind) == ("removed", "added"):  # or 11 and 35 would read as 1135
                line.append(" ")
            previous = kind
            # Struck-out text is hard to read, and is needed only beside what replaces it.
            line.append(
                shown, STYLES[kind] if changed and not without else STYLES[kind].removesuffix(" strike")
            )
    return line
