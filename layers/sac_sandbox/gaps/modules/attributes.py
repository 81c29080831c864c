"""Methods by their names. To `getattr` and `hasattr`, Monty's own types have none."""

from functools import partial
from typing import Any

from sac_sandbox.gaps.modules.dates import reader
from sac_sandbox.gaps.modules.methods import METHODS, attribute, method

# For each type, what CPython has, as " append() real ". `library.py` fills it.
MEMBERS: dict[str, str] = {}


def has(function: Any, *args: Any) -> Any:
    if function is not hasattr:
        return function(*args)
    return hasattr(*args) or any([_is_member(args[0], args[1] + end) for end in ("()", "")])  # noqa: C419


def get(function: Any, *args: Any) -> Any:
    if len(args) < 2 or not isinstance(args[1], str) or hasattr(args[0], args[1]):
        return function(*args)
    owner, name = args[0], args[1]
    if _is_member(owner, name + "()") and name != "__class__":
        return _method(owner, name)
    try:
        return attribute(owner, name) if name.startswith("__") else function(*args)
    except AttributeError:
        return function(*args)


def of_sets(owner: Any, name: str, *others: Any) -> Any:
    """`owner.union(*others)` and its like."""
    if (owner is set or owner is frozenset) and others:
        owner, others = others[0], others[1:]
    if not isinstance(owner, (set, frozenset)):
        return get(getattr, owner, name)(*others)
    if name == "intersection_update":
        return METHODS[name](owner, of_sets(owner, "intersection", *others))
    if name == "union":
        return owner.union([member for other in others for member in other])
    result = owner.copy()
    for other in others:
        result = result.difference(other) if name == "difference" else result.intersection(other)
    return result


def _is_member(owner: Any, entry: str) -> bool:
    kind = owner if isinstance(owner, type) else type(owner)
    return f" {entry} " in MEMBERS.get(kind.__name__.rpartition(".")[2], "")


def _method(owner: Any, name: str) -> Any:
    if name in ("strptime", "fromisoformat"):
        return reader(owner, name)
    if name in METHODS:
        return method(owner, name, [])
    call = eval(f"lambda owner, *a, **k: owner.{name}(*a, **k)")
    return call if isinstance(owner, type) else partial(call, owner)
