"""Chat Completions. A front end shows only the message, so the rows are a table in it."""

from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from sac_agent.run import Run
from sac_api.dialects import parameters
from sac_api.dialects.openai import answers, errors, markdown, runs
from sac_api.dialects.openai.messages import ChatMessage, prompt
from sac_api.dialects.parameters import HARMLESS, only
from sac_api.http.messages import HttpReply
from sac_api.http.routing import ApiCall, route
from sac_sdk.errors import SacError
from sac_sdk.text import clip_to_tokens

Json = dict[str, Any]
Tokens = Annotated[int, Meta(ge=1)]

UNUSED = runs.UNUSED | {
    "metadata": HARMLESS,
    "prediction": HARMLESS,
    "n": only(1, reason="a run has one answer."),
    "stop": only(reason="the answer comes whole."),
    "logprobs": only(reason="there are no logprobs."),
    "top_logprobs": only(reason="there are no logprobs."),
    "logit_bias": only(reason=runs.OPERATORS),
    "reasoning_effort": only(reason=runs.OPERATORS),
    "verbosity": only("medium", reason="say how long the answer should be in a system message."),
    "modalities": only(["text"], reason="the answer is text."),
    "response_format": only({"type": "text"}, reason=runs.NO_FORMAT),
    "tools": only(reason=runs.NO_TOOLS),
    "functions": only(reason=runs.NO_TOOLS),
    "tool_choice": only("auto", "none", reason=runs.NO_TOOLS),
    "function_call": only("auto", "none", reason=runs.NO_TOOLS),
}


class StreamOptions(Struct):
    include_usage: bool | None = None


class ChatRequest(runs.QuestionRequest, kw_only=True):
    messages: list[ChatMessage]
    max_tokens: Tokens | None = None
    max_completion_tokens: Tokens | None = None
    stream_options: StreamOptions = field(default_factory=StreamOptions)


@route("POST", "/v1/chat/completions", "read", documented=False)
@errors.explained
def create_chat_completion(call: ApiCall) -> HttpReply:
    body = parameters.read(call, ChatRequest, UNUSED)
    run = runs.start(call, body, prompt(body.messages, "messages"))
    if body.stream:
        return HttpReply(_stream(call, run, body), content_type=runs.EVENTS)
    rows = answers.rows(call, run)
    message, reason = _message(run, rows, body)
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
    return HttpReply.json(
        _head(run, "chat.completion") | {"choices": [choice], **_usage(run), **rows}
    )


def _stream(call: ApiCall, run: Run, body: ChatRequest) -> Iterator[bytes]:
    head = _head(run, "chat.completion.chunk")

    def chunk(delta: Json, reason: str | None = None, **more: object) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return runs.event(head | {"choices": [choice]} | more)

    yield chunk({"role": "assistant", "content": ""})
    sent, state = 0, run
    try:
        for poll, state in enumerate(runs.follow(call, run), 1):
            # Front ends show `reasoning_content` as the model's thinking, apart from the answer.
            for block in markdown.workings(state.steps)[sent:]:
                yield chunk({"reasoning_content": block})
                sent += 1
            if poll % runs.POLLS_PER_KEEP_ALIVE == 0:
                yield runs.KEEP_ALIVE
        if state.status == "failed":
            raise runs.failure(state)
        rows = answers.rows(call, state)
    except SacError as error:
        yield runs.event({"error": errors.problem(error)})
        return
    message, reason = _message(state, rows, body)
    yield chunk(message)
    # Front ends read a stream by lines of limited length, so the rows themselves stay out.
    yield chunk({}, reason, row_count=rows["row_count"], rows_url=rows["rows_url"])
    if body.stream_options.include_usage:
        yield runs.event(head | {"choices": [], **_usage(state)})
    yield b"data: [DONE]\n\n"


def _message(run: Run, rows: Json, body: ChatRequest) -> tuple[Json, str]:
    table = markdown.table(rows["rows"], rows["row_count"], run.id)
    whole = "\n\n".join(filter(None, [answers.text(run), table]))
    most = body.max_completion_tokens or body.max_tokens
    content = clip_to_tokens(whole, most) if most else whole
    annotations = [
        {"type": "url_citation", "url_citation": place}
        for place in answers.cited(run)
        if content == whole or place["end_index"] < len(content)
    ]
    cut = content != whole or answers.out_of_tokens(run)
    return {"content": content, "annotations": annotations}, "length" if cut else "stop"


def _head(run: Run, kind: str) -> Json:
    model = run.request.view.collection
    return {"id": run.id, "object": kind, "created": int(run.created), "model": model}


def _usage(run: Run) -> Json:
    used = {"prompt_tokens": run.usage.input_tokens, "completion_tokens": run.usage.output_tokens}
    return {"usage": used | {"total_tokens": run.usage.total_tokens}}
