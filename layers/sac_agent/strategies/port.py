"""A strategy is what the model is told, and what its tools do."""

from collections.abc import Callable
from datetime import date
from typing import Any, NamedTuple

import msgspec

from sac_agent.context import Context
from sac_agent.models.conversation import ToolCall
from sac_agent.models.port import Tool
from sac_agent.run import Request
from sac_sdk.errors import Invalid
from sac_web.providers import PROVIDERS


class Program(NamedTuple):
    code: str


class FinalAnswer(NamedTuple):
    text: str


class Action(msgspec.Struct):
    """A tool. Its fields are the arguments, and its docstring the description."""

    def __call__(self, context: Context) -> Program | FinalAnswer | str:
        """A program for the loop to run, an answer for it to check, or the tool's output."""
        raise NotImplementedError


class Strategy(NamedTuple):
    system: Callable[[], str]
    opening: Callable[[Context], str]
    actions: dict[str, type[Action]]

    @property
    def tools(self) -> list[Tool]:
        return [_tool(name, action) for name, action in self.actions.items()]

    def parse(self, call: ToolCall) -> Action:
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


def sources(request: Request) -> str:
    """What the model may answer from."""
    places = ["the user's documents"] * bool(request.view.collection) + ["web pages"] * request.web
    return " and ".join(places) or "web pages"


def _web_card(context: Context) -> str:
    if not (context.run.request.web and context.web):
        return ""
    budget, most = context.budget, PROVIDERS[context.web.provider].most_hits
    card = (
        f"The web: today is {date.today()}. A query gives {most} hits at most, so cover a large "
        f"set with many queries. Budget: {budget.max_searches or 0:,} queries, "
        f"{budget.max_fetches or 0:,} pages."
    )
    if context.run.request.view.collection:
        card += (
            " Queries go to an outside service: put in them no more of the user's documents than "
            "the names to look up. Fetch only URLs that you were given whole."
        )
    return card


def question(context: Context, *shown: str) -> str:
    """The card, which is stable, then what depends on the question, then the question."""
    request = context.run.request
    first = request.preview and not context.state.transcript.turns
    has_card = first and request.view.collection
    card = context.sandbox.query(request.view, "card", {}) if has_card else ""
    parts = [
        card,
        _web_card(context),
        request.instructions,
        *shown,
        *context.state.transcript.unseen,
        f"Question: {request.question}",
    ]
    return "\n\n".join(part.strip() for part in parts if part)
