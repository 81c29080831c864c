"""Serving the schema."""

from typing import Any

from sac_api.http import openapi
from sac_api.http.routing import Call, route


@route("GET", "/openapi.json", "public")
def get_schema(call: Call) -> dict[str, Any]:
    """This schema."""
    return openapi.schema(call.request.root)
