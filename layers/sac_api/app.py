"""Answers one request, for every host: finds the route, checks the key, validates, calls."""

import logging
import time
import traceback
from collections.abc import Iterator
from typing import Any

import msgspec

from sac_api import keys
from sac_api.caller import Caller
from sac_api.http.messages import HttpReply, HttpRequest, parse
from sac_api.http.routing import ApiCall, Route, routes
from sac_api.services import Services
from sac_sdk.errors import Invalid, NotFound, SacError
from sac_sdk.filters import Filters

log = logging.getLogger("sac.api")
NOBODY = Caller(id="", collections=[], read_only=True, programs_only=True)
SAFE_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class WrongMethod(SacError):
    code, status = "method_not_allowed", 405


def handle(services: Services, request: HttpRequest, caller: Caller | None = None) -> HttpReply:
    """A host that already knows the `caller` passes it, and then no key is checked."""
    path = request.path.rstrip("/") or "/"
    matches = {
        each.method: (each, found.groupdict())
        for each in routes()
        if (found := each.pattern.fullmatch(path))
    }
    if not matches:
        return HttpReply.error(NotFound("No such route. `GET /openapi.json` lists them."))
    if request.method not in matches:
        allowed = ", ".join(sorted(matches))
        return HttpReply.error(WrongMethod(f"This route takes {allowed}."), {"Allow": allowed})
    route, names = matches[request.method]
    started = time.monotonic()
    try:
        caller = NOBODY if route.access == "public" else _identify(services, request, caller)
        caller.require(route.access)
        result = route.handler(
            ApiCall(services, caller, request), **names, **_inputs(route, request)
        )
        reply = result if isinstance(result, HttpReply) else HttpReply.json(result)
    except SacError as error:
        reply = HttpReply.error(error)
    except Exception as error:
        reply = HttpReply.error(_report_bug(error))
    if not isinstance(reply.body, bytes):
        reply.body = _hiding_bugs(reply.body)
    reply.headers = SAFE_HEADERS | reply.headers
    # The route's template, not the path, which may hold a document's name.
    facts = {"route": f"{route.method} {route.path}", "status": reply.status}
    facts |= {"key_id": caller and caller.id, "ms": round((time.monotonic() - started) * 1000)}
    log.info("%(route)s %(status)d %(ms)d ms %(key_id)s", facts, extra=facts)
    return reply


def _identify(services: Services, request: HttpRequest, caller: Caller | None) -> Caller:
    if caller is None:
        authorization = request.headers.get("authorization")
        caller = keys.authenticate(services.store, authorization, services.operator_key)
    scope = request.headers.get("sac-scope")
    return caller if scope is None else caller.narrowed(parse(scope, Filters, "Sac-Scope"))


def _inputs(route: Route, request: HttpRequest) -> dict[str, Any]:
    inputs = {}
    if "body" in route.hints:
        inputs["body"] = parse(request.body or b"{}", route.hints["body"])
    if "query" in route.hints:
        try:
            inputs["query"] = msgspec.convert(request.query, route.hints["query"], strict=False)
        except msgspec.ValidationError as error:
            raise Invalid(f"The query string is not valid: {error}.") from None
    return inputs


def _hiding_bugs(chunks: Iterator[bytes]) -> Iterator[bytes]:
    try:
        yield from chunks
    except SacError:
        raise
    except Exception as error:
        raise _report_bug(error) from None


def _report_bug(error: Exception) -> SacError:
    """Log where it happened, but not its message, which may quote a document."""
    kind, frames = type(error).__name__, traceback.extract_tb(error.__traceback__)
    log.error("%s in a route\n%s", kind, "".join(frames.format()))
    place = f"{frames[-1].name}, line {frames[-1].lineno}"
    return SacError(f"A bug in Search as Code ({kind} in {place}). Please report it.")
