"""Rows, the evidence kept beside each, and how successive calls of `emit` add up."""

import hashlib
from collections.abc import Iterable
from itertools import groupby, zip_longest
from typing import Any, Literal

import msgspec
from msgspec import Struct

from sac_sdk.filters import View

Row = dict[str, Any]
EVIDENCE = ("source", "quote", "unquoted")  # the keys of a row that are not the user's columns

State = Literal[
    "found",  # the value is in its quote
    "unquoted",  # it is not, so a person should look
    "judged",  # a yes or a no that was drawn from its quote, which seldom spells one out
    "computed",  # from the row's sources, with no quote
    "not_stated",  # no value, and the whole document was read
    "not_found",  # no value in the part that was read
    "empty",  # no value, and no claim about why
]


class Place(Struct, omit_defaults=True, gc=False):
    """Where a quote is, in code points of its document's text or title."""

    start: int
    end: int
    before: str = ""  # the words on either side, as they were then
    after: str = ""
    page: int | None = None
    in_title: bool = False
    repeated: bool = False  # it is elsewhere too, and the program did not say which it meant
    ocr: bool = False  # these words were read from an image


class Cell(Struct, omit_defaults=True, gc=False):
    state: State
    quotes: list[int] = []  # which of the row's quotes bear on it


class Evidence(Struct, omit_defaults=True, gc=False):
    """What `emit` established about one row. It is never among the row's keys."""

    cells: dict[str, Cell]  # by column, but for those that only say where the row is from
    places: list[Place] = []  # one for each of the row's quotes
    document: str | None = None  # the id of the one that was quoted, since several may share a URL
    collection: str | None = None  # in a run over several
    fetched: str | None = None  # when a web page was, in ISO 8601
    snippet: bool = False  # only a search result's snippet was seen, and not its page


# Rows of the first release, and of the strategies that ask for no quotes, have no evidence.
Backed = tuple[Row, Evidence | None]


class Rejection(Struct, omit_defaults=True, gc=False):
    """A row that `emit` refused, with enough to know it again when it is mended."""

    reason: str
    example: str = ""
    source: str = ""
    is_document: bool = False  # whether `source` is one
    values: str = ""  # the row's fingerprint
    key: list[str] = []
    key_values: str = ""


class Emission(Struct, omit_defaults=True):
    """The rows that one call of `emit` accepted."""

    rows: list[Row]
    key: list[str] = []
    replace: bool = False
    evidence: list[Evidence] = []  # one for each row, or none at all
    rejected: list[Rejection] = []
    replaceable: bool = False  # its step or item raised, so a rerun takes these rows' place


def sources_of(row: Row) -> list[str]:
    """A computed row has a list of sources, and any other has one."""
    source = row["source"]
    return source if isinstance(source, list) else [source]


def with_collection(row: Row, view: View) -> Row:
    """A row as users get it. In a run over several collections, it is stored with a `qualified`
    source, which this parts in two. A list of sources stays so, as does the source of a row with
    a column of its own by that name."""
    if not view.others:
        return row
    names = {view.split(source)[0] for source in sources_of(row)}
    name = names.pop() if len(names) == 1 else None
    if row.get("collection", name) != name:
        return row
    own = {column: value for column, value in row.items() if column not in EVIDENCE}
    shown = own | {"collection": name} | row
    return (
        shown | {"source": view.split(row["source"])[1]}
        if isinstance(row["source"], str)
        else shown
    )


def identity(row: Row, key: list[str]) -> bytes:
    """What tells a row from others: its key columns or, without a key, all of it."""
    return msgspec.json.encode([row.get(column) for column in key] or row, order="sorted")


def columns_of(row: Row) -> Row:
    return {name: value for name, value in row.items() if name not in (*EVIDENCE, "page")}


def fingerprint(row: Row, key: list[str]) -> str:
    """A short stand-in for a row's key columns or, without a key, for all its own columns."""
    return hashlib.blake2b(
        identity(row if key else columns_of(row), key), digest_size=9
    ).hexdigest()


def since_last_replace(emissions: list[Emission]) -> list[Emission]:
    """The emissions that no later `replace` has dropped."""
    last = max((n for n, emission in enumerate(emissions) if emission.replace), default=0)
    return emissions[last:]


def add_up(emissions: Iterable[Emission]) -> list[Row]:
    return [row for row, _ in with_evidence(emissions)]


def with_evidence(emissions: Iterable[Emission]) -> list[Backed]:
    """The rows that stand. Of rows with one key the later wins, in the earlier's place."""
    rows: list[Backed] = []
    for key, group in groupby(since_last_replace(list(emissions)), lambda emission: emission.key):
        for emission in group:
            rows += zip_longest(emission.rows, emission.evidence)
        if key:
            rows = _distinct(rows, key)
    return rows


def _distinct(rows: list[Backed], key: list[str]) -> list[Backed]:
    """Rows that lack the key's columns are of another kind, and all stay."""
    by_key = {
        identity(row, key) if all(column in row for column in key) else place: (row, evidence)
        for place, (row, evidence) in enumerate(rows)
    }
    return list(by_key.values())
