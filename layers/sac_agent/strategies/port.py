"""A strategy is what the model is told, and what its tools do."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from sac_agent.context import Work
from sac_agent.models.conversation import Call
from sac_agent.models.port import Tool
from sac_sdk.errors import Invalid


class Action(msgspec.Struct):
    """A tool. Its fields are the arguments, and its docstring the description."""

    def __call__(self, work: Work) -> None:
        """Do it, and answer the call at the head of the run's queue."""
        raise NotImplementedError


class Strategy(NamedTuple):
    system: Callable[[], str]
    opening: Callable[[Work], str]
    actions: dict[str, type[Action]]

    @property
    def tools(self) -> list[Tool]:
        return [_tool(name, action) for name, action in self.actions.items()]

    def parse(self, call: Call) -> Action:
        if call.name not in self.actions:
            raise Invalid(f'There is no tool "{call.name[:50]}". Tools: {", ".join(self.actions)}.')
        try:
            return msgspec.json.decode(call.arguments, type=self.actions[call.name], strict=False)
        except (msgspec.DecodeError, RecursionError) as error:
            raise Invalid(f"The arguments of {call.name} are malformed: {error}.") from None


def _tool(name: str, action: type[Action]) -> Tool:
    schema: dict[str, Any] = msgspec.json.schema_components([action])[1][action.__name__]
    del schema["title"]
    return Tool(name, schema.pop("description"), schema)


def question(work: Work, *context: str) -> str:
    """The card, which is stable, then what depends on the question, then the question."""
    request = work.run.request
    first = request.preview and not work.run.turns
    card = work.sandbox.query(request.view, "card", {}) if first else ""
    parts = [card, request.instructions, *context, f"Question: {request.question}"]
    return "\n\n".join(part.strip() for part in parts if part)
