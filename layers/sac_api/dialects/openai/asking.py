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
from sac_api.dialects.openai.messages import Prompt
from sac_api.dialects.parameters import HARMLESS
from sac_api.http.routing import Call
from sac_api.runs import admission
from sac_sdk.errors import NotFound, SacError
from sac_sdk.filters import Filters

EVENTS = "text/event-stream"
KEEP_ALIVE = b": working\n\n"
LOOK_SECONDS = 0.25
QUIET_LOOKS = 20  # between two signs of life in a stream
PATIENCE = 0.8  # the share of a client's own time-out within which it is answered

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


class Asking(Struct, kw_only=True):
    """`scope` and `budget` are those of `POST /v1/runs`."""

    model: str | None = None
    stream: bool = False
    scope: Filters | None = None
    budget: Budget = field(default_factory=Budget)


def start(
    call: Call,
    body: Asking,
    prompt: Prompt,
    *,
    previous: str | None = None,
    background: bool = False,
    labels: dict[str, Any] | None = None,
) -> Run:
    """The run. It has ended, unless it is in the background or a live stream will follow it."""
    call = dataclasses.replace(call, caller=call.caller.narrowed(body.scope))
    home = (
        admission.opened(call, previous).request.view.collection if previous else call.caller.home
    )
    gateway = call.request.ends is not None
    hurried = _hurried(call)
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
            hurried if gateway else call, request, background=background or not gateway
        )
    except NotFound as error:
        raise NotFound(f"{error} `model` names a collection; models.list() has them.") from None
    if background or (body.stream and not gateway):
        return run
    *_, run = follow(hurried, run, limits.BLOCKING_SECONDS)
    if run.status == "failed" and not body.stream:
        raise failure(run)
    return run


def follow(call: Call, run: Run, look: float = LOOK_SECONDS) -> Iterator[Run]:
    """The run as it is, then after each `look` seconds, and at its end."""
    yield run
    while run.status == "running":
        if not call.seconds_left():
            raise StillRunning(run.id)
        try:
            run = admission.awaited(call, run, look)
        except SacError as error:
            raise StillRunning(run.id, f"could not be read. {error}") from None
        yield run


def failure(run: Run) -> AfterStart:
    return AfterStart(run.id, f"failed. {run.error}")


def event(data: object, name: str = "") -> bytes:
    head = f"event: {name}\n" if name else ""
    return b"%sdata: %s\n\n" % (head.encode(), msgspec.json.encode(data))


def _hurried(call: Call) -> Call:
    """The call, to be answered before its client gives up and sends it again."""
    seconds = min(call.seconds_left(), limits.BLOCKING_SECONDS)
    for header in ("x-stainless-read-timeout", "x-stainless-timeout"):
        with suppress(ValueError):
            if (timeout := float(call.request.headers.get(header, ""))) > 0:
                seconds = min(seconds, timeout * PATIENCE)
    request = dataclasses.replace(call.request, ends=time.monotonic() + seconds)
    return dataclasses.replace(call, request=request)
