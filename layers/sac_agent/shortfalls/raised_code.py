"""Reads from a step's code what its error left undone, and whose results it passes on."""

import ast
import re
from collections.abc import Iterable, Set
from typing import NamedTuple

from sac_agent.run import Step
from sac_sandbox.source.prepare import parse_if_valid
from sac_sdk.registry import FUNCTIONS

FAILED_LINE = re.compile(r"^  line (\d+): ", re.MULTILINE)
ADDING = ("append", "extend", "add", "update", "insert", "setdefault")
PAUSING = {name for name, function in FUNCTIONS.items() if function.pauses}


class Code(NamedTuple):
    had_more_to_emit: bool  # at or after the statement that raised
    was_filling: set[str]  # the variables that it was adding to, if that statement is a loop
    used: set[str]
    written: set[str]  # assigned or added to


def read(steps: list[Step]) -> Code:
    """Of the last step. The earlier ones may define functions that emit."""
    step, tree = steps[-1], parse_if_valid(steps[-1].code)
    if tree is None:
        return Code(bool(re.search(r"\bemit\b", step.code)), set(), set(), set())
    assigned = {
        node.id if isinstance(node, ast.Name) else node.arg
        for node in ast.walk(tree)
        if isinstance(node, ast.arg)
        or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    }
    code = Code(False, set(), _names(tree), assigned | _added_to(tree))
    if not step.error:
        return code
    line = int(found[1]) if (found := FAILED_LINE.search(step.error)) else 0
    # A step that was rolled back has lost even the rows that it did emit.
    rest = [s for s in tree.body if step.state == "rolled_back" or (s.end_lineno or 0) >= line]
    emitters = _emitters(steps)
    in_loop = line and rest and isinstance(rest[0], ast.For | ast.While)
    return code._replace(
        had_more_to_emit=any(_names(statement) & emitters for statement in rest),
        was_filling=_added_to(rest[0]) if in_loop else set(),
    )


class Results(NamedTuple):
    variables: set[str]  # that hold them, or something made from them, after the last step
    passed_on: bool  # by the last step


def results_of(steps: list[Step], calls: Set[str] = PAUSING, held: Iterable[str] = ()) -> Results:
    """Follows the results of the first step's `calls`, and those that variables `held` before."""
    results, passed_on = set(held), False
    for n, step in enumerate(steps):
        tree, passed_on = parse_if_valid(step.code), False
        for statement in tree.body if tree else []:
            targets = statement.targets if isinstance(statement, ast.Assign) else []
            assigned = {one.id for one in targets if isinstance(one, ast.Name)}
            used = _names(statement.value if isinstance(statement, ast.Assign) else statement)
            passed_on |= bool(used & results)
            if used & results or (used & calls and n == 0):
                results |= assigned | _added_to(statement)
            else:
                results -= assigned
    return Results(results, passed_on)


def _emitters(steps: list[Step]) -> set[str]:
    """`emit`, and the program's own names that lead to it."""
    found = {"emit"}
    trees = filter(None, (parse_if_valid(step.code) for step in steps))
    for statement in (statement for tree in trees for statement in tree.body):
        match statement:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) if _names(statement) & found:
                found.add(name)
            case ast.Assign([ast.Name(name)], ast.Lambda() as value) if _names(value) & found:
                found.add(name)
    return found


def _names(tree: ast.AST) -> set[str]:
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute)]
    return {node.id if isinstance(node, ast.Name) else node.attr for node in nodes}


def _added_to(tree: ast.AST) -> set[str]:
    targets: list[ast.expr] = []
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(value, attr)) if attr in ADDING:
                targets.append(value)
            case ast.AugAssign(value) | ast.Subscript(value, ctx=ast.Store()):
                targets.append(value)
    roots = (target.value if isinstance(target, ast.Subscript) else target for target in targets)
    return {root.id for root in roots if isinstance(root, ast.Name)}
