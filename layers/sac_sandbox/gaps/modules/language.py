"""What rewritten programs call."""

from collections.abc import Callable
from functools import partial
from typing import Any


def callee(current: Callable[[], Any], original: Any) -> Any:
    """What the name holds now if that can be called, and otherwise the SDK's function."""
    try:
        value = current()
    except NameError:
        return original
    return value if value is original or is_callable(value) else original


def is_callable(value: Any) -> bool:
    if isinstance(value, type) or hasattr(value, "__call__"):  # noqa: B004
        return True
    kind = type(value).__name__
    return any(sign in kind for sign in ("function", "method", "partial", "_lru_cache"))


def bind(owner: Any, name: str, lacking: list[str], call: Callable[..., Any]) -> Any:
    """`owner.name` as a value, which Monty has only for classes written in Python."""
    if hasattr(owner, name) or type(owner).__name__ in lacking:
        return getattr(owner, name)
    return call if isinstance(owner, type) else partial(call, owner)


def print_to(*values: Any, file: Any, sep: str = " ", end: str = "\n", flush: bool = False) -> None:
    if hasattr(file, "write"):
        file.write(sep.join([str(value) for value in values]) + end)
    else:
        print(*values, sep=sep, end=end)


def delete(owner: Any, key: Any) -> None:
    if isinstance(key, slice):
        doomed = set(list(range(len(owner)))[key])
        owner[:] = [item for n, item in enumerate(owner) if n not in doomed]
    else:
        owner.pop(key)


def message(parts: list[Any]) -> str:
    return str(parts[0] if len(parts) == 1 else tuple(parts))
