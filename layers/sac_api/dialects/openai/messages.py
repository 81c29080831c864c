"""A list of messages, as one question and what the model should know beside it."""

from typing import NamedTuple

from msgspec import Struct

from sac_api.dialects import limits
from sac_api.dialects.parameters import UnsupportedParameter
from sac_sdk.errors import Invalid
from sac_sdk.text import shorten

HISTORY = "The conversation so far. Retrieve a document again before you cite it."
LEFT_OUT = "[… earlier messages left out …]"
# A client may send a response's whole output back. These items add nothing to its message.
WORKINGS = ("code_interpreter_call", "reasoning")


class Part(Struct):
    type: str
    text: str = ""


class ChatMessage(Struct):
    type: str = "message"
    role: str = ""
    content: str | list[Part] | None = None


class ChatPrompt(NamedTuple):
    question: str
    instructions: str | None


def prompt(messages: list[ChatMessage], parameter: str, instructions: str = "") -> ChatPrompt:
    system = [instructions]
    turns: list[tuple[str, str]] = []
    for place, message in enumerate(messages):
        if message.type in WORKINGS:
            continue
        text = _text(message, f"{parameter}[{place}]")
        if message.role in ("system", "developer"):
            system.append(text)
        elif text.strip():
            turns.append((message.role, text))
    asked = []
    while turns and turns[-1][0] == "user":
        asked.append(turns.pop()[1])
    if not asked:
        raise Invalid(f"`{parameter}` must end with a question from the user.")
    return ChatPrompt(_joined(asked[::-1]), _joined([*system, _history(turns)]) or None)


def _text(message: ChatMessage, where: str) -> str:
    if message.type != "message":
        raise UnsupportedParameter(where, f'send messages, not "{message.type[:50]}".')
    if message.role not in ("system", "developer", "user", "assistant"):
        raise UnsupportedParameter(f"{where}.role", "use system, developer, user or assistant.")
    if not isinstance(message.content, list):
        return message.content or ""
    for place, part in enumerate(message.content):
        if part.type not in ("text", "input_text", "output_text", "refusal"):
            reason = f'send text, not "{part.type[:50]}". Add files with `sac ingest`.'
            raise UnsupportedParameter(f"{where}.content[{place}]", reason)
    return "\n".join(part.text for part in message.content if part.text)


def _history(turns: list[tuple[str, str]]) -> str:
    """The latest turns that fit."""
    kept, room = [], limits.HISTORY_CHARACTERS
    for role, text in reversed(turns):
        kept.append(f"{role.title()}: {shorten(text, limits.MESSAGE_CHARACTERS)}")
        if (room := room - len(kept[-1])) < 0:
            kept[-1] = LEFT_OUT
            break
    return _joined([HISTORY, *kept[::-1]]) if kept else ""


def _joined(texts: list[str]) -> str:
    return "\n\n".join(filter(None, texts))
