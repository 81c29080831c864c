"""Requests that run a saved program, or that start a question from one."""

from msgspec.structs import replace

from sac_agent.programs import baselines
from sac_agent.programs.parameters import declared
from sac_agent.programs.tracking import Tracking
from sac_agent.run import Request
from sac_agent.runs import traffic
from sac_api.http.routing import ApiCall
from sac_api.programs import access
from sac_api.runs import admission
from sac_sdk.errors import Invalid

FROM = "This program answered an earlier question on these documents. Reuse what fits:\n"


def for_saved_program(
    call: ApiCall,
    request: Request,
    collections: list[str],
    version: int | None = None,
    *,
    diff: bool = False,
    accept: bool | str = False,
) -> Request:
    """`request` with the code of the program that it names, under the caller's own scope."""
    if request.previous:
        raise Invalid("A saved program starts afresh, so it takes no `previous`.")
    if accept:
        call.caller.require("write")
    program = access.find(call, request.program or "", collections, elsewhere=True)
    chosen = program.version(version)
    view = call.caller.view(*(collections or program.view.collections))
    parameters = declared(chosen.code)
    params = parameters.given(request.params)
    given_urls = chosen.urls + traffic.urls_in_params(request.params)
    tracking = Tracking(
        origin=program.view,
        baseline=baselines.key_of(program, view, parameters.overrides(params)),
        usual=baselines.key_of(program, view, {}),
        version=chosen.version,
        diff=diff,
        accept=bool(accept),
    )
    if accept:
        tracking.seen = _seen(call, tracking, accept)
    return replace(
        request,
        view=view,
        program=program.name,
        code=chosen.code,
        params=params,
        given_urls=None if chosen.how == "imported" else given_urls,
        labels=tracking.labels(),
    )


def _seen(call: ApiCall, tracking: Tracking, accept: bool | str) -> str | None:
    """The run whose drift is accepted: the one named, or the latest that reported any."""
    if not isinstance(accept, str):
        baseline = baselines.load(call.services.store, tracking.baseline)
        return baseline.reported if baseline else None
    named = Tracking.of(admission.visible_run(call, accept))
    if named is None or named.baseline != tracking.baseline:
        raise Invalid(f"Run {accept} is not a run of this program with these parameters and scope.")
    return accept


def for_code(request: Request) -> Request:
    """A follow-up's `params` are for the functions of earlier steps too, so they go unchecked."""
    if request.previous:
        return request
    return replace(request, params=declared(request.code or "").given(request.params))


def for_question(call: ApiCall, request: Request, name: str, collections: list[str]) -> Request:
    program = access.find(call, name, collections, elsewhere=True)
    access.require_source(call.caller, program)
    return replace(
        request,
        view=call.caller.view(*(collections or program.view.collections)),
        instructions="\n\n".join(
            filter(None, [request.instructions, FROM + program.version().code])
        ),
    )
