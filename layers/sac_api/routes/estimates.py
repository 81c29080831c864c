"""What `find` or `review` would cost, with nothing spent."""

from typing import Any, Literal

import msgspec

from sac_api.caller import named
from sac_api.http.routing import ApiCall, route
from sac_sdk.errors import Invalid
from sac_sdk.filters import Filters
from sac_sdk.messages.reading import Estimate, Reading


class EstimateRequest(Filters, kw_only=True):
    """The arguments of `find`, which has a `condition`, or of `review`, which has `columns`."""

    condition: str | None = None
    columns: dict[str, Any] | None = None
    query: str | None = None
    docs: list[str] | None = None
    read: Literal["all"] | None = None
    collection: str | None = None
    collections: list[str] | None = None
    scope: Filters | None = None


@route("POST", "/v1/estimates", "read")
def estimate_reading(call: ApiCall, body: EstimateRequest) -> Estimate:
    """The tokens that a reading would take, less what has been read before. It calls no model."""
    from sac_agent.reading.table import Table

    if (body.condition is None) == (body.columns is None):
        raise Invalid("Give exactly one of `condition` and `columns`.")
    services, reader = call.services, call.services.engine.reader
    names = named(body.collection, body.collections) or [call.caller.home]
    view = call.caller.narrowed(body.scope).view(*names)
    rest = msgspec.structs.replace(body, collection=None, collections=None, scope=None)
    arguments = msgspec.to_builtins(rest)
    asked = services.sandbox.query(view, "review" if body.condition is None else "find", arguments)
    reading = msgspec.convert(asked, Reading)
    return Table(services.store, services.sandbox, view, reader, reading).estimate()
