"""Every route starts its runs here, which checks scope, idempotency, concurrency and quota."""

import hashlib
import secrets
from contextlib import AbstractContextManager, nullcontext, suppress

import msgspec
from msgspec.structs import replace

from sac_agent.hosts.deadline import Deadline
from sac_agent.run import Budget, Further, Request, Run
from sac_agent.runs.budget import spent
from sac_api import limits, quota
from sac_api.http.routing import ApiCall
from sac_api.programs import access
from sac_sandbox.source.prepare import calls_the_model
from sac_sdk.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge

_FINGERPRINT, _TICKET = "fingerprint", "ticket"


def visible_run(call: ApiCall, run_id: str) -> Run:
    """The run. One that the caller may not see gives the same error as one that does not exist."""
    try:
        run = call.services.engine.get(run_id)
    except NotFound:
        run = None
    if run is None or not call.caller.may_open(run.request.view, run.request.owner):
        raise NotFound("No run has that id. It may have expired; `sac runs` lists those there are.")
    return run


def admit(call: ApiCall, request: Request, *, background: bool = False) -> Run:
    """Start a run, or find the one that this `Idempotency-Key` began, and wait a while for it."""
    request = _authorize(call, request)
    name = call.request.headers.get("idempotency-key")
    if name is None:
        return _start(call, request, secrets.token_hex(8), background)
    if not 0 < len(name) <= limits.IDEMPOTENCY_KEY_CHARACTERS:
        raise Invalid(
            f"An Idempotency-Key has 1 to {limits.IDEMPOTENCY_KEY_CHARACTERS} characters."
        )
    # The id follows from the key, so the store's one conditional write settles any race.
    run_id = _digest([call.caller.id, ascii(name)])[:24]
    fingerprint = _fingerprint(call, request)
    try:
        run = call.services.engine.get(run_id)
    except NotFound:
        labelled = replace(request, labels={**request.labels, _FINGERPRINT: fingerprint})
        run = _start(call, labelled, run_id, background)
    else:
        if run.request.labels.get(_FINGERPRINT) == fingerprint and not background:
            run = wait_for(call, run, limits.WAIT_SECONDS)
    if run.request.labels.get(_FINGERPRINT) != fingerprint:
        raise Conflict("This Idempotency-Key was used for another request. Send a new one.")
    return run


def resume(call: ApiCall, run: Run, more: Budget, read: Further | None = None) -> Run:
    """Resume a stopped run, under the same rules as a new one."""
    engine, old = call.services.engine, run.request.budget
    if run.request.program is None:
        call.caller.require("read")
    if run.request.web:
        call.caller.require_web()
    if run.ended is None:
        raise Conflict(f"Run {run.id} is still at work. Wait until it has stopped.")
    account = quota.Account.of(run.request)
    if account and account.day != quota.today():
        raise Conflict("This run's tokens came from an earlier day's quota. Ask again.")
    with _slot(call, run.id):
        if account is None:
            unfunded = call.caller.daily_tokens is not None
            return engine.resume(run.id, replace(more, max_tokens=None) if unfunded else more, read)
        wanted = _granted_tokens(
            call, Budget(max_tokens=more.max_tokens or old.max_tokens)
        ) - spent(run)
        hold = quota.reserve(engine, account, run.id, wanted, min(wanted, limits.USEFUL_TOKENS))
        try:
            return engine.resume(
                run.id, replace(more, max_tokens=max(1, spent(run) + hold.tokens)), read
            )
        except Conflict:
            quota.release(engine.store, account, hold)
            raise


def wait_for(call: ApiCall, run: Run, seconds: float) -> Run:
    if run.ended or not seconds:
        return run
    return call.services.engine.wait(run.id, min(seconds, call.seconds_left()))


