"""A player that is one Python function: from the screen and the notebook, to buttons and the notebook."""

from collections.abc import Callable, Sequence

from PIL.Image import Image

from harness.backends.base import Setup
from harness.backends.scripted import notebook_in, tool_call
from harness.errors import Stop
from harness.loop import Reply, Request
from harness.text import one_line

Buttons = Sequence[str]
PlayerFunction = Callable[[Image, str], Buttons | tuple[Buttons, str | None]]


class FunctionPlayer:
    def __init__(self, function: PlayerFunction, setup: Setup) -> None:
        self._function, self._buttons = function, setup.buttons

    def reply(self, request: Request) -> Reply:
        if request.purpose == "handoff":
            return Reply("This player keeps only its notebook.", receipt={"cost_usd": 0.0})
        notes = notebook_in(request)
        screen = next(part for part in request.messages[-1]["content"] if part["type"] == "image")
        buttons, new_notes = self._understood(self._function(request.picture(screen), notes))
        calls = [tool_call(request, "press_buttons", buttons=buttons)]
        if new_notes not in (None, notes) and any(tool["name"] == "update_notes" for tool in request.tools):
            calls.append(tool_call(request, "update_notes", notes=new_notes))
        return Reply(calls=calls, receipt={"cost_usd": 0.0})

    def _understood(self, answer: object) -> tuple[object, object]:
        buttons, notes = answer, None
        match answer:
            case (list() | tuple(), str() | None):
                buttons, notes = answer
            case tuple((str(), str() | None as second)) if str(second).strip().lower() not in self._buttons:
                buttons, notes = answer
        if not (isinstance(buttons, str | list | tuple) and all(isinstance(name, str) for name in buttons)):
            raise Stop(
                "error",
                f"The player returned {one_line(repr(answer), 80)}. "
                'Return buttons, such as ["up", "a"], or buttons and notes, such as ["a"], "my notes".',
            )
        return buttons, notes
