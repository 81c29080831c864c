"""A conversation, in no provider's shape."""

from typing import Any

from msgspec import Struct


class Call(Struct):
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, which may be malformed


class Said(Struct, tag=True):
    """The user's turn, or the host's."""

    text: str


class Replied(Struct, tag=True, omit_defaults=True):
    text: str = ""
    calls: list[Call] = []
    items: list[dict[str, Any]] = []  # the provider's own form, with reasoning, to pass back
    context: int = 0  # tokens in the conversation up to here, if the server said


class Result(Struct, tag=True):
    call: str
    text: str


Turn = Said | Replied | Result
