"""Collections, listed as models."""

from typing import Any

from sac_api.dialects import collection_names
from sac_api.http.routing import ApiCall, route


@route("GET", "/v1/models", "read", documented=False)
def list_models(call: ApiCall) -> dict[str, Any]:
    return {"object": "list", "data": [_model(name) for name in collection_names.visible(call)]}


@route("GET", "/v1/models/{name}", "read", documented=False)
def get_model(call: ApiCall, name: str) -> dict[str, Any]:
    call.services.sandbox.query(call.caller.view(name), "exists", {})
    return _model(name)


def _model(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "search-as-code"}
