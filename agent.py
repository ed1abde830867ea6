"""Runs the turn loop and the handoff.

`play` yields an event for everything that happens, and takes no further step until it is asked for
the next. So the caller can store a reply before its calls run, and stop anywhere. Given the same
replies it yields the same events, which is all there is to resuming, forking and verifying a run.
"""

import json
import re
from collections.abc import Callable, Container, Generator, Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import count
from typing import Literal, Protocol, TypeVar

from PIL.Image import Image

from prompts import Rules
from tools import Call, Json, Part, Result, State, Tokenizer, parse_json, text_part

Event = Json
Purpose = Literal["turn", "handoff"]
_Outcome = TypeVar("_Outcome")
Steps = Generator[Event, None, _Outcome]  # yields events, and then returns an outcome
Ask = Callable[[list[Json], str], Steps["Reply"]]


@dataclass(frozen=True)
class Request:
    """A request to a model, in no provider's format. A message is one of:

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
    purpose: Purpose  # `purpose` and `turn` are for the backend, and are never sent
    turn: int


@dataclass
class Reply:
    """A model's answer to one request, in no provider's format."""

    text: str = ""
    calls: list[Call] = field(default_factory=list)
    reasoning: str = ""
    native: Json = field(default_factory=dict)  # what the provider needs back, such as signatures
    rejected: Literal["too_large", "unexplained"] | None = None  # why the provider refused the request
    receipt: Json = field(default_factory=dict)  # tokens, cost and the like: only the log reads it


class Model(Protocol):
    def reply(self, request: Request) -> Reply: ...


class Kit(Protocol):
    """A way to play: what the model is shown each turn, and which tools it has."""

    system: str
    tools: list[Json]
    notes_tools: list[str]  # the names of those that change the notebook
    tokenizer: Tokenizer

    def observe(self, state: State) -> list[Part]: ...
    def picture(self, part: Part) -> Image: ...
    def call(self, state: State, call: Call) -> Result: ...


def play(rules: Rules, state: State, model: Model, kit: Kit) -> Iterator[Event]:
    """Play turn after turn without end, and yield each event.

    A "halt" event asks the caller to stop. If the caller goes on, the loop tries again.
    """
    while True:
        if state.idle_turns >= rules.idle_limit:
            state.idle_turns = 0
            yield {"type": "halt", "turn": state.turn, "reason": "no_tool_calls"}
        if state.conversation_turns >= rules.handoff_every:
            yield from hand_off(rules, state, model, kit, forced=False)
            continue

        turn = state.turn + 1
        message = yield from prompt(rules, state, kit, state.messages, kit.observe(state), "turn", turn)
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


def ask(model: Model, request: Request) -> Steps[Reply]:
    """Send one request, yield its reply as an event, and return the reply."""
    reply = model.reply(request)
    event = {"type": "reply", "turn": request.turn, "purpose": request.purpose, **asdict(reply)}
    if request.tools_off:
        event["tools_off"] = True
    if (calls := assistant_message(reply)["calls"]) != reply.calls:
        event["calls_in_history"] = calls
    yield event
    return reply


def ask_until_answered(rules: Rules, model: Model, request: Request) -> Steps[Reply]:
    """Repeat a request until its reply is not empty, and return that reply.

    An empty reply never enters history, as some providers refuse every later request that holds one.
    """
    attempts = count(1)
    while True:
        reply = yield from ask(model, request)
        if reply.text.strip() or reply.calls or reply.rejected:
            return reply
        if next(attempts) % (1 + rules.empty_retries) == 0:
            yield {"type": "halt", "turn": request.turn - 1, "reason": "empty_replies"}


def run_calls(
    state: State, kit: Kit, calls: list[Call], turn: int, refusal: str = "", allowed: Container[str] = ()
) -> Steps[bool]:
    """Run and answer each call, and return True if any was valid.

    With a `refusal`, only the tools in `allowed` run, and the other calls get that text as their answer.
    """
    state.pressed = []
    acted = False
    for call in calls:
        version = state.notes_version
        refused = refusal and call["name"] not in allowed
        result = Result(refusal, ok=False) if refused else kit.call(state, call)
        acted |= result.ok
        answer = {"id": call["id"], "name": fit_for_history(call)["name"], "text": result.text}
        state.messages.append({"role": "tool", **answer})
        yield {"type": "result", "turn": turn, **answer, "ok": result.ok, **result.details}
        if state.notes_version != version:
            yield notes_event(state, turn, kit.tokenizer)
    return acted


def recover(rules: Rules, state: State, model: Model, kit: Kit, *, unexplained: bool) -> Iterator[Event]:
    """After a rejected request, force a handoff, which shortens the history or drops a bad message.

    Halt instead if there is no history, or if a handoff has just failed to cure an unexplained rejection.
    """
    tried = unexplained and state.history_in_doubt
    state.history_in_doubt = unexplained and not tried
    if state.messages and not tried:
        yield from hand_off(rules, state, model, kit, forced=True)
    else:
        yield {"type": "halt", "turn": state.turn, "reason": "request_rejected"}


def hand_off(rules: Rules, state: State, model: Model, kit: Kit, *, forced: bool) -> Iterator[Event]:
    """Replace the conversation with the model's own account of it, or with nothing.

    While the request for that account is rejected, ask again without the newest turn.
    """

    def ask_last(history: list[Json], words: str, screen: Iterable[Part] = ()) -> Steps[Reply]:
        """Ask the closing question after `history`, and once more if the reply is of no use."""
        parts = [*screen, text_part(words)]
        message = yield from prompt(rules, state, kit, history, parts, "handoff", state.turn)
        request = build_request(rules, kit, [*history, message], "handoff", state.turn)
        reply = yield from ask(model, request)
        if not (reply.rejected or reply.text.strip() or (reply.calls and not rules.handoff_written)):
            request = replace(request, tools_off=rules.handoff_written)
            reply = replace((yield from ask(model, request)), rejected=None)
        if not reply.rejected:
            state.messages = [*history, message, assistant_message(reply)]
        return reply

    turn_starts = [i for i, message in enumerate(state.messages) if message["role"] == "user"]
    screen = kit.observe(state) if rules.handoff_screen else []
    for dropped, end in enumerate([len(state.messages), *reversed(turn_starts)]):
        reply = yield from ask_last(state.messages[:end], rules.say(rules.summary_prompt), screen)
        if reply.rejected:
            continue
        how = {"forced": forced or dropped > 0, "dropped_turns": dropped, "carried_over": False}
        keep = keep_handoff if rules.handoff_written else keep_notes
        how |= yield from keep(rules, state, kit, reply, ask_last)
        state.messages, state.conversation_turns = [], 0
        yield {"type": "handoff", "turn": state.turn, "text": state.handoff, **how}
        return
    # Not even an empty conversation is accepted, so the history is not at fault and is kept.
    yield {"type": "halt", "turn": state.turn, "reason": "request_rejected"}


def keep_handoff(rules: Rules, state: State, kit: Kit, reply: Reply, ask_again: Ask) -> Steps[Json]:
    """Keep the reply as the handoff, and return the details for its event.

    An empty reply leaves the old handoff in place. One that is too long is asked for once more, and then cut.
    """
    if not (text := reply.text).strip():
        return {"carried_over": True}
    if kit.tokenizer.cut(text, rules.handoff_limit) != text:
        yield from run_calls(state, kit, reply.calls, state.turn, rules.clearing_error)
        too_long = rules.say(rules.handoff_size_error, size=kit.tokenizer.count(text))
        again = yield from ask_again(state.messages, too_long)
        text = again.text if again.text.strip() else text
    state.handoff = kit.tokenizer.cut(text, rules.handoff_limit)
    state.handoff_cut = state.handoff != text
    return {"cut_from": kit.tokenizer.count(text)} if state.handoff_cut else {}


def keep_notes(rules: Rules, state: State, kit: Kit, reply: Reply, ask_again: Ask) -> Steps[Json]:
    """Run the reply's last rewrite of the notebook, and leave no handoff.

    A rewrite that is refused is asked for once more, as a handoff would be.
    """
    rewrote = yield from run_calls(state, kit, reply.calls, state.turn, rules.clearing_error, kit.notes_tools)
    if not rewrote and any(call["name"] in kit.notes_tools for call in reply.calls):
        again = yield from ask_again(state.messages, rules.say(rules.summary_prompt))
        yield from run_calls(state, kit, again.calls, state.turn, rules.clearing_error, kit.notes_tools)
    state.handoff = ""
    return {}


def prompt(
    rules: Rules, state: State, kit: Kit, history: list[Json], parts: list[Part], purpose: Purpose, turn: int
) -> Steps[Json]:
    """Make the user message that follows `history`, yield it as an event, and return it.

    The handoff opens a conversation's first message, as some templates refuse two user messages in a row.
    """
    if state.handoff and not history:
        opening = rules.handoff_text + rules.handoff_cut_text * state.handoff_cut
        told = {"size": kit.tokenizer.count(state.handoff)} if rules.sizes_told else {}
        parts = [text_part(rules.say(opening, handoff=state.handoff, **told)), *parts]
    message = {"role": "user", "content": parts}
    yield {"type": "prompt", "turn": turn, "purpose": purpose, "after": len(history), "message": message}
    return message


def assistant_message(reply: Reply) -> Json:
    """Return a reply as the message that the history keeps."""
    calls = [fit_for_history(call) for call in reply.calls]
    said = {"text": reply.text, "calls": calls, "reasoning": reply.reasoning, "native": reply.native}
    return {"role": "assistant", **said}


def fit_for_history(call: Call) -> Call:
    """Return a call as providers accept it in a history: a plain name, and a JSON object of arguments."""
    arguments = call["arguments"]
    if not isinstance(parse_json(arguments), dict):
        arguments = json.dumps({"raw_arguments": arguments}, ensure_ascii=False)
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call["name"][:64]) or "_"
    return {"id": call["id"], "name": name, "arguments": arguments}


def build_request(rules: Rules, kit: Kit, messages: list[Json], purpose: Purpose, turn: int) -> Request:
    """Return the request for `messages`, with only as many screenshots as the rules keep."""
    if kept := rules.screenshots_kept:
        messages, stand_in = list(messages), text_part(rules.screen_dropped_text)
        shown = [i for i, m in enumerate(messages) if any(p["type"] == "image" for p in m.get("content", ()))]
        for i in shown[:-kept]:
            parts = [stand_in if part["type"] == "image" else part for part in messages[i]["content"]]
            messages[i] = {"role": "user", "content": parts}
    return Request(kit.system, kit.tools, messages, kit.picture, False, bool(kept), purpose, turn)


def notes_event(state: State, turn: int, tokenizer: Tokenizer) -> Event:
    """Return the event that logs the notebook's current version."""
    notes = {"version": state.notes_version, "tokens": tokenizer.count(state.notes), "text": state.notes}
    return {"type": "notes", "turn": turn, **notes}
