import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness.session import webhook
from harness.session.webhook import Webhook
from tests.runlog.logs import MANIFEST, Log

SECRET = "hook-0123456789abcdefghij"


class Channel(ThreadingHTTPServer):
    """A chat channel on loopback that answers posts with `statuses` and then with 204."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/{SECRET}"
        self.statuses, self.paths, self.posts = [], [], []
        self.awake = threading.Event()
        self.awake.set()

    @property
    def lines(self):
        return [line for post in self.posts for line in post["text"].split("\n")[1:]]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.paths.append(self.path)
        self.server.awake.wait()
        status = self.server.statuses.pop(0) if self.server.statuses else 204
        if status == 204:
            self.server.posts.append(json.loads(body))
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Retry-After", "0")
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


@pytest.fixture
def channel():
    with Channel() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.awake.set()
        server.shutdown()


def play(url, folder, log, since=0):
    with Webhook(url, log.write(folder), MANIFEST) as post:
        post({"type": "notice", "turn": 0, "message": "Not news."})
        for event in log.events[since:]:
            post(event)


def stopped(log, message="Reached the cap."):
    return log.add("stop", reason="max_turns", message=message)


def test_milestones_stalls_warnings_and_stops_are_posted_once_each(channel, tmp_path):
    log = Log().walk([0]).turn("a", milestones=["parcel"]).mash(40).add("warning", message="No cache.")
    play(channel.url, tmp_path / "night", stopped(log))
    assert channel.posts[0]["text"].startswith("night: some/model on Errand, seed 0\n")
    assert channel.lines == [
        "Milestone at turn 2, $1.50 spent: Fetched the parcel",
        "Stall since turn 3, $1.50 spent: Stuck on one spot in TOWN, 15 turns and 60 presses so far.",
        "Warning at turn 42: No cache.",
        "Stopped at turn 42 (max_turns), $1.50 spent: Reached the cap.",
    ]


@pytest.mark.parametrize(("turns_before", "posts"), [(10, 1), (20, 0)])
def test_a_resumed_run_tells_of_a_stall_only_if_it_had_not_before(channel, tmp_path, turns_before, posts):
    play(channel.url, tmp_path, Log().walk([0]).mash(turns_before + 10), since=turns_before + 1)
    assert [line.partition(",")[0] for line in channel.lines] == ["Stall since turn 2"] * posts


def test_mentions_and_markup_are_disarmed_and_long_news_fits(channel, tmp_path):
    log = Log().add("warning", message="@everyone <!channel> <@123> [click](here) **now** `x` &amp;")
    for _ in range(5):
        log.add("warning", message="*" * 3000)
    play(channel.url, tmp_path, log)
    first = channel.posts[0]
    assert "@\u200beveryone &lt;!channel&gt; &lt;@\u200b123&gt;" in first["text"]
    assert "@\u200beveryone \\<!channel\\> \\<@\u200b123\\> \\[click\\](here) \\*\\*now" in first["content"]
    assert (first["mrkdwn"], first["allowed_mentions"]) == (False, {"parse": []})
    assert len(channel.lines) == 6
    assert max(len(post["content"]) for post in channel.posts) <= 2000


def test_a_busy_channel_is_asked_again(channel, tmp_path, capsys):
    channel.statuses = [429, 503]
    play(channel.url, tmp_path, stopped(Log()))
    assert len(channel.posts) == 1
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("status", [302, 307, 404])
def test_a_refusal_or_redirect_is_told_without_the_url(channel, tmp_path, capsys, status):
    channel.statuses = [status]
    play(channel.url, tmp_path, stopped(Log()))
    assert channel.paths == [f"/{SECRET}"]
    assert capsys.readouterr().err == (
        f"Warning: a webhook post failed (HTTP {status}). The run is not affected.\n"
    )


def test_the_url_reaches_no_log(channel, tmp_path, caplog):
    caplog.set_level("DEBUG")
    play(channel.url, tmp_path, stopped(Log()))
    assert channel.posts
    assert SECRET not in caplog.text


def test_a_malformed_url_is_not_shown(channel, tmp_path, capsys):
    play(channel.url + "\twith a tab", tmp_path, stopped(Log()))
    complaint = capsys.readouterr().err
    assert "failed" in complaint
    assert SECRET not in complaint


def test_a_channel_that_never_answers_holds_up_neither_the_run_nor_its_exit(
    channel, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(webhook, "EXIT_SECONDS", 0.1)
    channel.awake.clear()
    play(channel.url, tmp_path, stopped(Log().add("warning", message="First.").walk(range(100))))
    assert channel.posts == []
    assert "no answer in time" in capsys.readouterr().err
