"""Posts a run's news to a chat channel, from a thread of its own so that the run never waits."""

import contextlib
import queue
import re
import threading
import time
from pathlib import Path
from typing import Any, Self

import httpx

from harness.backends.hosted.http import Network
from harness.errors import HarnessError
from harness.games.labels import Labels
from harness.runlog.files import EVENTS, FRAMES, read_events
from harness.runlog.frames import FrameStore
from harness.runlog.records import Event, Manifest, TurnEvent
from harness.runlog.stalls import StallDetector
from harness.text import counted, dollars, one_line, tell

POST_SECONDS = 10
EXIT_SECONDS = 3
ATTEMPTS = 3
LONGEST_PAUSE = 30
# Discord takes 2,000 characters, and escaping can double a text.
POST_LENGTH = 950
LINE_LENGTH = 500
ZERO_WIDTH_SPACE = "\u200b"


def _payload(text: str) -> dict[str, Any]:
    """Return a body that posts `text` inertly. Slack reads its `text` key, and Discord its `content`."""
    text = text.replace("@", "@" + ZERO_WIDTH_SPACE)
    return {
        "text": text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"),
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "content": re.sub(r"([\\*_~`|<>#\[\]]|^-)", r"\\\1", text, flags=re.MULTILINE),
        "allowed_mentions": {"parse": []},
        "flags": 4,  # no link previews
    }


class _News:
    """A reader of a run's events that picks out the lines worth posting."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder = folder
        self._labels = labels = Labels.of(manifest)
        self._detector: StallDetector | None = None
        self._told_stall: int | None = None
        self._cost = ""
        player = labels.player + "".join(f" ({mark})" for mark in labels.marks)
        self.heading = one_line(f"{folder.resolve().name}: {player} on {labels.game}", 300)

    def lines(self, event: Event) -> list[str]:
        turn = f"{event['turn']:,}"
        if event["type"] == "warning":
            return [f"Warning at turn {turn}: {event['message']}"]
        if event["type"] == "stop":
            return [f"Stopped at turn {turn} ({event['reason']}){self._cost}: {event['message']}"]
        if event["type"] != "turn":
            return []
        cost = event["totals"].get("cost_usd")
        self._cost = f", {dollars(cost)} spent" if cost else ""
        reached = self._labels.milestones(event)
        return [f"Milestone at turn {turn}{self._cost}: {title}" for title in reached] + self._stall(event)

    def _stall(self, event: TurnEvent) -> list[str]:
        self._detector = self._detector or self._caught_up(event["turn"])
        self._detector.add(event)
        stall = self._detector.ongoing
        if not stall or stall.first_turn == self._told_stall:
            return []
        self._told_stall = stall.first_turn
        length = f"{counted(stall.turns, 'turn')} and {counted(stall.presses, 'press', 'presses')} so far"
        return [f"Stall since turn {stall.first_turn:,}{self._cost}: {stall.title}, {length}."]

    def _caught_up(self, first_live_turn: int) -> StallDetector:
        """Return a detector that has seen the earlier turns, so that a resume reposts no old stall."""
        detector = StallDetector(FrameStore(self._folder / FRAMES))
        with contextlib.suppress(HarnessError):
            for _, event in read_events(self._folder / EVENTS, types=("turn",)):
                if event["turn"] >= first_live_turn:
                    break
                detector.add(event)
        self._told_stall = detector.ongoing.first_turn if detector.ongoing else None
        return detector


class Webhook:
    """A context manager to call with each live event. On exit it waits briefly for the last post."""

    def __init__(self, url: str, folder: Path, manifest: Manifest) -> None:
        self._url, self._folder, self._manifest = url, folder, manifest
        self._events: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="webhook", daemon=True)
        self._complained = False

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __call__(self, event: Event) -> None:
        if event.get("type") in ("turn", "warning", "stop") and self._thread.is_alive():
            self._events.put(event)

    def __exit__(self, *exception: object) -> None:
        self._events.put(None)
        self._thread.join(EXIT_SECONDS)
        if self._thread.is_alive():
            self._complain("no answer in time")

    def _work(self) -> None:
        try:
            news = _News(self._folder, self._manifest)
            lines: list[str] = []
            while (event := self._events.get()) is not None:
                lines += [one_line(line, LINE_LENGTH) for line in news.lines(event)]
                # What piled up during a slow post goes out together, which spares a channel's rate limit.
                if self._events.empty():
                    self._post_all(news.heading, lines)
            self._post_all(news.heading, lines)
        except Exception as error:  # only its type is shown, since a traceback could hold the URL
            self._complain(type(error).__name__)

    def _post_all(self, heading: str, lines: list[str]) -> None:
        while lines:
            text = f"{heading}\n{lines.pop(0)}"
            while lines and len(text) + len(lines[0]) < POST_LENGTH:
                text += "\n" + lines.pop(0)
            self._post(_payload(text))

    def _post(self, body: dict[str, Any]) -> None:
        for attempt in range(1, ATTEMPTS + 1):
            try:
                answer = _send(self._url, body)
            except httpx.HTTPError as error:  # it may have arrived all the same, so it is not sent again
                self._complain(type(error).__name__)
                return
            if answer.is_success:
                return
            if attempt == ATTEMPTS or not (answer.status_code == 429 or answer.is_server_error):
                self._complain(f"HTTP {answer.status_code}")
                return
            time.sleep(_pause(answer.headers.get("Retry-After", "")))

    def _complain(self, cause: str) -> None:
        if not self._complained:
            self._complained = True
            with contextlib.suppress(OSError, ValueError):
                tell(f"Warning: a webhook post failed ({cause}). The run is not affected.")


def _send(url: str, body: dict[str, Any]) -> httpx.Response:
    """Post `body` and return the answer. This avoids httpx.Client, which logs each URL."""
    options = {"timeout": httpx.Timeout(POST_SECONDS).as_dict()}
    request = httpx.Request("POST", url, json=body, headers={"User-Agent": "vharness"}, extensions=options)
    with Network() as network, contextlib.closing(network.handle_request(request)) as answer:
        return answer


def _pause(retry_after: str) -> float:
    """Return the seconds to wait before the next attempt, given a Retry-After header."""
    return min(float(retry_after), LONGEST_PAUSE) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after) else 1
