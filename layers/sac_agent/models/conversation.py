"""A conversation, in no provider's shape."""

from typing import Any

from msgspec import Struct


class ToolCall(Struct):
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, which may be malformed


class UserTurn(Struct, tag="Said"):
    """The user's turn, or the host's."""

    text: str


class ModelTurn(Struct, tag="Replied", omit_defaults=True):
    text: str = ""
    calls: list[ToolCall] = []
    items: list[dict[str, Any]] = []  # the provider's own form, with reasoning, to pass back
    context: int = 0  # tokens in the conversation up to here, if the server said


class ToolResult(Struct, tag="Result"):
    call: str
    text: str


Turn = UserTurn | ModelTurn | ToolResult
