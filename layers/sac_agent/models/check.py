"""Tries what a run needs of a model: a tool call, the turn after it, and a structured answer.

One plain call would pass on many a server where each of these fails.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Literal, NamedTuple

import msgspec

from sac_agent.hosts.deadline import Deadline
from sac_agent.limits import EXTRACT_REPLY_TOKENS, REPLY_TOKENS
from sac_agent.models import ollama
from sac_agent.models.conversation import ToolResult, Turn, UserTurn
from sac_agent.models.port import Completion, Lost, Model, ModelError, Prompt, Tool

LOOK_UP = Tool(
    "look_up",
    "Give the number of a locker.",
    {"type": "object", "properties": {"owner": {"type": "string"}}, "required": ["owner"]},
)
SCHEMA = {
    "type": "object",
    "properties": {"locker": {"type": ["integer", "null"]}, "owner": {"type": ["string", "null"]}},
    "required": ["locker", "owner"],
    "additionalProperties": False,
}
LOCKER = 731


class Finding(NamedTuple):
    status: Literal["ok", "warning", "failed"]
    detail: str


class _Locker(msgspec.Struct):
    locker: int | None


def check_model(model: Model, seconds: float, *, tools: bool = True) -> Finding:
    """Three small calls or, for a reader, which needs no tools, one."""
    deadline = Deadline.after(min(seconds, 2 * model.timeout))
    windows: list[int] = []

    def ask(prompt: Prompt) -> Completion:
        completion = model.complete(prompt, max(0.01, min(model.timeout, deadline.left())))
        if completion.ending != "done":
            raise ModelError(f"Its reply was {completion.ending}.")
        windows.extend(filter(None, [completion.context_window]))
        return completion

    # At once, since a hosted check has only the gateway's 29 seconds.
    with ThreadPoolExecutor() as pool:
        trials: dict[str, Future[None]] = {}
        if tools:
            trials["a tool call and its reply"] = pool.submit(_use_a_tool, ask)
        trials["a structured answer"] = pool.submit(_fill_a_schema, ask)
    who = f"{model.name} at {model.address}"
    for trial, future in trials.items():
        try:
            future.result()
        except ModelError as error:
            if isinstance(error, Lost) and deadline.left() < 0.5 and seconds < model.timeout:
                late = f"did not finish {trial} in {seconds:.0f} s. A run would wait longer."
                return Finding("warning", f"{who} {late}")
            return Finding("failed", f"{who} failed at {trial}. {error}")
    passed = f"{who} passed: {', and '.join(trials)}."
    if windows and windows[0] < ollama.ENOUGH_TOKENS:
        small = f"But its context of {windows[0]:,} tokens is too small for many runs."
        return Finding("warning", f"{passed} {small} {ollama.RAISE_IT}")
    return Finding("ok", passed)


def _use_a_tool(ask: Callable[[Prompt], Completion]) -> None:
    turns: list[Turn] = [UserTurn("Which locker is Kim's?")]
    system = "Call look_up once, then answer with the number."
    prompt = Prompt(system=system, turns=turns, tools=[LOOK_UP], max_output=REPLY_TOKENS)
    if not (said := ask(prompt).said).calls:
        raise ModelError("It called no tool. Choose a model that can, and a server that lets it.")
    try:
        for call in said.calls:
            msgspec.json.decode(call.arguments, type=dict)
    except msgspec.DecodeError:
        raise ModelError("Its call's arguments are not a JSON object.") from None
    turns += [said, *(ToolResult(call.id, str(LOCKER)) for call in said.calls)]
    if str(LOCKER) not in ask(prompt).said.text:
        raise ModelError("Its answer left out what the tool returned.")


def _fill_a_schema(ask: Callable[[Prompt], Completion]) -> None:
    prompt = Prompt(
        system="Read the document and reply with one JSON object.",
        turns=[UserTurn(f"Locker {LOCKER} is Kim's.")],
        schema=SCHEMA,
        max_output=EXTRACT_REPLY_TOKENS,
    )
    text = ask(prompt).said.text
    try:
        msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=_Locker)
    except msgspec.DecodeError as error:
        raise ModelError(f"Its reply does not fit the schema: {error}.") from None
