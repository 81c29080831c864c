"""Points imports at the files in `modules/`: a module of Monty's own cannot be shadowed."""

import ast

from sac_sandbox.gaps.template import statements
from sac_sandbox.source.library import SDK

NATIVE = (
    "asyncio base64 bisect copy csv datetime decimal fnmatch hashlib itertools json math random "
    "statistics time unicodedata"
)
SUPPLIED = (
    "abc calendar collections contextlib dataclasses difflib enum functools heapq html io operator "
    "pprint re string sys textwrap traceback typing urllib.parse warnings"
)
IMPORTABLE = sorted(f"{NATIVE} {SUPPLIED}".split())
STAND_INS = {
    **{name: "_sac_" + name.replace(".", "_") for name in SUPPLIED.split()},
    "collections.abc": "_sac_typing",
    "urllib": "_sac_urllib",
    "sac_sdk": SDK,
}
BUILTINS = (
    "ConnectionError IOError UnicodeError ascii callable exit filter map max min quit sorted vars"
)
PRELOADS = {name: f"from _sac_builtins import {name}" for name in BUILTINS.split()}


def named(tree: ast.Module) -> set[str]:
    """The modules that the program's functions import."""
    found: set[str] = set()
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef):
            for node in ast.walk(function):
                if isinstance(node, ast.Import):
                    found.update(alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and node.module:
                    found.add(node.module)
    return found


class Imports(ast.NodeTransformer):
    def visit_Import(self, node: ast.Import) -> ast.AST:
        for alias in node.names:
            if alias.name in STAND_INS:
                alias.name = alias.name if alias.asname else alias.name.partition(".")[0]
                alias.name, alias.asname = STAND_INS[alias.name], alias.asname or alias.name
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | list[ast.stmt]:
        if node.module == "__future__":  # it would no longer be the first statement
            return statements("pass", node)
        if node.module == "datetime" and (utc := [a for a in node.names if a.name == "UTC"]):
            name = utc[0].asname or "UTC"
            utc[0].name, utc[0].asname = "timezone", name
            return [node, *statements(f"{name} = {name}.utc", node)]
        if node.module == "sac_sdk" and (own := [a for a in node.names if a.name == "params"]):
            # `params` is a global of the program, which no module can hold.
            node.names.remove(own[0])
            alias = statements(f"{own[0].asname} = params" if own[0].asname else "pass", node)
            return [node, *alias] if node.names else alias
        node.module = STAND_INS.get(node.module or "", node.module)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        match node:
            case ast.Attribute(value=ast.Name(id="sac_sdk"), attr="params"):
                return ast.copy_location(ast.Name("params", node.ctx), node)
        return self.generic_visit(node)
