"""The turn loop and the handoff.

`play` yields an event for everything that happens, and takes no further step until it is asked for
the next. So the caller can store a reply before its calls run, and stop anywhere. Given the same
replies it yields the same events, which is all there is to resuming, forking and verifying a run.
"""

import json
import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import asdict, dataclass, field
from itertools import count
from typing import Literal, Protocol

from PIL.Image import Image

from prompts import Rules
from tools import Call, Json, Part, Result, State, count_tokens, parse_json, text_part

Event = Json
Purpose = Literal["turn", "handoff"]


@dataclass(frozen=True)
class Request:
    """One call to a model, in no provider's format. A message is one of:

    {"role": "user", "content": [part, ...]}
    {"role": "assistant", "text": ..., "calls": [call, ...], "reasoning": ..., "native": {...}}
    {"role": "tool", "id": ..., "name": ..., "text": ...}
    """

    system: str
    tools: list[Json]
    messages: list[Json]
    picture: Callable[[Part], Image]
    tools_off: bool  # the tools stay listed, but may not be called
    history_edited: bool  # earlier messages change, so signatures over them are void
    purpose: Purpose  # this and the turn are for the backend, and are never sent
    turn: int


@dataclass
class Reply:
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    reasoning: str = ""
    native: Json = field(default_factory=dict)  # what the provider needs back, such as signatures
    rejected: Literal["too_large", "unexplained"] | None = None  # the request was turned down
    receipt: Json = field(default_factory=dict)  # tokens, cost and the like: only the log reads it


class Model(Protocol):
    def reply(self, request: Request) -> Reply: ...


class Kit(Protocol):
    """What is shown and which tools exist."""

    system: str
    tools: list[Json]

    def observe(self, state: State) -> list[Part]: ...
    def picture(self, part: Part) -> Image: ...
    def call(self, state: State, call: Call) -> Result: ...


def play(rules: Rules, state: State, model: Model, kit: Kit) -> Iterator[Event]:
    """Never ends by itself. A "halt" asks the caller to stop; going on past one tries again."""
    while True:
        if state.idle_turns >= rules.idle_limit:
            state.idle_turns = 0
            yield {"type": "halt", "turn": state.turn, "reason": "no_tool_calls"}
        if state.conversation_turns >= rules.handoff_every:
            yield from hand_off(rules, state, model, kit, forced=False)
            continue

        turn = state.turn + 1
        message = user_message(rules, state, state.messages, kit.observe(state))
        yield prompt_event(turn, "turn", state.messages, message)
        request = build_request(rules, kit, [*state.messages, message], "turn", turn)
        reply = yield from ask_until_answered(rules, model, request)

        if reply.rejected:
            yield from recover(rules, state, model, kit, unexplained=reply.rejected == "unexplained")
        else:
            state.history_in_doubt &= not state.messages
            state.messages += [message, assistant_message(reply)]
            acted = yield from run_calls(state, kit, reply.calls, turn)
            state.turn = turn
            state.conversation_turns += 1
            state.idle_turns = 0 if acted else state.idle_turns + 1
            yield {"type": "turn", "turn": turn, "buttons": state.pressed}


def ask(model: Model, request: Request) -> Generator[Event, None, Reply]:
    reply = model.reply(request)
    event = {"type": "reply", "turn": request.turn, "purpose": request.purpose, **asdict(reply)}
    if request.tools_off:
        event["tools_off"] = True
    if (calls := assistant_message(reply)["calls"]) != reply.calls:
        event["calls_in_history"] = calls
    yield event
    return reply


def ask_until_answered(rules: Rules, model: Model, request: Request) -> Generator[Event, None, Reply]:
    """An empty reply never enters history: some providers refuse every later request that holds one."""
    attempts = count(1)
    while True:
        reply = yield from ask(model, request)
        if reply.text.strip() or reply.calls or reply.rejected:
            return reply
        if next(attempts) % (1 + rules.empty_retries) == 0:
            yield {"type": "halt", "turn": request.turn - 1, "reason": "empty_replies"}


def run_calls(state: State, kit: Kit, calls: list[Call], turn: int) -> Generator[Event, None, bool]:
    """Answers every call, and says whether any was valid."""
    state.pressed = []
    acted = False
    for call in calls:
        version = state.notes_version
        result = kit.call(state, call)
        acted |= result.ok
        answer = {"id": call["id"], "name": fit_for_history(call)["name"], "text": result.text}
        state.messages.append({"role": "tool", **answer})
        yield {"type": "result", "turn": turn, **answer, "ok": result.ok, **result.details}
        if state.notes_version != version:
            yield notes_event(state, turn)
    return acted


