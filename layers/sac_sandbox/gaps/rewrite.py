"""The passes that turn a program into Monty's subset, each node keeping its line."""

import ast

from sac_sandbox.gaps.classes import Classes, declared
from sac_sandbox.gaps.consumers import Consumers
from sac_sandbox.gaps.expressions import Expressions
from sac_sandbox.gaps.handlers import Handlers
from sac_sandbox.gaps.imports import Imports
from sac_sandbox.gaps.loops import Loops
from sac_sandbox.gaps.numbers import Numbers
from sac_sandbox.gaps.statements import Statements
from sac_sandbox.gaps.template import statements

__all__ = ["closing_gaps", "declared", "showing_its_value"]


def showing_its_value(tree: ast.Module) -> ast.Module:
    match tree.body:
        case [*_, ast.Expr(value=ast.Call(func=ast.Name(id="print" | "emit")))]:
            pass  # `emit` has a note of its own
        case [*_, ast.Expr(value=value) as last]:
            tree.body[-1:] = statements("_sac_display.show(VALUE)", last, VALUE=value)
    return tree


def closing_gaps(tree: ast.Module, of_classes: frozenset[str]) -> ast.Module:
    passes = (
        *(Handlers(), Imports(), Numbers(of_classes), Classes(of_classes)),
        *(Statements(), Loops(), Consumers(), Expressions()),
    )
    for rewriter in passes:
        rewriter.visit(tree)
    return tree
