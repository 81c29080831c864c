"""The Responses API. A response is a run, under the same id."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from sac_agent.run import Run
from sac_api.dialects import limits, parameters
from sac_api.dialects.openai import errors, messages, output, runs
from sac_api.dialects.openai.messages import ChatMessage
from sac_api.dialects.parameters import HARMLESS, Unused, only
from sac_api.http.messages import HttpReply
from sac_api.http.routing import ApiCall, route
from sac_api.runs import admission
from sac_sdk.errors import SacError, TooLarge


def _are_interpreters(tools: Any) -> bool:
    return isinstance(tools, list) and all(
        isinstance(tool, dict) and tool.get("type") == "code_interpreter" for tool in tools
    )


def _only_these(*settings: tuple[str, object], reason: str) -> Unused:
    def is_harmless(given: Any) -> bool:
        return isinstance(given, dict) and all(
            value is None or (name, value) in settings for name, value in given.items()
        )

    return Unused(is_harmless, reason)


UNUSED = runs.UNUSED | {
    "stream_options": HARMLESS,
    "truncation": HARMLESS,
    "include": Unused(lambda value: "logprobs" not in str(value), "there are no logprobs."),
    "top_logprobs": only(reason="there are no logprobs."),
    "tools": Unused(_are_interpreters, runs.NO_TOOLS),
    "tool_choice": only("auto", reason=runs.NO_TOOLS),
    "text": _only_these(
        ("format", {"type": "text"}), ("verbosity", "medium"), reason=runs.NO_FORMAT
    ),
    "reasoning": _only_these(("summary", "auto"), reason=runs.OPERATORS),
    "conversation": only(reason="follow up with `previous_response_id`."),
    "max_output_tokens": only(
        reason='a run has one budget for all its tokens: extra_body={"budget": {"max_tokens": N}}.'
    ),
}


class ResponseRequest(runs.QuestionRequest, kw_only=True):
    input: str | list[ChatMessage]
    instructions: str | None = None
    previous_response_id: str | None = None
    background: bool = False
    max_tool_calls: Annotated[int, Meta(ge=1)] | None = None
    metadata: dict[str, str] = field(default_factory=dict)


class RetrieveQuery(Struct):
    stream: bool = False
    starting_after: Annotated[int, Meta(ge=-1, le=10**9)] = -1


@route("POST", "/v1/responses", "read", documented=False)
@errors.explained
def create_response(call: ApiCall) -> HttpReply:
    body = parameters.read(call, ResponseRequest, UNUSED)
    if len(msgspec.json.encode(body.metadata)) > limits.METADATA_BYTES:
        raise TooLarge(f"`metadata` is over {limits.METADATA_BYTES:,} bytes. Keep ids in it.")
    body.budget.max_steps = body.max_tool_calls or body.budget.max_steps
    said = (
        [ChatMessage(role="user", content=body.input)]
        if isinstance(body.input, str)
        else body.input
    )
    echoed = ("instructions", "background", "max_tool_calls", "metadata")
    run = runs.start(
        call,
        body,
        messages.prompt(said, "input", body.instructions or ""),
        previous=body.previous_response_id,
        background=body.background,
        labels={output.ECHO: {name: getattr(body, name) for name in echoed}},
    )
    return _reply(call, run, RetrieveQuery(body.stream))


@route("GET", "/v1/responses/{run_id}", "any", documented=False)
@errors.explained
def get_response(call: ApiCall, run_id: str, query: RetrieveQuery) -> HttpReply:
    return _reply(call, admission.visible_run(call, run_id), query)


@route("POST", "/v1/responses/{run_id}/cancel", "any", documented=False)
@errors.explained
def cancel_response(call: ApiCall, run_id: str) -> HttpReply:
    run = call.services.engine.cancel(admission.visible_run(call, run_id).id)
    return HttpReply.json(output.response(call, run))


def _reply(call: ApiCall, run: Run, asked: RetrieveQuery) -> HttpReply:
    if asked.stream:
        return HttpReply(_stream(call, run, asked.starting_after + 1), content_type=runs.EVENTS)
    return HttpReply.json(output.response(call, run))


def _stream(call: ApiCall, run: Run, sent: int) -> Iterator[bytes]:
    try:
        for poll, state in enumerate(runs.follow(call, run), 1):
            for event in islice(output.events(call, state), sent, None):
                yield runs.event(event | {"sequence_number": sent}, event["type"])
                sent += 1
            if poll % runs.POLLS_PER_KEEP_ALIVE == 0:
                yield runs.KEEP_ALIVE
    except SacError as error:
        # The API's own event has these fields side by side. Its clients raise only on `error`.
        problem = errors.problem(error)
        last = problem | {"type": "error", "error": problem, "sequence_number": sent}
        yield runs.event(last, "error")
