"""The host's side of `extract`: the documents' text, and the schema as a JSON Schema."""

from typing import Any

from sac_sdk import limits
from sac_sdk.errors import Invalid
from sac_sdk.functions import Documents
from sac_sdk.host.arguments import Allowance, at_most, check_instruction, listed, source_of
from sac_sdk.host.session import Pause, Session

TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
JSON_TYPES = {*TYPES.values(), "array", "object", "null"}
KEYWORDS = {
    *("type", "description", "title", "enum", "items", "properties", "required", "format"),
    *("additionalProperties", "minimum", "maximum", "pattern", "minItems", "maxItems", "default"),
}
UNBOUNDED = {"$dynamicRef", "$recursiveRef", "$id", "unevaluatedProperties", "unevaluatedItems"}
GROWTH = 10  # from what a program wrote to the schema spelt out


def extract(
    session: Session, docs: Documents, instruction: str, schema: dict[str, Any]
) -> Pause | list[Any]:
    way_out = "Narrow them with code or passages() first."
    at_most(len(listed(docs)), limits.EXTRACT_DOCUMENTS, "documents", way_out)
    check_instruction(instruction, "the instruction")
    schema = json_schema(schema)
    documents = [
        {
            "source": source_of(one)[: limits.QUERY_CHARACTERS],
            "title": title[:500] if isinstance(title := one.get("title"), str) else "",
            "text": one["text"],
        }
        for one in session.retrieval.with_text(docs)
    ]
    characters = sum(len(one["text"]) for one in documents)
    at_most(characters, limits.EXTRACT_CHARACTERS, "characters", way_out)
    return Pause(documents=documents, instruction=instruction, schema=schema) if documents else []


def json_schema(given: dict[str, Any]) -> dict[str, Any]:
    if not given:
        raise Invalid('schema is empty. Write {"name": "description", ...}.')
    allowance = Allowance(limits.INSTRUCTION_CHARACTERS, "the schema")
    if isinstance(given.get("properties"), dict) and given.get("type", "object") == "object":
        schema = allowance.plain(given) | {"type": "object"}
    elif _is_schema(given) and given["type"] == "array":
        raise Invalid('schema must describe an object. For a list, write {"items": [{...}]}.')
    else:
        schema = _object(given, allowance, 0)
    room = Allowance(allowance.characters * GROWTH, "the schema")
    whole: dict[str, Any] = _spelt_out(schema, schema, room)
    _check(whole)
    return whole


def _object(given: dict[Any, Any], allowance: Allowance, depth: int) -> dict[str, Any]:
    properties = {
        str(allowance.plain(name)): _value(wanted, allowance, depth + 1, nullable=True)
        for name, wanted in given.items()
    }
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _value(wanted: Any, allowance: Allowance, depth: int, nullable: bool) -> dict[str, Any]:
    at_most(depth, limits.NESTING, "levels of nesting in the schema")
    if isinstance(wanted, dict):
        if _is_schema(wanted):
            return dict(allowance.plain(wanted))
        return _object(wanted, allowance, depth)
    if isinstance(wanted, list | tuple) and len(wanted) > 1:
        return {"enum": allowance.plain(wanted) + [None] * nullable}
    if isinstance(wanted, list | tuple) or wanted is list or wanted == "list":
        item = wanted[0] if isinstance(wanted, list | tuple) and wanted else "str"
        return {"type": "array", "items": _value(item, allowance, depth + 1, nullable=False)}

    words = allowance.plain(wanted.__name__ if isinstance(wanted, type) else wanted)
    if not isinstance(words, str):
        raise Invalid('in schema, give each name a description, a type or a list, as {"n": int}.')
    kind = TYPES.get(words, words)
    described = {} if kind in TYPES.values() else {"description": words}
    kind = "string" if described else kind
    return {"type": [kind, "null"] if nullable else kind, **described}


def _is_schema(given: dict[Any, Any]) -> bool:
    kind = given.get("type")
    kinds = kind if isinstance(kind, list) else [kind]
    typed = all(isinstance(one, str) and one in JSON_TYPES for one in kinds)
    return given.keys() <= KEYWORDS and (typed or isinstance(given.get("enum"), list))


def _check(schema: dict[str, Any]) -> None:
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise Invalid(f"schema, at {error.json_path}: {error.message[:200]}.") from None


def _spelt_out(part: Any, root: dict[str, Any], allowance: Allowance, depth: int = 0) -> Any:
    """`part` with each `$ref` replaced by its target, so that the limits cover the whole.

    Replies are validated on the host. There a reference could fetch a URL, or make a few lines
    stand for years of work.
    """
    at_most(depth, limits.NESTING, "levels of nesting in the schema")
    if isinstance(part, list):
        allowance.plain(None)
        return [_spelt_out(item, root, allowance, depth + 1) for item in part]
    if not isinstance(part, dict):
        return allowance.plain(part)
    if refused := UNBOUNDED & part.keys():
        raise Invalid(f"in schema, {min(refused)} is not supported. Write the parts out.")
    if isinstance(part.get("$ref"), str):
        rest = {name: value for name, value in part.items() if name != "$ref"}
        return _spelt_out(_target(part["$ref"], root) | rest, root, allowance, depth + 1)
    allowance.plain(None)
    return {
        allowance.plain(name): _spelt_out(value, root, allowance, depth + 1)
        for name, value in part.items()
        if name != "$defs"
    }


def _target(reference: str, root: dict[str, Any]) -> dict[str, Any]:
    start, *names = reference.split("/")
    found: Any = root if start == "#" else None
    for name in names:
        found = found.get(name) if isinstance(found, dict) else None
    if not isinstance(found, dict):
        raise Invalid('in schema, $ref must start with "#", and name a part: "#/$defs/name".')
    return found
