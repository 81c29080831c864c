"""A conversation, in no provider's shape."""

from collections.abc import Callable
from itertools import groupby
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
    origin: str = ""  # the API and the model that the items are from


class ToolResult(Struct, tag="Result"):
    call: str
    text: str


Turn = UserTurn | ModelTurn | ToolResult


def by_role(
    turns: list[Turn], blocks: Callable[[Turn], list[dict[str, Any]]]
) -> list[dict[str, Any]]:
    """Messages that alternate between the user and the model, each a list of blocks."""
    groups = groupby(turns, lambda turn: "assistant" if isinstance(turn, ModelTurn) else "user")
    return [
        {"role": role, "content": [block for turn in group for block in blocks(turn)]}
        for role, group in groups
    ]
