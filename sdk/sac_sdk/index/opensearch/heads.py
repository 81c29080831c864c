"""The stored fields of a head, and a reply that holds a page of them.

As dicts and lists, a scan's hits kept the garbage collector busy for a sixth of its time.
"""

from typing import Any, TypedDict

from msgspec import Struct


class One(Struct, array_like=True, gc=False):
    """OpenSearch gives each value in a list."""

    value: str


class Head(Struct, gc=False):
    record: One
    text: One | None = None  # if it was asked for
    key: One | None = None  # of its tails


class Hit(Struct, gc=False):
    fields: Head
    sort: One  # its id


class _Hits(TypedDict):
    hits: list[Hit]


class _Reply(TypedDict, total=False):
    hits: _Hits
    status: int
    error: Any
    timed_out: bool
    _shards: Any


class Replies(TypedDict, total=False):
    responses: list[_Reply]
