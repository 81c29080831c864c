"""What the four APIs share: a request that a server rejects is sent again in a plainer form.

No table of models could stay true, so the server's own words decide. A rejection costs nothing.
"""

import re
import time
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from sac_agent.models.conversation import ModelTurn
from sac_agent.models.port import Completion, Prompt, Rejected
from sac_agent.models.server import Server
from sac_agent.models.settings import Api, ModelSettings


class Fallback(NamedTuple):
    """Another way to ask, taken when a rejection has these words."""

    words: str
    remembered_for: Literal["model", "schema", "call"] = "model"


Taken = dict[Fallback, re.Match[str]]

# The reply is checked against the schema in any case, and the system prompt then states it.
NO_SCHEMA = Fallback(r"schema|grammar|(response_|text\.|output_config\.)format", "schema")
# Reasoning is sealed to a key, a model or the exact conversation before it.
NO_REASONING = Fallback(
    r"invalid .?signature|corrupted thought|could not be (verified|decrypted)|not persisted"
    r"|(reasoning_content|reasoning_details|extra_content|thinking_blocks).{0,40}"
    r"(unsupported|not permitted|not allowed)",
    "call",
)


class Adapter(ABC):
    API: ClassVar[Api]
    FALLBACKS: ClassVar[tuple[Fallback, ...]]

    def __init__(self, settings: ModelSettings) -> None:
        self.name, self.timeout, self.settings = settings.name, settings.timeout, settings
        self.server = Server(settings, self.API)
        self._origin = f"{self.API} {self.name}"
        self._for_model: Taken = {}
        self._for_last_schema: tuple[object, Taken] = (None, {})

    @property
    def address(self) -> str:
        return self.server.address

    @abstractmethod
    def send(self, prompt: Prompt, seconds: float, taken: Taken) -> Completion:
        """One request. The `items` in the prompt's turns are all this model's own."""

    def complete(self, prompt: Prompt, seconds: float) -> Completion:
        schema, for_schema = self._for_last_schema
        taken = self._for_model | (for_schema if schema == prompt.schema else {})
        ends = time.monotonic() + seconds
        while True:
            try:
                left = max(0.01, ends - time.monotonic())
                completion = self.send(self._prepared(prompt, taken), left, taken)
                break
            except Rejected as rejected:
                if not (another := self._fallback(prompt, taken, rejected.reason)):
                    raise
                taken |= another
        self._for_model = self._for_model | _remembered(taken, "model")
        if prompt.schema:
            self._for_last_schema = (prompt.schema, _remembered(taken, "schema"))
        if completion.said.items and not completion.said.origin:
            completion.said.origin = self._origin
        return completion

    def _fallback(self, prompt: Prompt, taken: Taken, reason: str) -> Taken:
        for fallback in self.FALLBACKS:
            applies = prompt.schema or fallback.remembered_for != "schema"
            words = re.search(fallback.words, reason, re.I)
            if words and applies and fallback not in taken:
                return {fallback: words}
        return {}

    def _prepared(self, prompt: Prompt, taken: Taken) -> Prompt:
        turns = [
            replace(turn, items=[])
            if isinstance(turn, ModelTurn)
            and (NO_REASONING in taken or not self.wrote(turn, taken))
            else turn
            for turn in prompt.turns
        ]
        # Some servers ignore a response format, and others take only a part of a schema.
        schema = msgspec.json.encode(prompt.schema).decode()
        states_it = not prompt.schema or schema in prompt.system
        system = prompt.system if states_it else f"{prompt.system}\nReply in JSON, as: {schema}"
        return replace(prompt, system=system, turns=turns, schema=_allowing_null(prompt.schema))

    def wrote(self, turn: ModelTurn, taken: Taken) -> bool:
        """A run may be resumed or followed up with another model, which cannot read its items."""
        return turn.origin == self._origin


def _allowing_null(schema: dict[str, Any] | None) -> dict[str, Any] | None:
    """A model that is held to a schema with no null must invent what a document does not say."""

    def nullable(part: Any) -> Any:
        has_null = not isinstance(part, dict) or "null" in part.get("type", "")
        return part if has_null else {"anyOf": [part, {"type": "null"}]}

    properties = (schema or {}).get("properties", {})
    return schema and schema | {"properties": {k: nullable(v) for k, v in properties.items()}}


def _remembered(taken: Taken, scope: str) -> Taken:
    return {each: words for each, words in taken.items() if each.remembered_for == scope}
