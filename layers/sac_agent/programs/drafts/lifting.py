"""Turns a program's literal dates, sites and queries into parameters with defaults."""

import ast
import re
from collections.abc import Iterator

from sac_agent.programs.drafts.dependencies import bound_by
from sac_agent.programs.drafts.editing import WIDTH, Edit, Text
from sac_agent.programs.drafts.pruning import called
from sac_agent.programs.parameters import declared, literal
from sac_sdk.registry import FUNCTIONS

FILTERS = ("site", "exclude_site", "url_prefix", "phrase", "after", "before", "query")
DATE = re.compile(r"\d{4}-\d\d-\d\d")
BOUNDS = {ast.GtE: "after", ast.Lt: "before", ast.Gt: "later_than", ast.LtE: "until"}
MIRRORED = {ast.LtE: "after", ast.Gt: "before", ast.Lt: "later_than", ast.GtE: "until"}


def lifted(code: str) -> tuple[list[str], str]:
    """The lines that set the parameters, and the program that uses them."""
    text = Text(code)
    nodes = list(_outside_strings(text.tree))
    taken = {node.id.lower() for node in ast.walk(text.tree) if _is_constant_name(node)}  # type: ignore[attr-defined]
    taken.update(declared(code).defaults)
    arguments = sorted(_arguments(nodes), key=lambda found: text.span(found[1]))
    edits = list(_constants(text, [value for _, value in arguments], declared(code).defaults))
    places: dict[str, dict[str, list[ast.expr]]] = {}
    for name, node in arguments:
        if _is_plain(node):
            places.setdefault(name, {}).setdefault(ast.unparse(node), []).append(node)
    lines = []
    for name, values in places.items():
        # With several sites or queries, each has code of its own, which suits no other.
        if len(values) > 1 or name in taken or not name.isidentifier():
            continue
        [(written, uses)] = values.items()
        if not DATE.fullmatch(str(literal(uses[0]))):
            uses = [*{*uses, *(node for node in _compared(nodes) if ast.unparse(node) == written)}]
            if name not in ("site", "exclude_site") and _recurs(text.tree, uses):
                continue
        edits += [(*text.span(node), name.upper()) for node in uses]
        lines.append(_setting(text, name, uses[0]))
    return lines, text.edited({edit[:2]: edit for edit in edits}.values())


def _setting(text: Text, name: str, value: ast.expr) -> str:
    head, default = f'{name.upper()} = params.get("{name}", ', text.of(value)
    if isinstance(value, ast.List) and len(head + default) >= WIDTH:
        default = "[\n" + "".join(f"    {text.of(item)},\n" for item in value.elts) + "]"
    return f"{head}{default})"


def _is_constant_name(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id.isupper()


def _outside_strings(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, ast.JoinedStr):
        for child in ast.iter_child_nodes(node):
            yield from _outside_strings(child)


def _arguments(nodes: list[ast.AST]) -> Iterator[tuple[str, ast.expr]]:
    """What is passed to a filter or as a query, or is a date that another is compared with."""
    for node in nodes:
        if isinstance(node, ast.Call) and (function := FUNCTIONS.get(called(node) or "")):
            if "site" not in function.keywords:
                continue
            given = dict(zip(function.signature.parameters, node.args, strict=False))
            given |= {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
            yield from ((name, given[name]) for name in FILTERS if name in given)
            if isinstance(where := given.get("where"), ast.Dict):
                for key, value in zip(where.keys, where.values, strict=True):
                    if key and isinstance(name := literal(key), str) and name.islower():
                        yield name, value
        elif isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
            for left, operator, right in zip(sides, node.ops, sides[1:], strict=False):
                for side, names in ((right, BOUNDS), (left, MIRRORED)):
                    if type(operator) in names and DATE.fullmatch(str(literal(side))):
                        yield names[type(operator)], side


def _constants(text: Text, passed: list[ast.expr], taken: dict[str, object]) -> Iterator[Edit]:
    """A variable that is set once, to a date or to a filter's value, is an argument already."""
    bound = [name for node in ast.walk(text.tree) for name in bound_by(node)]
    names = {node.id for node in passed if isinstance(node, ast.Name)}
    for statement in text.tree.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if _is_plain(value):
                wanted = name in names or DATE.fullmatch(str(literal(value)))
                if wanted and bound.count(name) == 1 and name.lower() not in taken:
                    yield (*text.span(value), f'params.get("{name.lower()}", {text.of(value)})')


def _is_plain(node: ast.expr) -> bool:
    value = literal(node)
    items = value if isinstance(node, ast.List) and value else [value]
    return all(isinstance(item, str | int | float) and item != "" for item in items)


def _compared(nodes: list[ast.AST]) -> Iterator[ast.expr]:
    for node in nodes:
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq):
            yield from (node.left, *node.comparators)


def _recurs(tree: ast.Module, uses: list[ast.expr]) -> bool:
    """Whether other strings hold the value too, so that a new one would change half the program."""
    own = {part for use in uses for part in ast.walk(use) if isinstance(part, ast.Constant)}
    others = [n.value for n in ast.walk(tree) if isinstance(n, ast.Constant) and n not in own]
    words = {str(part.value).lower() for part in own}
    return any(word in str(other).lower() for word in words for other in others)
