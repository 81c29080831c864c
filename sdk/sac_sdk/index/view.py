"""A collection as one caller sees it: every request is checked here, whatever the index."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from sac_sdk.documents import Record, Scalar
from sac_sdk.errors import Conflict, Invalid, NotFound, TooLarge
from sac_sdk.filters import Filters, View, check_collection, chosen, shown
from sac_sdk.index import limits
from sac_sdk.index.conditions import (
    AnyOf,
    Condition,
    Has,
    Not,
    check_query,
    conditions_of,
    in_language,
    says,
)
from sac_sdk.index.port import CollectionInfo, FieldType, Query, Slice, Statistics
from sac_sdk.index.reader import DATE_UNITS, Match, Order, Reader, Search
from sac_sdk.index.slots import BUILT_IN, Slot, from_slot
from sac_sdk.index.snippets import snippet
from sac_sdk.index.vectors import nearest_passage

DEFAULT_K = 10


def scope_of(view: View) -> list[Condition]:
    check_collection(view.collection)
    _check_text(view)
    return [condition for forced in view.forced for condition in conditions_of(forced, None)]


def no_collection(name: str) -> NotFound:
    return NotFound(
        f'There is no collection "{name}". Make it with `sac ingest PATH --collection {name}`, '
        "or see which there are with `sac collections`."
    )


def collection_exists(name: str) -> Conflict:
    return Conflict(f'There is a collection "{name}" already.')


def _check_text(request: object) -> None:
    try:
        msgspec.json.encode(request, enc_hook=repr)
    except UnicodeEncodeError:
        raise Invalid("The request holds half of a surrogate pair, which is not text.") from None


def in_facet_order(
    field: str, counts: Mapping[Any, int], *, by_date: bool
) -> dict[Scalar | None, int]:
    """The commonest first, or else by date, and then None."""
    if len(counts) - (None in counts) > limits.MAX_FACET_VALUES:
        raise TooLarge(
            f"{shown(field)} has more than {limits.MAX_FACET_VALUES:,} different values. "
            "Narrow the filters."
        )
    ordered = sorted(
        counts, key=lambda key: (key is None, 0 if by_date else -counts[key], str(key))
    )
    return {key: counts[key] for key in ordered}


class CollectionView:
    def __init__(self, name: str, reader: Reader) -> None:
        self._name, self._reader = name, reader

    @property
    def _language(self) -> str:
        return self._reader.settings.language

    @property
    def is_attached(self) -> bool:
        return self._reader.attached is not None

    def info(self) -> CollectionInfo:
        summary, embedder = self._reader.summary(), self._reader.settings.embedder
        return CollectionInfo(
            name=self._name,
            documents=summary.documents,
            fields={field: types[0] for field, types in summary.types.items()},
            embedder=embedder,
            language=self._language,
            reread=self._reader.settings.reread,
            attached=self._reader.attached,
            revision=summary.revision,
            unembedded=summary.documents - summary.embedded if embedder else 0,
        )

    def statistics(self, queries: list[Query]) -> Statistics:
        searches = [self._search(query) for query in queries if not query.vector]
        return self._reader.statistics({p for search in searches for p in search.phrases()})

    def search(self, queries: list[Query]) -> list[list[Record]]:
        if len(queries) > limits.MAX_QUERIES:
            raise TooLarge(f"At most {limits.MAX_QUERIES:,} queries go in one call.")
        searches = [self._search(query) for query in queries]
        if sum(search.k for search in searches) > limits.MAX_HITS:
            raise TooLarge(f"One call gives at most {limits.MAX_HITS:,} hits. Lower k.")
        found = self._reader.search(searches) if searches else []
        return [
            [_hit(match, search, query.filters.phrase) for match in matches]
            for query, search, matches in zip(queries, searches, found, strict=True)
        ]

    def scan(self, query: Query, *, text: bool = True) -> Iterator[Record]:
        if query.limit is not None and query.limit < 0:
            raise Invalid(f"limit cannot be negative, as {query.limit} is.")
        conditions, order = self._all_terms(query), self._order(query.sort)
        if query.limit == 0:
            return iter(())
        return self._reader.scan(conditions, order, query.limit and min(query.limit, 2**53), text)

    def slices(self, query: Query, size: int) -> list[Slice]:
        conditions = self._all_terms(query)
        count = math.ceil(self._reader.count(conditions) / size)
        found = self._reader.slices(conditions, count) if count > 1 else [Slice()]
        return [msgspec.structs.replace(one, collection=self._name) for one in found]

    def read(self, query: Query, slice_: Slice) -> Iterator[Record]:
        return self._reader.read(self._all_terms(query), slice_)

    def fetch(self, references: list[str]) -> list[Record | None]:
        if len(references) > limits.MAX_REFERENCES:
            raise TooLarge(f"At most {limits.MAX_REFERENCES:,} documents are fetched in one call.")
        _check_text(references)
        found: dict[str, Record] = {}
        wanted = [r for r in dict.fromkeys(references) if len(r) <= limits.MAX_COMPARED]
        for field, spell in (("id", str), ("url", str), ("url", _unanchored), ("url", _slashed)):
            spelt = {r: spell(r) for r in wanted if r not in found}
            asked = {value for r, value in spelt.items() if spell is str or value != r}
            records = self._reader.find(field, sorted(asked)) if asked else {}
            found |= {r: records[value] for r, value in spelt.items() if value in records}
        return [dict(found[r]) if r in found else None for r in references]

    def count(self, query: Query) -> int:
        return self._reader.count(self._all_terms(query))

    def facets(self, field: str, query: Query) -> dict[Scalar | None, int]:
        conditions = self._all_terms(query)
        slots, unit = self._faceted(field)
        counts: dict[Scalar | None, int] = {}
        for slot in slots:
            tally = self._reader.tally(slot, unit, conditions, limits.MAX_FACET_VALUES)
            for value, count in tally.items():
                # Beside numbers, True would be the same key as 1.
                mixed = slot.type == "boolean" and len(slots) > 1
                key = value if mixed else from_slot(slot.type, value)
                counts[key] = counts.get(key, 0) + count
        counts = in_facet_order(field, counts, by_date=bool(unit))
        if missing := self._reader.count([*conditions, Not(AnyOf([Has(s) for s in slots]))]):
            counts[None] = missing
        return counts

    def compares(self, field: str, wanted: object) -> bool:
        """Whether the field holds values of a type that this one can be compared with."""
        try:
            conditions_of(Filters(where={field: wanted}), self._types)
        except Invalid:
            return False
        return True

    def _faceted(self, field: str) -> tuple[list[Slot], str | None]:
        name, colon, unit = field.rpartition(":")
        if colon and field not in self._reader.summary().types:
            if "date" not in self._types(name) or unit not in DATE_UNITS:
                units = ", ".join(f":{unit}" for unit in DATE_UNITS)
                raise Invalid(f"No facets by {shown(field)}. A date field takes one of {units}.")
            return [Slot(name, "date")], unit
        types = self._types(field)
        if types == ["date"]:
            return [Slot(field, "date")], "year"
        return sorted({Slot(field, "keyword" if t == "date" else t) for t in types}), None

    def _types(self, field: str) -> list[FieldType]:
        if field in BUILT_IN:
            return [BUILT_IN[field]]
        types = self._reader.summary().types
        if field not in types:
            raise Invalid(
                f'No field {shown(field)} in collection "{self._name}". '
                f"Fields: {', '.join([*BUILT_IN, *types])}."
            )
        return types[field]

    def _filtered(self, query: Query) -> list[Condition]:
        _check_text((query.text, query.filters))
        _, filters = chosen(query.filters, [self._name])
        return in_language(conditions_of(filters, self._types), self._language)

    def _all_terms(self, query: Query) -> list[Condition]:
        return self._filtered(query) + in_language(says(query.text), self._language)

    def _order(self, sort: str | None) -> Order | None:
        if not sort:
            return None
        field = sort.removeprefix("-")
        return Order(Slot(field, self._types(field)[0]), descending=field != sort)

    def _search(self, query: Query) -> Search:
        k = DEFAULT_K if query.limit is None else query.limit
        if k < 0:
            raise Invalid(f"k cannot be negative, as {k} is.")
        if k > limits.MAX_K:
            raise TooLarge(f"k is at most {limits.MAX_K:,}. For every match, use scan.")
        if query.vector is not None:
            self._check_vector(query.vector)
        conditions = self._filtered(query)
        text = check_query(query.text or "").strip() or None
        order = self._order(query.sort)
        return Search(text, query.vector, conditions, order, k, self._language, query.statistics)

    def _check_vector(self, vector: list[float]) -> None:
        settings = self._reader.settings
        if not settings.embedder:
            raise Invalid(
                f'Collection "{self._name}" has no vectors. Search it by keyword, '
                "or add them with `sac ingest --semantic`."
            )
        if settings.dimensions != len(vector) or not 0 < math.hypot(*vector) < 1.01:
            raise Invalid(f"The query's vector must come from {settings.embedder}.")


def _hit(match: Match, search: Search, phrase: str | None) -> Record:
    text = match.text
    if search.vector and match.vectors:
        text = nearest_passage(text, match.vectors, search.vector)
    score = float(f"{match.score:.5g}")
    shown = snippet(text, search.text or phrase, search.language)
    return {**match.record, "score": score, "snippet": shown}


def _unanchored(url: str) -> str:
    return url.partition("#")[0]


def _slashed(url: str) -> str:
    """With the final slash that it lacks, or without the one that it has."""
    url = _unanchored(url)
    return url if "://" not in url else url[:-1] if url.endswith("/") else url + "/"
