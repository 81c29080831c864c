"""The names that a program may use without importing them: checked, preloaded and kept working."""

import ast
import builtins
import re
from collections.abc import Iterable

from sac_sandbox.gaps import imports
from sac_sandbox.gaps.template import Refused, expression, last_name, statements
from sac_sandbox.source import library
from sac_sdk.registry import FUNCTIONS

FORGOTTEN = {
    "re": "import _sac_re as re",
    "json": "import json",
    "math": "import math",
    "Counter": "from collections import Counter",
    "defaultdict": "from collections import defaultdict",
}
# Many of these make good names for variables, so they are imported only for `name.x` or `name(x)`
# in a program that does not bind the name.
IF_UNBOUND = {
    **{
        name: f"import {imports.STAND_INS.get(name, name)} as {name}"
        for name in {module.partition(".")[0] for module in imports.IMPORTABLE} - FORGOTTEN.keys()
    },
    **{
        name: f"from {imports.STAND_INS.get(module, module)} import {name}"
        for module, names in {
            "collections": "OrderedDict deque namedtuple",
            "datetime": "date datetime timedelta timezone",
            "decimal": "Decimal",
        }.items()
        for name in names.split()
    },
}
OF_THE_DATETIME_MODULE = {"date", "datetime", "time", "timedelta", "timezone", "UTC"}
PRELOADS = {
    **{name: f"from {library.home(name)} import {name}" for name in FUNCTIONS},
    **FORGOTTEN,
    **imports.PRELOADS,
}
LATER_FUNCTIONS = FUNCTIONS.keys() - library.FIRST_FUNCTIONS
ANYTHING = "*"  # stands for the names that `exec` or `import *` may have bound


def mentions(tree: ast.AST, name: str) -> bool:
    return name in map(last_name, ast.walk(tree))


def bound(tree: ast.Module) -> frozenset[str]:
    """The names that the program binds, but for the SDK's own."""
    found: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                found.add(name)
            case ast.Name(id="exec"):
                found.add(ANYTHING)
            case ast.ImportFrom(module="sac_sdk"):
                found.update(alias.asname for alias in node.names if alias.asname)
            case ast.Import() | ast.ImportFrom():
                found.update(a.asname or a.name for a in node.names if a.name != "sac_sdk")
            case ast.MatchMapping(rest=str(name)):
                found.add(name)
            case ast.alias():
                pass
            case _ if isinstance(given := getattr(node, "name", None), str):
                found.add(given)
    return frozenset(found)


def rebound(bound: frozenset[str]) -> frozenset[str]:
    """The SDK's names that may hold something of the program's own."""
    return frozenset(FUNCTIONS if ANYTHING in bound else bound & FUNCTIONS.keys())


def check(tree: ast.Module, bound: frozenset[str]) -> None:
    """Refuse a misspelt function or keyword of the SDK. Whatever might be right is let through."""
    modules = {"sac_sdk"} | {
        node.asname
        for node in ast.walk(tree)
        if isinstance(node, ast.alias) and node.name == "sac_sdk" and node.asname
    }
    modules -= bound
    pending: list[tuple[ast.AST, bool]] = [(tree, False)]
    while pending:
        node, deferred = pending.pop()
        match node:
            case ast.ImportFrom(module="sac_sdk"):
                for alias in node.names:
                    _check_function(node, alias.name)
            case ast.Attribute(value=ast.Name(id=module), attr=name) if module in modules:
                _check_function(node, name)
            case ast.Call(func=ast.Attribute(value=ast.Name(id=module), attr=name)):
                if module in modules:
                    _check_keywords(node, name)
            case ast.Call(func=ast.Name(id=name)) if not bound & {name, ANYTHING}:
                _check_keywords(node, name)
                known = name in PRELOADS or name in IF_UNBOUND or hasattr(builtins, name)
                # A function may call one that a later step defines, so there only a slip counts.
                choices, cutoff = (library.FIRST_FUNCTIONS, 0.85) if deferred else (FUNCTIONS, 0.7)
                if not known and (near := _nearest(name, choices, cutoff)):
                    raise Refused(node, f"NameError: no function {name}. Did you mean {near}?")
        deferred |= isinstance(node, ast.FunctionDef | ast.Lambda)
        children = node.handlers if _expects_a_slip(node) else ast.iter_child_nodes(node)  # type: ignore[attr-defined]
        pending += [(child, deferred) for child in reversed(list(children))]


