"""Stores a session's collection and latest runs, as each request may reach another Lambda."""

import hashlib
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
from msgspec import Struct

from sac_api.dialects import limits
from sac_api.dialects.mcp.tools import Routes, Workspace
from sac_api.http.messages import HttpRequest
from sac_api.http.routing import ApiCall

SESSION = "mcp-session-id"
PREFIX = "transit/mcp/"


class SessionState(Struct):
    used: float
    collection: str
    latest: dict[str, str]


class RpcMessage(Struct):
    method: str = ""


@contextmanager
def workspace(call: ApiCall, routes: Routes) -> Iterator[Workspace]:
    """One for each key, scope and session. Clients with no session share that of their key."""
    owner = [call.caller.id, call.caller.forced, ascii(call.request.headers.get(SESSION))]
    key = f"{PREFIX}{hashlib.sha256(msgspec.json.encode(owner, order='sorted')).hexdigest()}.json"
    opened = Workspace(routes)
    if _method(call.request) == "tools/call" and (stored := call.services.store.get(key)):
        with suppress(msgspec.DecodeError):
            place = msgspec.json.decode(stored.data, type=SessionState)
            if time.time() - place.used <= limits.MCP_IDLE_SECONDS:
                opened = Workspace(routes, place.collection, place.latest)
    before = dict(opened.latest)
    yield opened
    if opened.latest != before:
        place = SessionState(time.time(), opened.collection, opened.latest)
        call.services.store.put(key, msgspec.json.encode(place))


def opening(request: HttpRequest) -> dict[str, str]:
    """The header that gives a session to a client whose revision begins with a handshake."""
    return {SESSION: secrets.token_hex(16)} if _method(request) == "initialize" else {}


def _method(request: HttpRequest) -> str:
    try:
        return msgspec.json.decode(request.body, type=RpcMessage).method
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return ""
