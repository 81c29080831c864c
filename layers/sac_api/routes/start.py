"""Starting a run."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from sac_agent.run import Budget, Request, StrategyName
from sac_api import schemas
from sac_api.http.messages import Reply
from sac_api.http.routing import Call, route
from sac_api.runs import admission, views
from sac_sdk.errors import Invalid
from sac_sdk.filters import Filters

Text = Annotated[str, Meta(pattern=r"\S")]


class RunRequest(Struct, kw_only=True, forbid_unknown_fields=True):
    """Give one of `question`, `code` and `program`. `previous` makes it a follow-up of that run.

    `version`, `diff` and `accept` go with `program`, and `from_program` with `question`.
    """

    question: Text | None = None
    code: Text | None = None
    program: Text | None = None
    version: Annotated[int, Meta(ge=1)] | None = None
    diff: bool = False
    accept: bool = False
    from_program: Text | None = None
    collection: str | None = None
    params: dict[str, Any] = {}
    strategy: StrategyName = "code"
    instructions: str | None = None
    previous: str | None = None
    scope: Filters | None = None
    budget: Budget = field(default_factory=Budget)
    background: bool = False


@route("POST", "/v1/runs", "any", replies={200: schemas.Run, 202: schemas.Run})
def start_run(call: Call, body: RunRequest) -> Reply:
    """Ask a question, or run a program: 200 with a run that has ended, or 202 with one to poll.

    Send an `Idempotency-Key` header to make a retry safe.
    """
    from sac_api.programs import running

    if sum(given is not None for given in (body.question, body.code, body.program)) != 1:
        raise Invalid("Give exactly one of `question`, `code` and `program`.")
    if (body.version or body.diff or body.accept) and not body.program:
        raise Invalid("`version`, `diff` and `accept` need a saved program. Save or import it.")
    if body.from_program and not body.question:
        raise Invalid("`from_program` needs a `question`.")
    call = Call(call.services, call.caller.narrowed(body.scope), call.request)
    collection = body.collection
    if collection is None and body.previous:
        collection = admission.opened(call, body.previous).request.view.collection
    request = Request(
        view=call.caller.view(collection or call.caller.home),
        question=body.question,
        code=body.code,
        program=body.program,
        params=body.params,
        strategy=body.strategy,
        instructions=body.instructions,
        previous=body.previous,
        budget=body.budget,
    )
    if body.program:
        request = running.saved(
            call, request, collection, body.version, diff=body.diff, accept=body.accept
        )
    elif body.code:
        request = running.from_file(request)
    elif body.from_program:
        request = running.asked_from(call, request, body.from_program, collection)
    return views.reply(call, admission.admit(call, request, background=body.background))
