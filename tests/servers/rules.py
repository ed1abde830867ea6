"""What every provider demands of a conversation."""

import json
import re

from tests.servers.seen import Broken, Message, Seen, digest

OUR_IDS = "srv_"


def check_conversation(seen: Seen) -> None:
    if not seen.tools and any(message.calls for message in seen.messages):
        raise Broken("A conversation with tools must list them in every request.")
    if not seen.messages or seen.messages[0].role != "user" or seen.messages[-1].role == "assistant":
        raise Broken("The conversation must begin with the user, and not end with the assistant.")
    unanswered: list[str | None] = []
    previous = ""
    for message in seen.messages:
        if message.role == "tool":
            if message.images:
                raise Broken("A tool result may hold only text.")
            if message.answers not in unanswered:
                raise Broken(f"The tool result {message.answers} follows no such call.")
            unanswered.remove(message.answers)
        elif unanswered:
            break
        elif message.role == previous:
            raise Broken("Roles must alternate.")
        elif message.role == "assistant":
            check_assistant(message)
            unanswered = [call.id for call in message.calls]
        previous = message.role
    if unanswered:
        raise Broken(f"The tool call {unanswered[0]} has no result.")


def check_assistant(message: Message) -> None:
    if not message.text.strip() and not message.calls:
        raise Broken("An assistant message must not be empty.")
    if "[System:" in message.text:
        raise Broken("The client put words in the assistant's mouth.")
    for call in message.calls:
        if not call.id or not re.fullmatch(r"[\w-]{1,64}", call.name, re.A):
            raise Broken("A tool call needs an id and a plain name.")
        try:
            arguments = json.loads(call.arguments)
        except ValueError:
            arguments = None
        if not isinstance(arguments, dict):
            raise Broken("The arguments of a tool call must be a JSON object.")


class Issued:
    """Remembers each reply's reasoning and signatures, to demand them back."""

    def __init__(self) -> None:
        self.proofs: dict[str, set[str]] = {}

    @staticmethod
    def key(seen: Seen, index: int, reply: Message) -> str:
        """Ids outlast an edit of the history; a reply without any is known by all that came before it."""
        ids = [call.id for call in reply.calls if str(call.id).startswith(OUR_IDS)]
        return digest(ids or seen.prefixes[index], reply.text.strip(), len(reply.calls))

    def add(self, seen: Seen, reply: Message) -> None:
        self.proofs.setdefault(self.key(seen, len(seen.messages), reply), set()).add(digest(reply.proof))

    def check(self, seen: Seen) -> None:
        for index, message in enumerate(seen.messages):
            known = self.proofs.get(self.key(seen, index, message)) if message.role == "assistant" else None
            if known and digest(message.proof) not in known:
                raise Broken(f"The reasoning or signature of message {index} is missing, moved or changed.")


def has_lost_pictures(seen: Seen) -> bool:
    return any(message.role == "user" and not message.images for message in seen.messages[:-1])


def sign(prefix: str, thinking: str) -> str:
    return digest("signature", prefix, thinking)


def check_signature(seen: Seen, index: int, thinking: str, signature: object) -> None:
    if signature != sign(seen.prefixes[index], thinking):
        raise Broken(f"The thinking in message {index} is bound to a different conversation.")
