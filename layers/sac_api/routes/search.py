"""Plain search, with no model."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from sac_api.caller import named
from sac_api.http.routing import ApiCall, route
from sac_api.schemas import Hits
from sac_sdk.filters import Filters


class SearchRequest(Filters, kw_only=True):
    """The filters are those of the SDK. `sort` is a field, or `-field` to descend."""

    query: str
    collection: str | None = None
    collections: list[str] | None = None
    k: Annotated[int, Meta(ge=1)] = 10
    mode: Literal["keyword", "semantic", "hybrid"] | None = None
    sort: str | None = None
    scope: Filters | None = None


@route("POST", "/v1/search", "read")
def search(call: ApiCall, body: SearchRequest) -> Hits:
    """Ranked hits for a query."""
    names = named(body.collection, body.collections) or [call.caller.home]
    view = call.caller.narrowed(body.scope).view(*names)
    rest = msgspec.structs.replace(body, collection=None, collections=None, scope=None)
    arguments = {"function": "search", "given": msgspec.to_builtins(rest)}
    return Hits(*call.services.sandbox.query(view, "noted", arguments))
