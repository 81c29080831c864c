"""What rewritten programs call to take a generator's items one by one."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

END = lambda: None  # noqa: E731 - equal to no item


def deciding(consumer: str, items: Iterable[Any]) -> Iterator[Any]:
    """Just the item that decides `next`, `any` or `all`, if one does."""
    for item in items:
        if consumer == "next" or bool(item) == (consumer == "any"):
            return iter([item])
    return iter([])


def until(done: list[Any], items: Iterator[Any]) -> Iterator[Any]:
    """Takes no more from the iterator once `done` holds something."""
    return iter(lambda: END if done else next(items, END), END)


class Gathered:
    """Keeps the items for an object whose own method expects them in one call."""

    def __init__(self) -> None:
        self.items: list[Any] = []

    def extend(self, items: list[Any]) -> None:
        self.items += items

    def extendleft(self, items: list[Any]) -> None:
        self.items += items

    def update(self, items: list[Any]) -> None:
        self.items += items


def with_sink(owner: Any) -> tuple[Any, Any]:
    return owner, owner if isinstance(owner, (list, set, dict, deque)) else Gathered()


def rest(owner: Any, sink: Any, _: object) -> Iterator[Any]:
    return iter([] if sink is owner else sink.items)
