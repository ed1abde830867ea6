"""Has a model read a run's whole memory, piece by piece, carrying the lines that it picks to the next."""

from collections.abc import Iterator, Sequence

from harness.analysis.notes.history import Version, writings
from harness.config import Config
from harness.errors import Stop
from harness.inquiry.asking import Asker, Progress, Prompt, Tell
from harness.inquiry.quoting import barred
from harness.inquiry.reader import wording
from harness.inquiry.reader.findings import Quote, Reading, read_reply, without_repeats
from harness.inquiry.reader.wording import WORDS
from harness.inquiry.store import READINGS, Spending
from harness.loop import Json
from harness.runlog.run import Run

# A piece that the model turns down as too large is halved.
PIECE_TOKENS = 40_000
MOST_CARRIED = 30
REPLY_TOKENS = 2000


def read_runs(
    runs: Sequence[Run], config: Config, *, tell: Tell, progress: Progress
) -> tuple[list[Json], Stop | None]:
    """Each run's findings so far, and what stopped the reading early, if anything."""
    asker = Asker(config, wording.VERSION, wording.FINGERPRINT, tell)
    histories = [_History(run, asker) for run in runs]
    stop = None
    with asker.opened(dict.fromkeys(history.store for history in histories)):
        for history in histories:
            history.take_stored()
        tell(asker.forecast([prompt for history in histories for prompt in history.prompts()]))
        try:
            for history in histories:
                while history.pieces:
                    asker.ask(history.next_prompt())
                    history.take_stored()
                    done = sum(len(each.asked) for each in histories)
                    progress(
                        done, done + sum(len(each.pieces) for each in histories), asker.spending.known_usd
                    )
        except Stop as raised:
            stop = raised
    return [history.result() for history in histories], stop


class _History:
    def __init__(self, run: Run, asker: Asker) -> None:
        self.store, self.asker = run.folder / READINGS, asker
        written = writings(run)
        self.by_name = {writing.name: writing for writing in written}
        self.pieces = list(_pieces(written))  # still to read
        self.asked: list[Prompt] = []
        self.readings: list[Reading | None] = []
        self.carry: list[Quote] = []

    def next_prompt(self) -> Prompt:
        return self._prompt(self.pieces[0], len(self.readings) + 1)

    def prompts(self) -> list[Prompt]:
        """Those still to come are as near as can be told without the lines that will be carried."""
        first = len(self.readings) + 1
        return [*self.asked, *(self._prompt(piece, n) for n, piece in enumerate(self.pieces, first))]

    def take_stored(self) -> None:
        while self.pieces and (reply := self.asker.stored(prompt := self.next_prompt())):
            self.asked.append(prompt)
            piece = self.pieces.pop(0)
            if reply.get("too_large"):
                self.pieces[:0] = [piece[: len(piece) // 2], piece[len(piece) // 2 :]]
                continue
            self.readings.append(reading := read_reply(reply["text"], self.by_name))
            if reading:
                self.carry = reading.carry[:MOST_CARRIED]

    def result(self) -> Json:
        read = list(filter(None, self.readings))
        return {
            "reader": self.asker.reader,
            "findings": without_repeats(finding for reading in read for finding in reading.findings),
            "thrown_out": sum(reading.thrown_out for reading in read),
            "pieces": len(self.readings) + len(self.pieces),
            "unreadable_pieces": len(self.readings) - len(read),
            "unread_pieces": len(self.pieces),
            **Spending().take(self.asker.records(self.store)).record(),
        }

    def _prompt(self, piece: Sequence[Version], number: int) -> Prompt:
        kept = [_section(quote.version, quote.turn, quote.text) for quote in self.carry]
        sections = [
            *([WORDS["carried"], *kept] if kept else []),
            WORDS["part"].format(number=number),
            *(_section(writing.name, writing.turn, writing.text) for writing in piece),
            WORDS["closing"].format(most=MOST_CARRIED),
        ]
        about = {"first": piece[0].name, "last": piece[-1].name}
        return Prompt(
            self.store, WORDS["system"], "\n\n".join(sections), about, REPLY_TOKENS, divisible=len(piece) > 1
        )


def _section(name: str, turn: int, text: str) -> str:
    return f"{WORDS['heading'].format(name=name, turn=turn)}\n{barred(text) or WORDS['empty']}"


def _pieces(written: Sequence[Version]) -> Iterator[list[Version]]:
    """Filled from the start, so that a run that has grown keeps all but its last piece."""
    piece: list[Version] = []
    tokens, standing = 0, {"notes": "", "handoff": ""}
    for writing in written:
        if writing.text == standing[writing.channel]:
            continue
        standing[writing.channel] = writing.text
        if piece and tokens + writing.tokens > PIECE_TOKENS:
            yield piece
            piece, tokens = [], 0
        piece.append(writing)
        tokens += writing.tokens
    if piece:
        yield piece
