"""Serving the schema."""

from typing import Any

from sac_api.http import openapi
from sac_api.http.routing import ApiCall, route


@route("GET", "/openapi.json", "public")
def get_schema(call: ApiCall) -> dict[str, Any]:
    """This schema."""
    return openapi.schema(call.request.root)
