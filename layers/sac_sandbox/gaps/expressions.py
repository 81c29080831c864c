"""Iterators that Monty makes lists, and methods that it lacks or cannot pass around."""

import ast
from collections import Counter, deque
from datetime import datetime
from types import FunctionType, MethodDescriptorType

from sac_sandbox.gaps import fstrings
from sac_sandbox.gaps.template import expression, last_name

TYPES = {"str", "list", "dict", "set", "frozenset", "tuple", "bytes"}
METHODS = {"group"} | {
    name
    for kind in (str, list, dict, set, Counter, deque, datetime)
    for name, member in vars(kind).items()
    if not name.startswith("_") and isinstance(member, FunctionType | MethodDescriptorType)
}
# Each is a function of modules/methods.py.
MISSING = {
    *("translate", "maketrans", "format_map", "sort", "expand", "groups_or"),
    *("isocalendar", "utcnow", "today", "__getitem__", "__contains__", "__len__"),
    *("difference_update", "intersection_update", "symmetric_difference_update"),
}
MISSING_ATTRIBUTES = {
    *("lastindex", "lastgroup", "UTC", "min", "max", "__name__", "__dict__", "__class__")
}
DATE_READERS = {"strptime", "fromisoformat"}
SET_OPERATIONS = {"union", "intersection", "difference", "intersection_update"}
ABSTRACT = {"Iterable", "Mapping", "Sequence"}
ENDLESS = {"count", "cycle", "repeat"}


class Expressions(ast.NodeTransformer):
    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        source = node.generators[0].iter
        endless = isinstance(source, ast.Call) and last_name(source.func) in ENDLESS
        self.generic_visit(node)
        return lazily(node) if endless else expression("iter(ITEMS)", node, ITEMS=_as_list(node))

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        self.generic_visit(node)
        return fstrings.writable(node)

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
        node.value = self.visit(node.value)
        if node.format_spec:
            self.generic_visit(node.format_spec)
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        name = node.attr
        if not isinstance(node.ctx, ast.Load):
            return node
        if name in MISSING_ATTRIBUTES:
            return expression(f"_sac_methods.attribute(OWNER, {name!r})", node, OWNER=node.value)
        if name in DATE_READERS:
            text = f"_sac_dates.reader(OWNER, {name!r})"
        elif name in MISSING:
            text = f"_sac_methods.method(OWNER, {name!r}, {_lacking(name)})"
        elif name in METHODS:
            call = f"lambda o, *a, **k: o.{name}(*a, **k)"
            text = f"_sac_language.bind(OWNER, {name!r}, {_lacking(name)}, {call})"
        else:
            return node
        return expression(text, node, OWNER=node.value)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(func=ast.Attribute(value=owner, attr=name)) if _of_many_sets(node, name):
                node.args[:0] = [owner, ast.Constant(name)]
                node.func = expression("_sac_attributes.of_sets", node)
                return self.generic_visit(node)
            case ast.Call(func=ast.Attribute() as method) if _is_native(node, method):
                method.value = self.visit(method.value)
                node.args = [self.visit(argument) for argument in node.args]
                node.keywords = [self.visit(keyword) for keyword in node.keywords]
                return node
        self.generic_visit(node)
        match node.func:
            case ast.Name(id="enumerate" | "zip" | "reversed"):
                node.args.insert(0, node.func)
                node.func = expression("_sac_iteration.pairing", node)
            case ast.Name(id="hasattr"):
                node.args.insert(0, node.func)
                node.func = expression("_sac_attributes.has", node)
            case ast.Name(id="print") if any(keyword.arg == "file" for keyword in node.keywords):
                node.func = expression("_sac_language.print_to", node)
            case ast.Name(id="isinstance") if node.args and last_name(node.args[-1]) in ABSTRACT:
                node.args[-1] = expression("_sac_typing.concrete(KIND)", node, KIND=node.args[-1])
        return node


def _is_native(call: ast.Call, method: ast.Attribute) -> bool:
    if method.attr == "groups" and (call.args or call.keywords):
        method.attr = "groups_or"
    unbound = isinstance(method.value, ast.Name) and method.value.id in TYPES
    return method.attr not in MISSING | DATE_READERS and not (unbound and method.attr in METHODS)


def _of_many_sets(call: ast.Call, method: str) -> bool:
    """Monty's methods of a set take exactly one other."""
    one = len(call.args) == 1 and not isinstance(call.args[0], ast.Starred)
    return method in SET_OPERATIONS and not one and not call.keywords


def _lacking(method: str) -> list[str]:
    """The plain types that do not have it, so that `hit.title` stays an error."""
    kinds = (dict, list, tuple, str, int, type(None))
    return [kind.__name__ for kind in kinds if not hasattr(kind, method)]


def lazily(node: ast.GeneratorExp) -> ast.expr:
    first = node.generators[0]
    source, first.iter = first.iter, expression("[_sac_item]", node)
    text = "_sac_iteration.Lazily(lambda _sac_item: ITEMS, SOURCE)"
    return expression(text, node, ITEMS=_as_list(node), SOURCE=source)


def _as_list(node: ast.GeneratorExp) -> ast.ListComp:
    return ast.copy_location(ast.ListComp(node.elt, node.generators), node)
