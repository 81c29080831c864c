"""A program's arguments: read from its text, and checked against what a caller gives."""

import ast
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from sac_sandbox.source.prepare import parse
from sac_sdk.errors import Invalid

KINDS = {str: "text", bool: "true or false", int: "a number", float: "a number", dict: "an object"}


class Parameters(NamedTuple):
    defaults: dict[str, Any]  # None where the program has no literal default
    required: set[str]
    closed: bool  # every use of `params` names its entry, so no other name can matter

    def given(self, params: dict[str, Any]) -> dict[str, Any]:
        """`params` in the types of their defaults, since a command line cannot tell 7 from "7"."""
        if self.closed and (unknown := [name for name in params if name not in self.defaults]):
            valid = f"Parameters: {', '.join(self.defaults)}." if self.defaults else "It has none."
            raise Invalid(f'The program has no parameter "{unknown[0][:80]}". {valid}')
        if self.closed and (missing := sorted(self.required - params.keys())):
            raise Invalid(f"The program needs a value: pass --param {missing[0]}=VALUE.")
        return {name: _like(self.defaults.get(name), name, params[name]) for name in params}

    def overrides(self, params: dict[str, Any]) -> dict[str, Any]:
        """Those of `params` that differ from their defaults."""
        return {k: v for k, v in params.items() if v is None or v != self.defaults.get(k)}


def declared(code: str) -> Parameters:
    try:
        nodes = list(ast.walk(parse(code)))
    except (SyntaxError, RecursionError, MemoryError, Invalid):
        return Parameters({}, set(), closed=False)  # running it gives the better message
    defaults: dict[str, Any] = {}
    indexed, optional, uses = set(), set(), 0
    for node in sorted(nodes, key=lambda node: getattr(node, "lineno", 0)):
        match node:
            case ast.Call(
                func=ast.Attribute(value=ast.Name(id="params"), attr="get" | "setdefault"),
                args=[ast.Constant(value=str(name)), *default],
            ):
                optional.add(name)
                if defaults.get(name) is None:
                    defaults[name] = literal(default[0]) if default else None
            case ast.Compare(
                left=ast.Constant(value=str(name)),
                ops=[ast.In() | ast.NotIn()],
                comparators=[ast.Name(id="params")],
            ):
                optional.add(name)
            case ast.Subscript(
                value=ast.Name(id="params"), slice=ast.Constant(value=str(name)), ctx=ast.Load()
            ):
                indexed.add(name)
            case _:
                continue
        defaults.setdefault(name, None)
        uses += 1
    mentions = sum("params" in (getattr(n, "id", ""), getattr(n, "attr", "")) for n in nodes)
    mentions += any(isinstance(n, ast.alias) and n.name == "params" and n.asname for n in nodes)
    guarded = any(isinstance(node, ast.Try) for node in nodes)
    return Parameters(defaults, set() if guarded else indexed - optional, uses == mentions)


def literal(node: ast.expr) -> Any:
    """The value as JSON has it, or None if it is not a literal."""
    with suppress(ValueError, TypeError, OverflowError):
        return msgspec.json.decode(msgspec.json.encode(ast.literal_eval(node)))
    return None


def _like(default: Any, name: str, value: Any) -> Any:
    if default is None or value is None:
        return value
    if isinstance(default, list):
        items = value if isinstance(value, list) else [value]
        textual = bool(default) and all(isinstance(item, str) for item in default)
        return [_like("", name, item) for item in items] if textual else items
    if isinstance(default, str) and isinstance(value, int | float):
        return msgspec.json.encode(value).decode()
    if isinstance(default, str) and isinstance(value, list):
        return value  # filters take one value or several
    kind = int | float if type(default) in (int, float) else type(default)
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError:
        raise Invalid(f'The parameter "{name}" must be {KINDS[type(default)]}.') from None
