"""Cuts a listing into pages, by count and by size."""

from collections.abc import Iterable
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from sac_api import limits

T = TypeVar("T")

# `\Z` is not in JSON Schema's patterns, and `$` alone would let a final newline through.
Offset = Annotated[str, Meta(pattern=r"^[0-9]{1,9}$(?!\n)")]
Token = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,199}$(?!\n)")]
Items = Annotated[int, Meta(ge=1, le=limits.PAGE_ITEMS)]


def fitting(items: Iterable[T]) -> list[T]:
    """The first items that fit a page; one at least."""
    page: list[T] = []
    size = 0
    for item in items:
        size += len(msgspec.json.encode(item)) + 1
        if page and size > limits.PAGE_BYTES:
            break
        page.append(item)
    return page


def listing(entries: Iterable[tuple[str, T | None]], limit: int) -> tuple[list[T], str | None]:
    """A page of `(cursor, item)` entries, and the cursor to go on from. None is a hidden item."""
    page: list[T] = []
    size, last = 0, None
    for read, (cursor, item) in enumerate(entries):
        if read == limits.LISTING_READS:
            return page, last
        if item is not None:
            size += len(msgspec.json.encode(item)) + 1
            if len(page) == limit or (page and size > limits.PAGE_BYTES):
                return page, last
            page.append(item)
        # A full page ends on an item of its own, not on one that the caller may not see.
        if item is not None or len(page) < limit:
            last = cursor
    return page, None
