"""The OpenAPI schema, from the routes' own types."""

import inspect
from http import HTTPStatus
from typing import Any

import msgspec

from sac_api.http.messages import JSON, HttpReply
from sac_api.http.routing import Route, routes
from sac_api.schemas import Problem

VERSION = "1"
_SCOPE: dict[str, object] = {
    "name": "Sac-Scope",
    "in": "header",
    "description": "Filters, as JSON, that narrow the key's scope for this request.",
    "schema": {"type": "string"},
    "example": '{"where": {"team": "red"}}',
}


def schema(root: str) -> dict[str, Any]:
    shown = [route for route in routes() if route.documented]
    # Types are gathered first, so that one call names them all and shares their definitions.
    places: list[tuple[Any, dict[str, Any]]] = []
    paths: dict[str, dict[str, Any]] = {}
    for route in shown:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, places)
    schemas, components = msgspec.json.schema_components(
        [kind for kind, _ in places], ref_template="#/components/schemas/{name}"
    )
    for (_, place), made in zip(places, schemas, strict=True):
        place.update(made)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Search as Code", "version": VERSION},
        "servers": [{"url": root or "/"}],
        "security": [{"key": []}],
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: Route, places: list[tuple[Any, dict[str, Any]]]) -> dict[str, Any]:
    def of(kind: Any) -> dict[str, Any]:
        places.append((kind, {}))
        return places[-1][1]

    def content(kind: Any) -> dict[str, Any]:
        return {"content": {JSON: {"schema": of(kind)}}}

    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in route.pattern.groupindex
    ]
    if "query" in route.hints:
        parameters += [
            {"name": each.encode_name, "in": "query", "required": each.required}
            | {"schema": of(each.type)}
            for each in msgspec.structs.fields(route.hints["query"])
        ]
    returned = route.hints.get("return", Any)
    replies = route.replies or {200: Any if returned is HttpReply else returned}
    summary, _, description = (inspect.getdoc(route.handler) or "").partition("\n\n")
    operation: dict[str, Any] = {
        "operationId": route.handler.__name__,
        "summary": summary,
        "description": description,
        "parameters": parameters,
        "responses": {
            **{
                str(status): {"description": HTTPStatus(status).phrase, **content(kind)}
                for status, kind in replies.items()
            },
            "default": {"description": "An error", **content(Problem)},
        },
    }
    if "body" in route.hints:
        operation["requestBody"] = {"required": True, **content(route.hints["body"])}
    if route.access == "public":
        operation["security"] = []
    else:
        parameters.append(_SCOPE)
    return operation
