"""What Responses and Chat Completions share: starting a run, and waiting for it."""

import dataclasses
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct, field

from sac_agent.run import Budget, Request, Run
from sac_api.dialects import limits
from sac_api.dialects.openai.errors import AfterStart, StillRunning
from sac_api.dialects.openai.messages import ChatPrompt
from sac_api.dialects.parameters import HARMLESS
from sac_api.http.routing import ApiCall
from sac_api.runs import admission
from sac_sdk.errors import NotFound, SacError
from sac_sdk.filters import Filters

EVENTS = "text/event-stream"
KEEP_ALIVE = b": working\n\n"
POLL_SECONDS = 0.25
POLLS_PER_KEEP_ALIVE = 20
TIMEOUT_SHARE = 0.8  # the share of a client's own time-out within which it is answered

OPERATORS = "the operator sets up the model."
NO_TOOLS = "the model searches the collection with programs, and calls no tool of yours."
NO_FORMAT = "the answer is text. Ask for a table, and read `rows`."
# Front ends send sampling settings unasked, and an answer rests on the documents, not on them.
SAMPLING = (
    "temperature top_p top_k min_p seed frequency_penalty presence_penalty repetition_penalty"
)
BOOKKEEPING = (
    "user safety_identifier store service_tier parallel_tool_calls "
    "prompt_cache_key prompt_cache_options prompt_cache_retention"
)
UNUSED = dict.fromkeys([*SAMPLING.split(), *BOOKKEEPING.split()], HARMLESS)


class QuestionRequest(Struct, kw_only=True):
    """`scope` and `budget` are those of `POST /v1/runs`."""

    model: str | None = None
    stream: bool = False
    scope: Filters | None = None
    budget: Budget = field(default_factory=Budget)


def start(
    call: ApiCall,
    body: QuestionRequest,
    prompt: ChatPrompt,
    *,
    previous: str | None = None,
    background: bool = False,
    labels: dict[str, Any] | None = None,
) -> Run:
    """The run. It has ended, unless it is in the background or a live stream will follow it."""
    call = dataclasses.replace(call, caller=call.caller.narrowed(body.scope))
    home = (
        admission.visible_run(call, previous).request.view.collection
        if previous
        else call.caller.home
    )
    gateway = call.request.ends is not None
    timed = _with_client_deadline(call)
    try:
        request = Request(
            view=call.caller.view(body.model or home),
            question=prompt.question,
            instructions=prompt.instructions,
            previous=previous,
            budget=body.budget,
            labels=labels or {},
        )
        # Behind a gateway the request works on the run itself. Elsewhere a thread does.
        run = admission.admit(
            timed if gateway else call, request, background=background or not gateway
        )
    except NotFound as error:
        raise NotFound(f"{error} `model` names a collection; models.list() has them.") from None
    if background or (body.stream and not gateway):
        return run
    *_, run = follow(timed, run, limits.BLOCKING_SECONDS)
    if run.status == "failed" and not body.stream:
        raise failure(run)
    return run


def follow(call: ApiCall, run: Run, interval: float = POLL_SECONDS) -> Iterator[Run]:
    """The run as it is, then after each `interval` seconds, and at its end."""
    yield run
    while run.status == "running":
        if not call.seconds_left():
            raise StillRunning(run.id)
        try:
            run = admission.wait_for(call, run, interval)
        except SacError as error:
            raise StillRunning(run.id, f"could not be read. {error}") from None
        yield run


def failure(run: Run) -> AfterStart:
    return AfterStart(run.id, f"failed. {run.error}")


def event(data: object, name: str = "") -> bytes:
    head = f"event: {name}\n" if name else ""
    return b"%sdata: %s\n\n" % (head.encode(), msgspec.json.encode(data))


def _with_client_deadline(call: ApiCall) -> ApiCall:
    """The call with a deadline that falls before its client times out and retries."""
    seconds = min(call.seconds_left(), limits.BLOCKING_SECONDS)
    for header in ("x-stainless-read-timeout", "x-stainless-timeout"):
        with suppress(ValueError):
            if (timeout := float(call.request.headers.get(header, ""))) > 0:
                seconds = min(seconds, timeout * TIMEOUT_SHARE)
    request = dataclasses.replace(call.request, ends=time.monotonic() + seconds)
    return dataclasses.replace(call, request=request)
