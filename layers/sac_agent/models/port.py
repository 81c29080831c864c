"""What the loop needs of a model."""

from typing import Any, Literal, Protocol

import msgspec
from msgspec import Struct

from sac_agent.models.conversation import ModelTurn, Turn
from sac_sdk.text import tokens_at_most

Ending = Literal["done", "cut", "refused"]


class Tool(Struct):
    name: str
    description: str
    parameters: dict[str, Any]


class Prompt(Struct, kw_only=True):
    system: str
    turns: list[Turn]
    tools: list[Tool] = []
    schema: dict[str, Any] | None = (
        None  # the reply's text is JSON of this shape; a value may be null
    )
    max_output: int


class Completion(Struct, kw_only=True):
    said: ModelTurn
    ending: Ending = "done"
    input_tokens: int | None = None
    output_tokens: int | None = None  # reasoning included
    context_window: int | None = None  # where the server tells


class ModelError(Exception):
    """The server turned the call down, and would do so again. Nothing was spent."""


class Rejected(ModelError):
    """The request itself was not acceptable. `reason` is the server's own, whole."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


class ContextFull(ModelError):
    pass


class Busy(ModelError):
    """A rate limit, a server error or no connection: it may work later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Lost(ModelError):
    """The call went out and no reply came, so it may have been paid for."""


class Model(Protocol):
    name: str
    timeout: float

    @property
    def address(self) -> str:
        """The server, as a message names it."""

    def complete(self, prompt: Prompt, seconds: float) -> Completion:
        """One attempt that may be paid for, with no retry."""


def estimate(*parts: object) -> int:
    """A high guess at the tokens in some text, since each model has a tokenizer of its own."""
    return tokens_at_most(msgspec.json.encode([_visible(part) for part in parts]))


def input_estimate(prompt: Prompt) -> int:
    """Counts from the last reply whose size the server gave, and guesses only at what is new."""
    for place, turn in reversed(list(enumerate(prompt.turns))):
        if isinstance(turn, ModelTurn) and turn.context:
            return turn.context + estimate(*prompt.turns[place + 1 :])
    return estimate(prompt.system, prompt.tools, prompt.schema, *prompt.turns)


def _visible(part: object) -> object:
    return (part.text, part.calls) if isinstance(part, ModelTurn) else part
