"""Waits for a person's move, and makes it the reply that a model might have given."""

import json
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from harness.loop import Call, Reply, Request, Rules
from harness.viewer.human.app import Mailbox, Move, make_app
from harness.viewer.human.request_view import pictures_of, request_view
from harness.viewer.web import HOST, in_a_thread, server_for


class HumanBackend:
    """`check` is called while the person thinks, and raises Stop when the run must end."""

    def __init__(
        self,
        stack: ExitStack,
        tell: Callable[[str], None],
        rules: Rules,
        buttons: Sequence[str],
        check: Callable[[], None],
    ) -> None:
        self._stack, self._tell, self._check = stack, tell, check
        self._rules, self._buttons = rules, buttons
        self._mailbox = Mailbox()
        self._serving = False

    def reply(self, request: Request) -> Reply:
        mailbox = self._mailbox
        mailbox.ask(request_view(request, self._rules, self._buttons), pictures_of(request, mailbox.pictures))
        if not self._serving:
            self._open_page()
        while not (move := mailbox.take_move(timeout=0.1)):
            self._check()
        calls = _calls(move, request.turn)
        # Or else going on from a warning, with nothing to keep, would pass for an empty reply.
        is_warning = request.purpose == "handoff" and not self._rules.handoff_written
        text = move.text or ("Nothing to add." if is_warning and not calls else "")
        return Reply(text, calls, receipt={"cost_usd": 0.0})

    def stopped(self, message: str) -> None:
        self._mailbox.close(message)

    def _open_page(self) -> None:
        server, listener = server_for(make_app(self._mailbox)), socket.create_server((HOST, 0))
        url = f"{self._stack.enter_context(in_a_thread(server, listener))}human.html#{self._mailbox.key}"
        self._stack.callback(self.stopped, "The run has stopped.")
        self._serving = True
        self._tell(f"Play at {url} in one tab. Ctrl-C here stops the run, and `vharness resume` goes on.")
        if sys.stdout.isatty() or "BROWSER" in os.environ:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


def _calls(move: Move, turn: int) -> list[Call]:
    wanted = list(move.other_calls.items())
    if move.buttons:
        wanted.append(("press_buttons", json.dumps({"buttons": move.buttons})))
    if move.notes is not None:
        wanted.append(("update_notes", json.dumps({"notes": move.notes}, ensure_ascii=False)))
    return [
        {"id": f"call_{turn}_{number}", "name": name, "arguments": arguments}
        for number, (name, arguments) in enumerate(wanted)
    ]
