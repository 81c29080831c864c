"""What a view needs of the engine under it. Every argument has been checked."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Protocol, Self

from msgspec import Struct, structs

from sac_sdk.documents import Record
from sac_sdk.index import analysis
from sac_sdk.index.conditions import Between, Condition
from sac_sdk.index.languages import ENGLISH
from sac_sdk.index.port import Embedder, FieldType, Slice, Statistics
from sac_sdk.index.slots import Compared, Slot

K1, B = 1.2, 0.75  # BM25's usual constants, which both engines use too
OWN_PAGE = 100.0  # added to a score, so that no page which only mentions a name outranks its own
_TITLED = 16  # identifiers of one query that are looked for in titles
DATE_UNITS = {"year": 4, "month": 7, "day": 10}  # with the length of each in ISO 8601


class Settings(Struct, kw_only=True):
    """What a collection records of itself."""

    format: int
    embedder: str | None = None
    dimensions: int = 0
    language: str = ENGLISH
    reread: float = 0

    def embedded_by(self, embedder: Embedder) -> Self:
        dimensions = len(embedder.embed(["a"])[0])
        return structs.replace(self, embedder=embedder.name, dimensions=dimensions)


class Summary(Struct, kw_only=True):
    """Of the documents in scope, and no others."""

    documents: int
    types: dict[str, list[FieldType]]
    revision: str
    embedded: int = 0
    parts: int = 0
    length: int = 0


class Order(Struct):
    slot: Slot
    descending: bool


class Search(Struct):
    text: str | None
    vector: list[float] | None
    conditions: list[Condition]
    order: Order | None
    k: int
    language: str
    statistics: Statistics | None = None

    def phrases(self) -> list[analysis.Phrase]:
        text = self.text or ""
        titled = map(analysis.in_title, analysis.identifiers(text, self.language)[:_TITLED])
        return list(dict.fromkeys([*analysis.ranking(text, self.language), *titled]))

    def own_title(self) -> analysis.Phrase | None:
        """For a query that is one identifier: what the title of its own page holds."""
        named = analysis.identifiers(self.text or "", self.language)
        alone = len(named) == 1 and named == analysis.required(self.text or "", self.language)
        return analysis.in_title(named[0]) if alone else None


class Match(Struct):
    record: Record
    text: str  # of the part that matched best
    score: float
    vectors: bytes | None = None


class Reader(Protocol):
    """Made for one scope, which it adds to every condition that it is given."""

    settings: Settings
    attached: str | None

    def summary(self) -> Summary: ...

    def statistics(self, phrases: set[analysis.Phrase]) -> Statistics: ...

    def search(self, searches: list[Search]) -> list[list[Match]]: ...

    def scan(
        self, conditions: list[Condition], order: Order | None, limit: int | None, text: bool
    ) -> Iterator[Record]: ...

    def slices(self, conditions: list[Condition], count: int) -> list[Slice]:
        """About `count` of them, which is 2 or more."""

    def read(self, conditions: list[Condition], slice_: Slice) -> Iterator[Record]: ...

    def find(self, field: str, values: list[str]) -> dict[str, Record]:
        """For each id or URL, the whole document that has it; of several, the first by id."""

    def count(self, conditions: list[Condition]) -> int: ...

    def tally(
        self, slot: Slot, unit: str | None, conditions: list[Condition], most: int
    ) -> dict[Compared, int]:
        """Documents by value. It may stop once it has more than `most` values."""


def slices_between(ids: list[str]) -> list[Slice]:
    """Those that these ids, which are in order, cut every id into."""
    return [Slice(after=after, until=until) for after, until in pairwise([None, *ids, None])]


def within(slice_: Slice) -> list[Condition]:
    ends = {"gt": slice_.after, "lte": slice_.until}
    bounds: dict[str, Compared] = {name: id for name, id in ends.items() if id is not None}
    return [Between(Slot("id", "keyword"), bounds)] if bounds else []


def rarity(holding: int, total: int) -> float:
    """BM25's inverse document frequency, as Lucene has it."""
    return math.log(1 + (max(total - holding, 0) + 0.5) / (holding + 0.5))
