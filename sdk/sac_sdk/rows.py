"""Rows, and how successive calls of `emit` add up."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

import msgspec
from msgspec import Struct

Row = dict[str, Any]
EVIDENCE = ("source", "quote", "unquoted")


class Emission(Struct, omit_defaults=True):
    """The rows that one call of `emit` accepted."""

    rows: list[Row]
    key: list[str] = []
    replace: bool = False


def identity(row: Row, key: list[str]) -> bytes:
    """What tells a row from others: its key columns or, without a key, all of it."""
    return msgspec.json.encode([row.get(column) for column in key] or row, order="sorted")


def since_last_replace(emissions: list[Emission]) -> list[Emission]:
    """The emissions that no later `replace` has dropped."""
    last = max((n for n, emission in enumerate(emissions) if emission.replace), default=0)
    return emissions[last:]


def add_up(emissions: Iterable[Emission]) -> list[Row]:
    """The final rows. A later row with the same key takes the earlier one's place."""
    rows: list[Row] = []
    for key, group in groupby(since_last_replace(list(emissions)), lambda emission: emission.key):
        rows += (row for emission in group for row in emission.rows)
        if key:
            rows = _distinct(rows, key)
    return rows


def _distinct(rows: list[Row], key: list[str]) -> list[Row]:
    """Rows that lack the key's columns are of another kind, and all stay."""
    by_key = {
        identity(row, key) if all(column in row for column in key) else place: row
        for place, row in enumerate(rows)
    }
    return list(by_key.values())
