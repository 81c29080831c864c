"""Calls that must take a generator's items one by one, where Monty would compute them all first."""

import ast
import builtins

from sac_sandbox.gaps.template import expression

STOPPING = ("any", "all", "next")
GROWING = ("extend", "extendleft", "update")


class Consumers(ast.NodeTransformer):
    """The results are comprehensions, so that `:=` binds outside and the SDK can be called."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node.func, node.args:
            case ast.Name(id=name), [ast.GeneratorExp() as items, *_] if name in STOPPING:
                stop = _leaving if name == "next" or _has_effects(items) else _skipping
                node.args[0] = expression("iter(ITEMS)", items, ITEMS=stop(items, name))
            case ast.Name(id=name), [ast.Call() as call, *_] if name in STOPPING and _maps(call):
                text = f"_sac_consumers.deciding({name!r}, ITEMS)"
                node.args[0] = expression(text, call, ITEMS=_lazy(call))
            case ast.Attribute(value=owner, attr=name), [items] if name in GROWING:
                if not node.keywords and (added := _adding(owner, name, items)):
                    return _with_owner(f"_sac_owner.{name}(REST)", owner, added)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Add) and _is_lazy(node.value):
            owner = expression(ast.unparse(node.target), node)  # so it is read twice
            if not _has(owner, ast.Call) and (added := _adding(owner, "extend", node.value)):
                node.value = _with_owner("REST", owner, added)
        return node


def _has(node: ast.AST, *kinds: type) -> bool:
    return any(isinstance(part, kinds) for part in ast.walk(node))


def _maps(node: ast.expr) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="map" | "filter"), args=[_, _], keywords=[]):
            return not _has(node, ast.Starred, ast.NamedExpr)
    return False


def _is_lazy(node: ast.expr) -> bool:
    return isinstance(node, ast.GeneratorExp) or _maps(node)


def _lazy(call: ast.Call) -> ast.expr:
    call.func = expression("_sac_ordering.lazy(FUNCTION)", call, FUNCTION=call.func)
    return call


def _has_effects(node: ast.GeneratorExp) -> bool:
    return any(
        isinstance(part, ast.NamedExpr)
        or (isinstance(part, ast.Call) and not isinstance(part.func, ast.Attribute))
        for part in ast.walk(node)
    )


def _comprehension(text: str, node: ast.GeneratorExp, first: str) -> ast.ListComp:
    """`text`, whose X is the first iterable: a loop variable cannot hide its names there."""
    outer = expression(text, node, X=node.generators[0].iter)
    assert isinstance(outer, ast.ListComp)
    node.generators[0].iter = expression(first, node)
    outer.generators += node.generators
    return outer


def _leaving(node: ast.GeneratorExp, consumer: str) -> ast.expr:
    """The deciding item, at which every loop ends."""
    gate = f"_sac_iteration.Gate({consumer!r})"
    text = f"[_sac_gate.value for _sac_gate, _sac_first in [({gate}, X)]]"
    gated = _comprehension(text, node, "_sac_first")
    for loop in node.generators:
        loop.iter = expression("_sac_gate.over(ITEMS)", loop.iter, ITEMS=loop.iter)
    node.generators[-1].ifs.append(expression("_sac_gate.closes(VALUE)", node, VALUE=node.elt))
    return gated


def _skipping(node: ast.GeneratorExp, consumer: str) -> ast.expr:
    """The same, but the loops run on with nothing to do, which is much quicker."""
    text = f"[{consumer == 'any'} for _sac_done, _sac_first in [([], X)]]"
    until = "_sac_consumers.until(_sac_done, _sac_first)"
    gated = _comprehension(text, node, f"{until} if iter(_sac_first) is _sac_first else _sac_first")
    for loop in node.generators:
        loop.ifs.insert(0, expression("not _sac_done", node))
    decides = "VALUE" if consumer == "any" else "not VALUE"
    closes = expression(f"{decides} and not _sac_done.append(1)", node, VALUE=node.elt)
    node.generators[-1].ifs.append(closes)
    return gated


def _may_read(items: ast.expr, owner: ast.expr) -> bool:
    """By its name, or through a function. If not, all at once is the same, and quicker."""
    names = {node.id for node in ast.walk(owner) if isinstance(node, ast.Name)}
    for node in ast.walk(items):
        match node:
            case ast.Name(id=name) if name in names:
                return True
            case ast.Call(ast.Name("map" | "filter"), [ast.Name(name), *_]) | ast.Call(
                ast.Name(name)
            ):
                if not hasattr(builtins, name):
                    return True
    return False


def _adding(owner: ast.expr, method: str, items: ast.expr) -> ast.expr | None:
    """Gives each item to `_sac_sink` before the next is computed."""
    if not (_is_lazy(items) and _may_read(items, owner)) or _has(owner, ast.NamedExpr, ast.Await):
        return None
    # Loops are over copies: one over the owner itself would have no end.
    copy = "[_sac_member for _sac_member in ITEMS]"
    if isinstance(items, ast.GeneratorExp):
        for loop in items.generators:
            loop.iter = expression(copy, loop.iter, ITEMS=loop.iter)
        loops, value = items.generators, items.elt
    else:
        assert isinstance(items, ast.Call)
        items.args[1] = expression(copy, items, ITEMS=items.args[1])
        value = expression("_sac_mapped", items)
        loops = [ast.comprehension(ast.Name("_sac_mapped", ast.Store()), _lazy(items), [], 0)]
    give = expression(f"_sac_sink.{method}([VALUE])", items, VALUE=value)
    return ast.copy_location(ast.ListComp(give, loops), items)


def _with_owner(text: str, owner: ast.expr, added: ast.expr) -> ast.expr:
    """`text`, whose REST is what is left for `_sac_owner` once `added` has run."""
    text = text.replace("REST", "_sac_consumers.rest(_sac_owner, _sac_sink, ADDED)")
    text = f"[{text} for _sac_owner, _sac_sink in [_sac_consumers.with_sink(OWNER)]][0]"
    return expression(text, added, ADDED=added, OWNER=owner)
