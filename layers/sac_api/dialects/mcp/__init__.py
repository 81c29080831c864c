"""MCP over HTTP."""

import dataclasses
from collections.abc import Mapping
from functools import partial
from typing import Any

import msgspec

from sac_api import app
from sac_api.http.messages import HttpReply
from sac_api.http.routing import ApiCall, route
from sac_sdk.errors import error_named


# Any key may connect. Each tool calls a route, which refuses in words that the model can read.
@route("POST", "/mcp", "any", documented=False)
def mcp(call: ApiCall) -> HttpReply:
    from sac_api.dialects.mcp import server, sessions

    with sessions.workspace(call, partial(_call_route, call)) as workspace:
        reply = server.answer(workspace, call.request)
    reply.headers |= sessions.opening(call.request)
    return reply


def _call_route(
    call: ApiCall, method: str, path: str, body: object = None, *, query: Mapping[str, object] = {}
) -> Any:
    request = dataclasses.replace(
        call.request,
        method=method,
        path=path,
        query={name: str(value) for name, value in query.items()},
        headers={},
        body=b"" if body is None else msgspec.json.encode(body),
    )
    reply = app.handle(call.services, request, call.caller)
    value = msgspec.json.decode(reply.whole())
    if reply.status >= 400:
        raise error_named(value["error"]["code"], value["error"]["message"])
    return value
