"""Runs a program's text on CPython, with the names that the sandbox would give it."""

import ast
import asyncio
import inspect
from contextlib import suppress
from types import CodeType
from typing import Any

from sac.library.modules import Modules, show_in_debuggers
from sac_sandbox.gaps import fstrings, rewrite
from sac_sandbox.gaps.modules import display, language
from sac_sandbox.source import library, names
from sac_sdk.registry import FUNCTIONS
from sac_sdk.threads import spawn


def execute(source: str, path: str, modules: Modules) -> None:
    """What the program raises is passed on. Its lines keep their numbers, for a debugger."""
    if path.startswith("<"):
        show_in_debuggers(source, path)
    try:
        tree = fstrings.parse(source.removeprefix("\ufeff"))
    except SyntaxError as error:
        error.filename = path
        raise
    own = names.bound(tree)
    preloaded = _preloaded(modules, names.unimported(tree, own))
    tree = rewrite.showing_its_value(tree)
    if names.rebound(own):
        tree = names.unshadowed(tree)
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    code = compile(_located(tree), path, "exec", flags)
    variables = {"__name__": "__main__", "__file__": path, "__builtins__": preloaded}
    variables["params"] = modules.sdk.params
    needs_a_loop = code.co_flags & inspect.CO_COROUTINE or names.mentions(tree, "asyncio")
    if needs_a_loop and _is_in_a_loop():  # as in a notebook; a thread can run only one
        spawn(lambda: _run(code, variables)).result()
    else:
        _run(code, variables)


def _located(tree: ast.Module) -> ast.Module:
    """What the rewriting adds has a line and no end, and CPython's compiler wants both."""
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.expr):
            start = (node.lineno, node.col_offset)
            end = (node.end_lineno or 0, node.end_col_offset or 0)
            node.end_lineno, node.end_col_offset = max(start, end)
    return tree


def _preloaded(modules: Modules, left_out: dict[str, str]) -> dict[str, Any]:
    """They stand among the builtins, so the program's own names come first."""
    found = modules.builtins | {name: getattr(modules.sdk, name) for name in FUNCTIONS}
    found |= {library.home(name): modules.sdk for name in FUNCTIONS}
    found |= {"_sac_display": display, "_sac_language": language}
    for line in (names.FORGOTTEN | left_out).values():
        exec(line, {"__builtins__": modules.builtins}, found)
    return found


def _run(code: CodeType, variables: dict[str, Any]) -> None:
    try:
        if awaited := eval(code, variables):
            asyncio.run(awaited)
    except SystemExit as ended:
        if ended.code not in (None, 0):
            raise


def _is_in_a_loop() -> bool:
    with suppress(RuntimeError):
        return bool(asyncio.get_running_loop())
    return False