def _authorize(call: ApiCall, request: Request) -> Request:
    caller = call.caller
    if not caller.covers(request.view):
        raise Forbidden("This run would see more than its key may.")
    if request.program is None or request.code is None or request.previous:
        caller.require("read")
    if request.web:
        caller.require_web()
    if len(msgspec.json.encode(request.params)) > limits.PARAMS_BYTES:
        raise TooLarge(f"`params` is over {limits.PARAMS_BYTES:,} bytes. Split the work.")
    view = request.view
    if request.previous:
        # The earlier run's variables hold its documents, so it must be within this request's
        # scope, and the follow-up stays in the view that they came from.
        narrowed = replace(caller, forced=view.forced)
        earlier = visible_run(ApiCall(call.services, narrowed, call.request), request.previous)
        access.require_run_source(narrowed, earlier)
        if (names := earlier.request.view.collections) != view.collections:
            quoted = ", ".join(f'"{name}"' for name in names)
            place = (
                f"in collection{'s' * bool(names[1:])} {quoted}" if names else "on the web alone"
            )
            raise Invalid(f"The earlier run is {place}. A follow-up stays there.")
        view = earlier.request.view
    return replace(request, view=view, owner=caller.id)


def _start(call: ApiCall, request: Request, run_id: str, background: bool) -> Run:
    engine = call.services.engine
    # Only behind a gateway does the request do the work itself. Elsewhere a thread does, so that
    # no model call is cut short.
    inline = not background and call.request.ends is not None
    with _slot(call, run_id):
        request, hold = _reserve_tokens(call, request, run_id)
        deadline = Deadline.after(call.seconds_left()) if inline else None
        try:
            run = engine.start(request, run_id=run_id, deadline=deadline)
        finally:
            if hold:
                _release_unless_used(call, request, hold)
    return run if background else wait_for(call, run, limits.WAIT_SECONDS)


def _reserve_tokens(
    call: ApiCall, request: Request, run_id: str
) -> tuple[Request, quota.Hold | None]:
    """The request with a budget that the key's quota can pay for."""
    engine, limit = call.services.engine, call.caller.daily_tokens
    if limit is None:
        return request, None
    if request.code and not request.previous and not calls_the_model(request.code):
        # Nothing need be held, as no model call fits in a budget of one token.
        return replace(request, budget=replace(request.budget, max_tokens=1)), None
    account = quota.Account(call.caller.id, quota.today(), limit)
    wanted = _granted_tokens(call, request.budget)
    least = 0 if request.code else min(wanted, limits.USEFUL_TOKENS)
    hold = quota.reserve(engine, account, run_id, wanted, least)
    labels = {**request.labels, quota.LABEL: msgspec.to_builtins(account), _TICKET: hold.ticket}
    budget = replace(request.budget, max_tokens=max(1, hold.tokens))
    return replace(request, budget=budget, labels=labels), hold


def _release_unless_used(call: ApiCall, request: Request, hold: quota.Hold) -> None:
    """Release the hold if the engine refused the request, or another request took the id."""
    engine, account = call.services.engine, quota.Account.of(request)
    with suppress(NotFound):
        if engine.get(hold.run).request.labels.get(_TICKET) == hold.ticket:
            return
    if account:
        quota.release(engine.store, account, hold)


def _granted_tokens(call: ApiCall, asked: Budget) -> int:
    return call.services.engine.ceilings.grant(asked).max_tokens or 0


def _slot(call: ApiCall, run_id: str) -> AbstractContextManager[None]:
    limiter = call.services.limiter
    return limiter.slot(call.services.engine, run_id) if limiter else nullcontext()


def _fingerprint(call: ApiCall, request: Request) -> str:
    """A hash of the HTTP request. The run's own may differ on a retry, if a program was edited."""
    try:
        body = msgspec.json.decode(call.request.body or b"{}")
    except msgspec.DecodeError:
        body = call.request.body
    if isinstance(body, dict):
        body.pop("background", None)
    return _digest([call.request.path, body, request.view])


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()
