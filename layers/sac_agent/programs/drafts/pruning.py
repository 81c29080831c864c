"""Takes out of a program what only looked around: prints, and code that no row depends on."""

import ast
from collections.abc import Iterator

from sac_agent.programs.drafts.dependencies import Flow, bound_by, changed_by, owners
from sac_agent.programs.drafts.editing import Text, blocks
from sac_sdk.registry import FUNCTIONS

SHOWING = frozenset({"print", "pprint", "sample", "help"})
DELIVERING = frozenset({"emit", "finish", "exit", "quit", "next", "exec"})
READING = frozenset(name for name in FUNCTIONS if not FUNCTIONS[name].is_pure) - DELIVERING


def pruned(code: str) -> str:
    while (shorter := _sliced(_swept(_unwrapped(code)))) != code:
        code = shorter
    return code


def called(node: ast.AST) -> str | None:
    """The name of the function, if this is a plain call or a statement that is one."""
    match node.value if isinstance(node, ast.Expr) else node:
        case ast.Call(func=ast.Name(id=name)):
            return name
        case ast.Call(func=ast.Attribute(value=ast.Name(id="sac_sdk"), attr=name)):
            return name
    return None


def _sliced(code: str) -> str:
    """Only what the rows that stand, and a computed answer, depend on."""
    text = Text(code)
    flow = Flow(text.tree)
    emits = flow.reaching("emit")
    last = max((n for n, statement in enumerate(emits) if _replacing(statement)), default=0)
    answers = [each for each in flow.reaching("finish") if _is_computed(each, flow)]
    checks = [each for each in text.tree.body if isinstance(each, ast.Assert)]
    roots = [*emits[last:], *answers, *flow.reaching("sac_sdk")]
    kept = flow.needed(roots)
    # An assertion is worth keeping where it costs no other statement.
    kept.update(each for each in checks if flow.needed([*roots, each]) <= kept | {each})
    doomed = {statement for statement in text.tree.body if statement not in kept}
    for statement in emits[:last]:
        doomed.update(n for n in ast.walk(statement) if _is_statement(n, "emit"))  # type: ignore[misc]
    if doomed or not emits or not (keyword := _replacing(emits[0])):
        return text.without(doomed)
    call = emits[0].value  # type: ignore[attr-defined]
    if call.args and ast.unparse(call.args[0]) == "[]":
        return text.without({emits[0]})
    start, end = text.span(keyword)
    ends = [text.span(part)[1] for part in (*call.args, *call.keywords)]
    before = [each for each in ends if each <= start]
    return text.edited([(max(before), end, "")]) if before else code


def _is_statement(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Expr) and called(node) == name


def _replacing(statement: ast.stmt) -> ast.keyword | None:
    match statement:
        case ast.Expr(value=ast.Call() as call) | ast.Assign(value=ast.Call() as call):
            if called(call) == "emit":
                return next((k for k in call.keywords if ast.unparse(k) == "replace=True"), None)
    return None


def _is_computed(statement: ast.stmt, flow: Flow) -> bool:
    """An answer that no document went into would be the same in a year, and wrong."""
    return any(READING & flow.effects[each].reads for each in flow.needed([statement]))


def _unwrapped(code: str) -> str:
    """`print(emit(rows))` and `report = emit(rows)` are wanted for the call alone."""
    text = Text(code)
    acting, read = _acting(text.tree), _read_names(text.tree)
    edits = []
    for node in ast.walk(text.tree):
        match node:
            case ast.Expr(value=ast.Call(args=parts)) if called(node) == "print":
                acts = [part for part in parts if not _is_idle(part, acting)]
                if acts and all(isinstance(part, ast.Call) for part in acts):
                    edits.append((*text.span(node), "; ".join(map(text.of, acts))))
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                if name not in read and called(value) == "emit":
                    edits.append((*text.span(node), text.of(value)))
    return text.edited(edits)


def _swept(code: str) -> str:
    """At any depth: without prints, and without work on variables that nothing reads."""
    text = Text(code)
    acting, read = _acting(text.tree), _read_names(text.tree)
    doomed: set[ast.stmt] = set()

    def sweep(parent: ast.AST, guarded: bool) -> None:
        for _, block in blocks(parent):
            for statement in block:
                # Under `try`, or in a class, a statement may be there for more than its value.
                sweep(statement, guarded or isinstance(statement, ast.Try | ast.ClassDef))
                if _is_dead(statement, doomed, acting, None if guarded else read):
                    doomed.add(statement)

    sweep(text.tree, guarded=False)
    return text.without(doomed)


def _is_dead(
    statement: ast.stmt, doomed: set[ast.stmt], acting: set[str], read: set[str] | None
) -> bool:
    match statement:
        case ast.Expr() if called(statement) in SHOWING:
            return _is_idle(statement, acting)
        case ast.If(test=head) | ast.For(iter=head) if _is_idle(head, acting):
            inner = [each for each in statement.body + statement.orelse if each not in doomed]
            return all(isinstance(each, ast.Pass) for each in inner)
        case ast.Assign() | ast.AugAssign() | ast.Expr() if read is not None:
            targets = {name for node in _targets(statement) for name in owners(node)}
            return bool(targets) and not targets & read and _is_idle(statement, acting, targets)
    return False


def _targets(statement: ast.AST) -> Iterator[ast.expr]:
    match statement:
        case ast.Assign(targets=targets):
            yield from targets
        case ast.AugAssign(target=target):
            yield target
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner)) as call) if changed_by(call):
            yield owner


def _read_names(tree: ast.Module) -> set[str]:
    """Names whose values are used, or that may stand for a part of another's value."""
    nodes = list(ast.walk(tree))
    written: set[ast.AST] = set()
    shared: set[str] = set()
    for node in nodes:
        for target in _targets(node):
            while isinstance(target, ast.Subscript | ast.Attribute):
                target = target.value
            written.add(target)
        match node:
            case ast.arg(arg=name):
                shared.add(name)
            case ast.For(target=target) | ast.Assign(targets=[target, *_]):
                if isinstance(node, ast.For) or owners(node.value):
                    shared.update(name for each in ast.walk(target) for name in bound_by(each))
    loads = [n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
    return {node.id for node in loads if node not in written or node.id in shared}


def _acting(tree: ast.Module) -> set[str]:
    """The functions whose calls do more than give a value."""
    acting = set(DELIVERING)
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    while more := {f.name for f in functions if not _is_idle(f, acting, _locals(f))} - acting:
        acting |= more
    return acting


def _locals(function: ast.FunctionDef) -> set[str]:
    return {name for node in ast.walk(function) for name in bound_by(node)}


def _is_idle(node: ast.AST, acting: set[str], own: set[str] | None = None) -> bool:
    """Whether running this changes nothing, but perhaps the variables in `own`."""
    for part in ast.walk(node):
        if changed_by(part) - (own or set()) or isinstance(part, ast.Global | ast.Nonlocal):
            return False
        if isinstance(part, ast.NamedExpr) and not isinstance(node, ast.FunctionDef):
            return False
        if (isinstance(part, ast.Name) and part.id in acting) or called(part) in acting:
            return False
    return True