def spends_tokens(tree: ast.Module) -> bool:
    """Whether the program names an SDK function that may call a model."""
    nodes = list(ast.walk(tree))
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    named = {node.id for node in nodes if isinstance(node, ast.Name)} - bound(tree)
    for node in nodes:
        match node:
            case ast.Call(func=ast.Name(id=name)) if name not in defined:
                named.add(name)
            case ast.ImportFrom(module="sac_sdk"):
                named.update(alias.name for alias in node.names)
            case ast.Name(id="sac_sdk" | "exec" | "eval") | ast.alias(name="sac_sdk"):
                named.update(re.findall(r"\w+", ast.unparse(tree)))
    return any(FUNCTIONS[name].spends_tokens for name in named & FUNCTIONS.keys())


def unshadowed(tree: ast.Module) -> ast.Module:
    """After `count = 0`, or in `fields = fields(text)`, a call still reaches the SDK."""
    for node in list(ast.walk(tree)):
        match node:
            case ast.Call(func=ast.Name(id=name)) if name in FUNCTIONS:
                if name == "help" and node.args and getattr(node.args[0], "id", "") in FUNCTIONS:
                    node.args[0] = ast.Constant(ast.unparse(node.args[0]))
                node.func = expression(
                    f"_sac_language.callee(lambda: {name}, {library.home(name)}.{name})", node
                )
    return tree


def preloaded(
    tree: ast.Module, own: frozenset[str], left_out: dict[str, str], rebound: frozenset[str]
) -> ast.Module:
    """Begin with imports of just what the program mentions, since each takes time."""
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    used -= LATER_FUNCTIONS & own
    lines = [
        f"import {imports.STAND_INS.get(name, name)} as {name}"
        for name in sorted(used)
        if library.has(name)
    ]
    wanted = {name: PRELOADS[name] for name in used & PRELOADS.keys()} | left_out
    ours = FUNCTIONS.keys() - rebound  # imported every time: a dump may hold an earlier release's
    lines += [
        line if name in ours else f"if {name!r} not in locals(): {line}"
        for name, line in sorted(wanted.items())
    ]
    # A first import cannot happen inside a sort key, so a function's are made here as well.
    lines += [
        f"import {name} as _sac_module" for name in sorted(imports.named(tree)) if library.has(name)
    ]
    tree.body[:0] = statements("\n".join(lines), None)
    return tree


def unimported(tree: ast.Module, own: frozenset[str]) -> dict[str, str]:
    """The imports that the program left out. Its use of `datetime` says which one it means."""
    found: dict[str, str] = {}
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name("datetime"), name) if name in OF_THE_DATETIME_MODULE:
                found["datetime"] = "import datetime"
            case ast.Attribute(ast.Name(name)) | ast.Call(ast.Name(name)) if name in IF_UNBOUND:
                found.setdefault(name, IF_UNBOUND[name])
    return {name: line for name, line in found.items() if name not in own}


def _expects_a_slip(node: ast.AST) -> bool:
    return isinstance(node, ast.Try) and any(
        handler.type and mentions(handler.type, error)
        for handler in node.handlers
        for error in ("NameError", "ImportError", "AttributeError", "TypeError")
    )


def _check_function(node: ast.AST, name: str) -> None:
    if name not in (*FUNCTIONS, "params", "*") and not name.startswith("__"):
        advice = _advice(name, FUNCTIONS, "Functions")
        raise Refused(node, f"NameError: sac_sdk has no function {name}. {advice}")


def _check_keywords(call: ast.Call, name: str) -> None:
    if name not in FUNCTIONS:
        return
    accepted = FUNCTIONS[name].keywords
    for keyword in call.keywords:
        if keyword.arg and keyword.arg not in accepted:
            advice = _advice(keyword.arg, sorted(accepted), "Keywords")
            raise Refused(keyword, f"TypeError: {name}() has no keyword {keyword.arg}. {advice}")


def _advice(name: str, choices: Iterable[str], kind: str) -> str:
    near = _nearest(name, choices, 0.7)
    return f"Did you mean {near}?" if near else f"{kind}: {', '.join(choices)}."


def _nearest(name: str, choices: Iterable[str], cutoff: float) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(name, list(choices), 1, cutoff)), None)
