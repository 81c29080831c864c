"""Collections, listed as models."""

from typing import Any

from sac_api.dialects import naming
from sac_api.http.routing import Call, route


@route("GET", "/v1/models", "read", documented=False)
def list_models(call: Call) -> dict[str, Any]:
    return {"object": "list", "data": [_model(name) for name in naming.visible(call)]}


@route("GET", "/v1/models/{name}", "read", documented=False)
def get_model(call: Call, name: str) -> dict[str, Any]:
    call.services.sandbox.query(call.caller.view(name), "exists", {})
    return _model(name)


def _model(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "search-as-code"}
