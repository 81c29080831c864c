"""Which top-level statements others depend on. It is a close guess, which a replay checks."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

CHANGING = frozenset(
    {"append", "extend", "insert", "add", "update", "setdefault", "subtract", "sort", "reverse"}
    | {"pop", "popitem", "popleft", "appendleft", "remove", "discard", "clear"}
    | {"difference_update", "intersection_update"}
)
SHARING = frozenset({"get", "setdefault", "values", "items"})  # methods that give their own parts
PASSING = frozenset({"enumerate", "zip", "sorted", "reversed", "list"})
Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


@dataclass
class Effects:
    reads: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)  # surely, so earlier values are dead
    changes: set[str] = field(default_factory=set)  # bound perhaps, or changed in place


class Flow:
    def __init__(self, tree: ast.Module) -> None:
        self.effects: dict[ast.stmt, Effects] = {}
        self._shares: dict[str, set[str]] = {}
        self._functions: dict[str, list[Function]] = {}
        for statement in tree.body:
            self.effects[statement] = self._of(statement)

    def reaching(self, name: str) -> list[ast.stmt]:
        """The statements that use `name`, themselves or through a function."""
        return [statement for statement, does in self.effects.items() if name in does.reads]

    def needed(self, roots: Iterable[ast.stmt]) -> set[ast.stmt]:
        kept, live = set(roots), set[str]()
        for statement, does in reversed(self.effects.items()):
            if statement in kept or live & (does.binds | does.changes):
                kept.add(statement)
                live = (live - does.binds) | does.reads
        return kept

    def _of(self, statement: ast.stmt) -> Effects:
        does = Effects()
        _read(statement, does.binds, does.reads)
        for name in does.binds:
            self._shares.pop(name, None)
            self._functions.pop(name, None)
        nodes = list(executed(statement))
        does.changes = {name for node in nodes for name in bound_by(node)}
        for node in nodes:
            self._learn(node)
        if isinstance(statement, ast.FunctionDef):
            return does
        changed = {name for node in nodes for name in changed_by(node)}
        # A function reads its globals when it is called, not where it is defined.
        pending = list(does.reads)
        while pending:
            for function in self._functions.get(pending.pop(), []):
                inner: set[str] = set()
                _read_body(function, set(), inner)
                pending += inner - does.reads
                does.reads |= inner
                changed |= _changed_by_calling(function, inner, statement)
        while more := {o for name in changed for o in self._shares.get(name, ())} - changed:
            changed |= more
        does.changes |= changed
        return does

    def _learn(self, node: ast.AST) -> None:
        match node:
            case ast.FunctionDef(name=name):
                self._functions.setdefault(name, []).append(node)
            case (
                ast.Assign(targets=[target, *_], value=value)
                | ast.For(target=target, iter=value)
                | ast.comprehension(target=target, iter=value)
            ):
                lambdas = [each for each in ast.walk(value) if isinstance(each, ast.Lambda)]
                for name in {name for each in ast.walk(target) for name in bound_by(each)}:
                    self._shares.setdefault(name, set()).update(owners(value))
                    self._functions.setdefault(name, []).extend(lambdas)
                    for other in owners(value) - {name}:
                        self._functions[name] += self._functions.get(other, [])


def executed(node: ast.AST) -> Iterator[ast.AST]:
    """A node and those under it, but for the bodies of the functions that it defines."""
    yield node
    if not isinstance(node, ast.FunctionDef):
        for child in ast.iter_child_nodes(node):
            if not isinstance(node, ast.comprehension) or child is not node.target:
                yield from executed(child)


def bound_by(node: ast.AST) -> set[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
            return {name}
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.alias(name=name, asname=other):
            return {other or name.partition(".")[0]}
    return set()


def changed_by(node: ast.AST) -> set[str]:
    """The variables whose values this one node changes in place."""
    match node:
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
            return owners(node)
        case ast.Call(func=ast.Attribute(value=value, attr=method)) if method in CHANGING:
            return owners(value)
    return set()


def owners(node: ast.expr) -> set[str]:
    """The variables of which this value may be a part."""
    match node:
        case ast.Name(id=name):
            return {name}
        case ast.Subscript(value=value) | ast.Attribute(value=value):
            return owners(value)
        case ast.Call(func=ast.Attribute(value=value, attr=method)) if method in SHARING:
            return owners(value)
        case ast.Call(func=ast.Name(id=name), args=parts) if name in PASSING:
            return {name for part in parts for name in owners(part)}
        case ast.Tuple(elts=parts) | ast.List(elts=parts) | ast.Dict(values=parts):
            return {name for part in parts for name in owners(part)}
    return set()


def _changed_by_calling(function: Function, free: set[str], caller: ast.stmt) -> set[str]:
    nodes = list(ast.walk(function))
    changed = {name for node in nodes for name in changed_by(node)}
    outer = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    if changed & {argument.arg for argument in function.args.args}:
        for node in ast.walk(caller):
            match node:
                case ast.Call(func=ast.Name(id=name)) if name == getattr(function, "name", name):
                    outer.update(name for argument in node.args for name in owners(argument))
    return outer | (changed & free)


def _read_body(function: Function, bound: set[str], reads: set[str]) -> None:
    own = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    body = function.body if isinstance(function.body, list) else [function.body]
    nodes = [node for part in body for node in executed(part)]
    own.update(name for node in nodes for name in bound_by(node))
    own -= {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    for part in body:
        _read(part, bound | own, reads)
    for node in nodes:
        if isinstance(node, ast.FunctionDef):
            _read_body(node, bound | own, reads)


def _read(node: ast.AST, bound: set[str], reads: set[str]) -> None:
    """Add to `reads` the names used before they are bound, and to `bound` those surely bound."""

    def each(nodes: Iterable[ast.AST | None], names: set[str]) -> set[str]:
        for part in filter(None, nodes):
            _read(part, names, reads)
        return names

    match node:
        case ast.Name(id=name, ctx=ast.Load() | ast.Del()):
            reads.update({name} - bound)
        case ast.AugAssign(target=target, value=value):
            reads.update(owners(target) - bound)
            each([value, target], bound)
        case ast.Assign(targets=targets, value=value):
            each([value, *targets], bound)
        case ast.For():
            each([node.iter], bound)
            each([node.target, *node.body], set(bound))
            each(node.orelse, set(bound))
        case ast.If():
            each([node.test], bound)
            bound |= each(node.body, set(bound)) & each(node.orelse, set(bound))
        case ast.While() | ast.Try() | ast.ExceptHandler() | ast.match_case():
            each(ast.iter_child_nodes(node), set(bound))
        case ast.FunctionDef():
            each([node.args, *node.decorator_list], bound).add(node.name)
        case ast.Lambda():
            each([node.args], bound)
            _read_body(node, bound, reads)
        case ast.ClassDef():
            inner = each(node.body, set(bound))
            for method in node.body:
                if isinstance(method, ast.FunctionDef):
                    _read_body(method, inner, reads)
            each([*node.bases, *node.decorator_list], bound).add(node.name)
        case _ if isinstance(node, Comprehension):
            heads = [part for g in node.generators for part in (g.iter, g.target, *g.ifs)]
            rest = (c for c in ast.iter_child_nodes(node) if not isinstance(c, ast.comprehension))
            each([*heads, *rest], set(bound))
        case _:
            each(ast.iter_child_nodes(node), bound).update(bound_by(node))
