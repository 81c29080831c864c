"""Numbers that Monty refuses: digits of other scripts, and a `timedelta` with a fraction."""

import ast

from sac_sandbox.gaps.template import expression, last_name, statements

UNITS = {"weeks", "days", "hours", "minutes", "seconds", "milliseconds", "microseconds"}
SCALINGS = {ast.Mult: "times", ast.Div: "divided"}


class Numbers(ast.NodeTransformer):
    def __init__(self, declared: frozenset[str]) -> None:
        self._scalings = SCALINGS if "__mul__" in declared else {}

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node.func, node.args:
            case ast.Name(id="int" | "float"), [value, *_] if _may_be_text(value):
                node.args[0] = expression("_sac_digits.plain(VALUE)", value, VALUE=value)
            case ast.Name(id="map"), [function, *_]:
                node.args[0] = _reading_digits(function)
            case _ if _may_make_a_duration(node):
                node.args.insert(0, node.func)
                node.func = expression("_sac_dates.duration", node)
        return node

    def visit_keyword(self, node: ast.keyword) -> ast.AST:
        self.generic_visit(node)
        if node.arg == "key":
            node.value = _reading_digits(node.value)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if (name := self._scalings.get(type(node.op))) and _may_scale(node.left, node.right):
            return expression(f"_sac_dates.{name}(A, B)", node, A=node.left, B=node.right)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        match node.target, self._scalings.get(type(node.op)):
            case ast.Name(id=target), str(name) if _may_scale(node.value):
                text = f"{target} = _sac_dates.{name}({target}, B, in_place=True)"
                return statements(text, node, B=node.value)
        return node


def _may_be_text(node: ast.expr) -> bool:
    match node:
        case ast.Starred() | ast.BinOp(op=ast.Div() | ast.Sub() | ast.FloorDiv()):
            return False
        case ast.Constant(value=value):
            return isinstance(value, str) and not value.isascii()
    return True


def _reading_digits(function: ast.expr) -> ast.expr:
    if isinstance(function, ast.Name) and function.id in ("int", "float"):
        return expression("_sac_digits.reading(KIND)", function, KIND=function)
    return function


def _may_make_a_duration(call: ast.Call) -> bool:
    """Under another name, `timedelta` is known by its keywords."""
    units = {keyword.arg for keyword in call.keywords}
    aliased = isinstance(call.func, ast.Name) and bool(units) and units <= UNITS and not call.args
    amounts = [*call.args, *(keyword.value for keyword in call.keywords)]
    return (aliased or last_name(call.func) == "timedelta") and any(map(_may_scale, amounts))


def _may_scale(*operands: ast.expr) -> bool:
    """Whether each could be a float or a `timedelta`."""
    for operand in operands:
        match operand:
            case ast.Constant(value=int() | str()) | ast.List() | ast.Call(ast.Name("len" | "int")):
                return False
    return True
