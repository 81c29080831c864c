"""Decorated methods, `super()`, and the bases that Monty cannot inherit from."""

import ast

from sac_sandbox.gaps.statements import is_builtin_error
from sac_sandbox.gaps.template import Refused, expression, last_name, statements

SPECIAL = {"__lt__", "__len__", "__bool__", "__mul__"}
PROPERTIES = {"property", "cached_property"}
DECLARING_BASES = {"NamedTuple": "as_namedtuple", "TypedDict": "as_typeddict"}
ENUMS = {"Enum", "IntEnum", "StrEnum"}
ORDERINGS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


def declared(tree: ast.Module) -> frozenset[str]:
    """The properties and special methods that Monty would ignore. Only their uses are slowed."""
    found: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name=name) if name in SPECIAL:
                found.add(name)
            case ast.FunctionDef() if PROPERTIES & set(map(last_name, node.decorator_list)):
                found.add(node.name)
            case ast.keyword(arg="order"):
                found.add("__lt__")
            case ast.ClassDef() if ENUMS & set(map(last_name, node.bases)):
                found |= {"__lt__", "__len__"}
            case (
                ast.Name(id="datetime" | "timedelta")
                | ast.alias(name="datetime")
                | ast.ImportFrom(module="datetime")
                | ast.Attribute(attr="fromisoformat")
            ):
                found.add("__mul__")  # a `timedelta`'s, by a float
    return frozenset(found)


class Classes(ast.NodeTransformer):
    def __init__(self, declared: frozenset[str]) -> None:
        self._declared = declared
        self._parent: ast.expr | None = None
        self._instance = "self"

    def visit_ClassDef(self, node: ast.ClassDef) -> list[ast.stmt]:
        if any(map(is_builtin_error, node.bases)):
            raise Refused(
                node,
                "TypeError: an exception cannot be subclassed here. "
                "Raise ValueError or RuntimeError with a message.",
            )
        node.bases = [base for base in node.bases if not _is_only_for_typing(base)]
        if decorator := _in_place_of_bases(node):
            node.bases, node.keywords = [], []
            node.decorator_list.append(expression(decorator, node))
        outer, self._parent = self._parent, next(iter(node.bases), None)
        methods = [each for each in node.body if isinstance(each, ast.FunctionDef)]
        after = [statement for each in methods for statement in _undecorating(node.name, each)]
        if node.bases:
            after += statements(f"_sac_objects.inherit({node.name})", node)
        self.generic_visit(node)
        self._parent = outer
        return [node, *after]

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer = self._instance
        self._instance = next((each.arg for each in node.args.args), outer)
        self.generic_visit(node)
        self._instance = outer
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node.func:
            case ast.Attribute(value=ast.Call(func=ast.Name(id="super"))) as method:
                if self._parent is None:  # only `object` is above, and it does nothing
                    return expression("None", node)
                method.value = self._parent
                node.args.insert(0, expression(self._instance, node))
            case ast.Name(id="len") if "__len__" in self._declared:
                node.func = expression("_sac_objects.length", node)
            case ast.Name(id="getattr"):
                with_properties = expression("_sac_objects.get", node)
                node.args.insert(0, with_properties if self._declared - SPECIAL else node.func)
                node.func = expression("_sac_attributes.get", node)
            case ast.Name(id="bool"):
                node.args = [self._tested(argument) for argument in node.args]
        return node

    def visit_If(self, node: ast.If | ast.IfExp | ast.While | ast.Assert) -> ast.AST:
        self.generic_visit(node)
        node.test = self._tested(node.test)
        return node

    visit_IfExp = visit_While = visit_Assert = visit_If

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.ifs = [self._tested(condition) for condition in node.ifs]
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Not):
            node.operand = self._tested(node.operand)
        return node

    def _tested(self, node: ast.expr) -> ast.expr:
        """A condition that asks an object's `__bool__` or `__len__`."""
        if isinstance(node, ast.BoolOp):
            node.values = [self._tested(value) for value in node.values]
        elif self._declared & {"__len__", "__bool__"} and not isinstance(node, ast.Compare):
            return expression("_sac_objects.truth(VALUE)", node, VALUE=node)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if "__lt__" in self._declared and len(node.ops) == 1 and type(node.ops[0]) in ORDERINGS:
            text = f"_sac_ordering.compare(A, {ORDERINGS[type(node.ops[0])]!r}, B)"
            return expression(text, node, A=node.left, B=node.comparators[0])
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if node.attr in self._declared - SPECIAL and isinstance(node.ctx, ast.Load):
            return expression(f"_sac_objects.read(OWNER, {node.attr!r})", node, OWNER=node.value)
        return node


def _is_only_for_typing(base: ast.expr) -> bool:
    named = base.value if isinstance(base, ast.Subscript) else base
    return last_name(named) in ("Generic", "Protocol")


def _in_place_of_bases(node: ast.ClassDef) -> str | None:
    """The decorator that does what one of the standard library's bases would."""
    bases = [last_name(base) for base in node.bases]
    for base in bases:
        if base in DECLARING_BASES:
            return f"_sac_typing.{DECLARING_BASES[base]}"
        if base in ENUMS:
            members = [last_name(s.targets[0]) for s in node.body if isinstance(s, ast.Assign)]
            return f"_sac_enum.as_enum({members}, {bases})"
    return None


def _undecorating(owner: str, method: ast.FunctionDef) -> list[ast.stmt]:
    """Take a method's decorators off, and apply them once the class exists."""
    after: list[ast.stmt] = []
    target = f"{owner}.{method.name}"
    for decorator in reversed(method.decorator_list):
        match last_name(decorator):
            case "setter" | "deleter":
                raise Refused(decorator, "TypeError: a property is read-only here. Use a method.")
            case "staticmethod":
                value = f"_sac_objects.Unbound({target})"
            case "classmethod":
                value = f"_sac_objects.class_method({owner}, {method.name!r})"
            case name if name in PROPERTIES:
                value = f"_sac_objects.Property({target}, {name == 'cached_property'})"
            case _:
                value = f"DECORATOR({target})"
        after += statements(
            f"setattr({owner}, {method.name!r}, {value})", decorator, DECORATOR=decorator
        )
    method.decorator_list = []
    return after