def recover(rules: Rules, state: State, model: Model, kit: Kit, *, unexplained: bool) -> Iterator[Event]:
    """A handoff shortens a request or rids it of a bad message, unless the last one already failed to."""
    tried = unexplained and state.history_in_doubt
    state.history_in_doubt = unexplained and not tried
    if state.messages and not tried:
        yield from hand_off(rules, state, model, kit, forced=True)
    else:
        yield {"type": "halt", "turn": state.turn, "reason": "request_rejected"}


def hand_off(rules: Rules, state: State, model: Model, kit: Kit, *, forced: bool) -> Iterator[Event]:
    """Replace the conversation with the model's own account of it."""
    turn_starts = [i for i, message in enumerate(state.messages) if message["role"] == "user"]
    for dropped, end in enumerate([len(state.messages), *reversed(turn_starts)]):
        history = state.messages[:end]
        message = user_message(rules, state, history, [text_part(rules.say(rules.summary_prompt))])
        yield prompt_event(state.turn, "handoff", history, message)
        messages = [*history, message]
        reply = yield from ask(model, build_request(rules, kit, messages, "handoff", state.turn))
        if reply.rejected:
            continue
        if not reply.text.strip():
            request = build_request(rules, kit, messages, "handoff", state.turn, tools_off=True)
            reply = yield from ask(model, request)
        carried_over = not reply.text.strip()
        if not carried_over:
            state.handoff = reply.text
        state.messages, state.conversation_turns = [], 0
        how = {"forced": forced or dropped > 0, "dropped_turns": dropped, "carried_over": carried_over}
        yield {"type": "handoff", "turn": state.turn, "text": state.handoff, **how}
        return
    # Not even an empty conversation is accepted, so the history is not at fault and is kept.
    yield {"type": "halt", "turn": state.turn, "reason": "request_rejected"}


def user_message(rules: Rules, state: State, history: list[Json], parts: list[Part]) -> Json:
    """The handoff shares the first message, as some chat templates refuse two user messages in a row."""
    if state.handoff and not history:
        parts = [text_part(rules.say(rules.handoff_text, handoff=state.handoff)), *parts]
    return {"role": "user", "content": parts}


def assistant_message(reply: Reply) -> Json:
    calls = [fit_for_history(call) for call in reply.calls]
    said = {"text": reply.text, "calls": calls, "reasoning": reply.reasoning, "native": reply.native}
    return {"role": "assistant", **said}


def fit_for_history(call: Call) -> Call:
    """Providers refuse a history with an odd tool name, or arguments that are not a JSON object."""
    arguments = call["arguments"]
    if not isinstance(parse_json(arguments), dict):
        arguments = json.dumps({"raw_arguments": arguments}, ensure_ascii=False)
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call["name"][:64]) or "_"
    return {"id": call["id"], "name": name, "arguments": arguments}


def build_request(
    rules: Rules, kit: Kit, messages: list[Json], purpose: Purpose, turn: int, *, tools_off: bool = False
) -> Request:
    if rules.screenshots_kept is not None:
        messages = without_old_screenshots(messages, rules.screenshots_kept, rules.screen_dropped_text)
    edited = rules.screenshots_kept is not None
    return Request(kit.system, kit.tools, messages, kit.picture, tools_off, edited, purpose, turn)


def without_old_screenshots(messages: list[Json], kept: int, stand_in: str) -> list[Json]:
    pictured = [i for i, m in enumerate(messages) if any(p["type"] == "image" for p in m.get("content", ()))]
    edited = list(messages)
    for i in pictured[:-kept]:
        parts = [text_part(stand_in) if part["type"] == "image" else part for part in messages[i]["content"]]
        edited[i] = {"role": "user", "content": parts}
    return edited


def prompt_event(turn: int, purpose: Purpose, history: list[Json], message: Json) -> Event:
    return {"type": "prompt", "turn": turn, "purpose": purpose, "after": len(history), "message": message}


def notes_event(state: State, turn: int) -> Event:
    notes = {"version": state.notes_version, "tokens": count_tokens(state.notes), "text": state.notes}
    return {"type": "notes", "turn": turn, **notes}
