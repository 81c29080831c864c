"""Carries a client's request to the routes, and reads what comes back."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, Protocol, TypeVar, overload
from urllib.parse import quote

import msgspec

from sac_api.http.messages import HttpReply, HttpRequest
from sac_api.schemas import Problem
from sac_sdk.errors import Invalid, SacError, error_named

T = TypeVar("T")
P = TypeVar("P", bound="Page")


class Page(Protocol):
    cursor: str | None


class Transport(Protocol):
    """`request.path` is percent-encoded here, as in a URL."""

    def send(self, request: HttpRequest) -> HttpReply: ...

    def close(self) -> None: ...


class Api:
    """The routes, as calls. A reply that is an error is raised as its `SacError`."""

    def __init__(self, transport: Transport, scope: Mapping[str, Any] | None = None) -> None:
        self.transport = transport
        # The standard library's JSON is ASCII, as a header must be.
        self.headers = {"Sac-Scope": json.dumps(dict(scope), default=str)} if scope else {}

    @overload
    def call(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, object] = {},
        headers: Mapping[str, str] = {},
        kind: type[T],
    ) -> T: ...

    @overload
    def call(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, object] = {},
        headers: Mapping[str, str] = {},
    ) -> Any: ...

    def call(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, object] = {},
        headers: Mapping[str, str] = {},
        kind: Any = Any,
    ) -> Any:
        """Send `body` as JSON, and read the reply as `kind`. A None in `query` is left out."""
        try:
            request = HttpRequest(
                method=method,
                path=path,
                query={name: str(value) for name, value in query.items() if value is not None},
                headers={name.lower(): v for name, v in {**self.headers, **headers}.items()},
                body=b"" if body is None else msgspec.json.encode(body),
            )
            msgspec.json.encode(request.query)  # a URL, too, holds only valid Unicode
        except (TypeError, UnicodeError, RecursionError) as error:
            raise Invalid(f"The request cannot be sent as JSON: {error}.") from None
        reply = self.transport.send(request)
        if reply.status >= 300:
            raise _error(reply)
        try:
            return msgspec.json.decode(reply.whole() or b"null", type=kind)
        except msgspec.DecodeError as error:
            raise SacError(f"That is not this API's reply ({error}). Check SAC_API_URL.") from None

    def pages(self, path: str, kind: type[P], query: Mapping[str, object] = {}) -> Iterator[P]:
        """Each page of a listing, asked for only when it is wanted."""
        yield (page := self.call("GET", path, query=query, kind=kind))
        while page.cursor:
            query = {**query, "cursor": page.cursor}
            yield (page := self.call("GET", path, query=query, kind=kind))


def segment(name: str) -> str:
    """A name as one part of a path."""
    if name in ("", ".", "..") or "/" in name:
        raise Invalid(f'"{name}" is not a name: use letters, digits, `-`, `_` and `.`.')
    return quote(name, safe="", errors="replace")


def _error(reply: HttpReply) -> SacError:
    try:
        problem = msgspec.json.decode(reply.whole(), type=Problem).error
    except msgspec.DecodeError:
        said = " ".join(reply.whole()[:200].decode(errors="replace").split())
        kinds = {kind.status: kind for kind in SacError.__subclasses__() if kind.status != 500}
        return kinds.get(reply.status, SacError)(
            f"The server answered {reply.status}: {said} Check SAC_API_URL, with its stage."
        )
    return error_named(problem.code, problem.message)
