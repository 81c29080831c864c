"""A JSON Schema in the subset that Anthropic and Bedrock can hold a model to."""

from typing import Any

_KEPT = ("type", "description", "required")


class _Inexpressible(Exception):
    pass


def strict_schema(schema: dict[str, Any]) -> dict[str, Any] | None:
    """Without bounds and patterns. None if the subset would keep the model from giving a value.

    Anthropic's `transform_schema` would turn an object of any keys into one that must be empty.
    """
    try:
        return _strict(schema)
    except _Inexpressible:
        return None


def _strict(schema: object) -> dict[str, Any]:
    if not isinstance(schema, dict):
        raise _Inexpressible
    strict = {name: schema[name] for name in _KEPT if name in schema}
    if literals := [schema["const"]] if "const" in schema else schema.get("enum"):
        if any(isinstance(value, dict | list) for value in literals):
            raise _Inexpressible
        strict.pop("type", None)  # a list of types beside an enum is refused
        return strict | {"enum": literals}
    if "type" not in schema:
        if not (choices := schema.get("anyOf") or schema.get("oneOf")):
            raise _Inexpressible
        return strict | {"anyOf": [_strict(choice) for choice in choices]}
    kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    if "object" in kinds:
        properties = schema.get("properties")
        if not properties or schema.get("additionalProperties") or "patternProperties" in schema:
            raise _Inexpressible
        strict["properties"] = {name: _strict(part) for name, part in properties.items()}
        strict["additionalProperties"] = False
    if "array" in kinds:
        strict["items"] = _strict(schema.get("items"))
    return strict
