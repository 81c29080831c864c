"""Several collections, read as one.

Each record gains `collection`. Its `id`, and the `cite_as` that stands for its URL, begin with
that name and a colon, so all that keeps documents apart by id or source needs to know no more.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any

from msgspec.structs import replace

from sac_sdk.documents import CITE_AS, Record, Scalar, qualified, unqualified
from sac_sdk.errors import Invalid
from sac_sdk.filters import chosen, shown
from sac_sdk.index.languages import ENGLISH
from sac_sdk.index.port import CollectionInfo, FieldType, Query, Slice, Statistics
from sac_sdk.index.reader import DATE_UNITS
from sac_sdk.index.slots import BUILT_IN, Compared, typed
from sac_sdk.index.view import DEFAULT_K, CollectionView, in_facet_order

FUSION_OFFSET = 60


class Member:
    """One of the collections. It takes requests as they were put to all, and labels its records."""

    def __init__(self, name: str, view: CollectionView, names: list[str]) -> None:
        self.name, self.view, self._names = name, view, names

    @cached_property
    def info(self) -> CollectionInfo:
        return self.view.info()

    def type_of(self, field: str) -> FieldType | None:
        return BUILT_IN.get(field) or self.info.fields.get(field)

    def own(self, reference: Any) -> Any:
        """An id or URL as this collection has it, or None if it is another's."""
        if not isinstance(reference, str):
            return reference
        name, rest = unqualified(reference, self._names)
        return rest if name in (None, self.name) else None

    def asked(self, query: Query, mixed: set[str]) -> Query | None:
        """The query in this collection's terms, or None if none of its documents can match.

        The `mixed` fields differ in type between collections, so a value may suit only some.
        """
        names, filters = chosen(query.filters, self._names)
        if self.name not in names:
            return None
        where = {}
        for field, wanted in filters.where.items():
            values = wanted if isinstance(wanted, list) else [wanted]
            if field in ("id", "url") and not isinstance(wanted, dict):
                where[field] = self._own_among(values)
            elif self.type_of(field):
                suited = [v for v in values if field not in mixed or self.view.compares(field, v)]
                where[field] = wanted if suited == values else suited
            elif None not in values:
                return None
        prefixes = filters.url_prefix
        if prefixes is not None:
            prefixes = self._own_among([prefixes] if isinstance(prefixes, str) else prefixes)
        sort = query.sort if query.sort and self.type_of(query.sort.removeprefix("-")) else None
        return replace(query, filters=replace(filters, where=where, url_prefix=prefixes), sort=sort)

    def labelled(self, record: Record) -> Record:
        """A field of the user's own that is called `collection` keeps its value."""
        source = qualified(self.name, record["url"] or record["id"])
        labels = {"id": qualified(self.name, record["id"]), CITE_AS: source}
        return {"collection": self.name} | record | labels

    def _own_among(self, values: list[Any]) -> list[Any]:
        return [own for value in values if (own := self.own(value)) is not None or value is None]


class Several:
    def __init__(self, members: list[Member]) -> None:
        self.members = members

    @classmethod
    def of(cls, views: dict[str, CollectionView]) -> "Several":
        return cls([Member(name, view, list(views)) for name, view in views.items()])

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.members]

    def only(self, names: Iterable[str]) -> "Several":
        return Several([member for member in self.members if member.name in names])

    @property
    def has_unlike_vectors(self) -> bool:
        return len({member.info.embedder for member in self.members}) > 1

    def info(self) -> CollectionInfo:
        infos = [member.info for member in self.members]
        embedders, languages = {i.embedder for i in infos}, {i.language for i in infos}
        return CollectionInfo(
            name=", ".join(self.names),
            documents=sum(info.documents for info in infos),
            fields={name: kind for info in infos for name, kind in info.fields.items()},
            # Vectors of different models cannot be compared.
            embedder=embedders.pop() if len(embedders) == 1 else None,
            language=languages.pop() if len(languages) == 1 else ENGLISH,
            unembedded=sum(info.unembedded for info in infos),
            reread=max((info.reread for info in infos), default=0),
        )

    def search(self, queries: list[Query]) -> list[list[Record]]:
        plans = [self._plan(query) for query in queries]
        self._share_statistics(plans)
        found: list[dict[Member, list[Record]]] = [{} for _ in queries]
        for member in self.members:
            places = [n for n, plan in enumerate(plans) if member in plan]
            replies = member.view.search([plans[n][member] for n in places])
            for n, hits in zip(places, replies, strict=True):
                found[n][member] = list(map(member.labelled, hits))
        return [
            _ranked(query, hits)[: DEFAULT_K if query.limit is None else query.limit]
            for query, hits in zip(queries, found, strict=True)
        ]

    def scan(self, query: Query, *, text: bool = True) -> Iterator[Record]:
        scans: dict[Member, Iterable[Record]] = {
            member: map(member.labelled, member.view.scan(own, text=text))
            for member, own in self._plan(query).items()
        }
        merged = _sorted(scans, query.sort) if query.sort else chain(*scans.values())
        return islice(merged, query.limit and min(query.limit, 2**53))

    def slices(self, query: Query, size: int) -> list[Slice]:
        return [
            _with_ids(one, partial(qualified, member.name))
            for member, own in self._plan(query).items()
            for one in member.view.slices(own, size)
        ]

    def read(self, query: Query, slice_: Slice) -> Iterator[Record]:
        for member, own in self._plan(query).items():
            if member.name == slice_.collection:
                part = _with_ids(slice_, lambda id: id.partition(":")[2])
                yield from map(member.labelled, member.view.read(own, part))

    def fetch(self, references: list[str]) -> list[Record | None]:
        """An id or URL that names no collection is taken from the first that has it."""
        found: dict[str, Record] = {}
        for member in self.members:
            own = {r: member.own(r) for r in references if r not in found and member.own(r)}
            records = zip(own, member.view.fetch(list(own.values())), strict=True)
            found |= {reference: member.labelled(one) for reference, one in records if one}
        return [dict(found[r]) if r in found else None for r in references]

    def count(self, query: Query) -> int:
        return sum(member.view.count(own) for member, own in self._plan(query).items())

    def facets(self, field: str, query: Query) -> dict[Scalar | None, int]:
        plan = self._plan(query)
        if field == "collection" and field not in self.info().fields:
            sizes = {member.name: member.view.count(own) for member, own in plan.items()}
            return in_facet_order(field, {name: n for name, n in sizes.items() if n}, by_date=False)
        name, _, unit = field.rpartition(":")
        name = name if unit in DATE_UNITS and field not in self.info().fields else field
        self._check_fields([name])
        counts: Counter[Scalar | None] = Counter()
        for member, own in plan.items():
            if member.type_of(name) is None:
                counts[None] += member.view.count(own)
                continue
            for value, n in member.view.facets(field, own).items():
                counts[qualified(member.name, str(value)) if field == "id" else value] += n
        return in_facet_order(
            field, +counts, by_date=name != field or self._types(name) == {"date"}
        )

    def _plan(self, query: Query) -> dict[Member, Query]:
        sort = [query.sort.removeprefix("-")] if query.sort else []
        self._check_fields([*query.filters.where, *sort])
        mixed = {field for field in query.filters.where if len(self._types(field)) > 1}
        return {member: own for member in self.members if (own := member.asked(query, mixed))}

    def _types(self, field: str) -> set[FieldType]:
        return {kind for member in self.members if (kind := member.type_of(field))}

    def _check_fields(self, fields: list[str]) -> None:
        for field in fields:
            if not self._types(field):
                hint = " To choose among them, pass collection=." * (field == "collection")
                raise Invalid(
                    f"No field {shown(field)} in collections {', '.join(self.names)}. "
                    f"Fields: {', '.join([*BUILT_IN, *self.info().fields])}.{hint}"
                )

    def _share_statistics(self, plans: list[dict[Member, Query]]) -> None:
        """Have each collection weigh words by how rare they are in all that a query covers.

        By its own counts, a small one would score low for the very words that it is about.
        """
        shared = [plan for plan in plans if len(plan) > 1]
        own = {
            member: member.view.statistics([plan[member] for plan in shared if member in plan])
            for member in {member for plan in shared for member in plan}
        }
        sums = {
            members: Statistics.sum([own[member] for member in members])
            for members in set(map(tuple, shared))
        }
        for plan in shared:
            for query in plan.values():
                query.statistics = sums[tuple(plan)]


def _with_ids(slice_: Slice, spelt: Callable[[str], str]) -> Slice:
    after, until = (id and spelt(id) for id in (slice_.after, slice_.until))
    return replace(slice_, after=after, until=until)


def _ranked(query: Query, found: dict[Member, list[Record]]) -> list[Record]:
    if query.sort:
        return list(_sorted(dict(found), query.sort))
    if len(found) > 1 and any(member.view.is_attached for member in found):
        # An attached index scores on a scale of its own, so only ranks can be compared.
        for hits in found.values():
            for rank, hit in enumerate(hits, 1):
                hit["score"] = round(1 / (FUSION_OFFSET + rank), 7)
    return sorted(chain(*found.values()), key=lambda hit: -hit["score"])


def _sorted(found: dict[Member, Iterable[Record]], sort: str) -> Iterator[Record]:
    """Merges what each collection has sorted. Records with no value come last."""
    field, descending = sort.removeprefix("-"), sort.startswith("-")

    def keyed(member: Member) -> Iterator[tuple[tuple[Any, ...], Record]]:
        kind = member.type_of(field)
        for record in found[member]:
            if values := _compared(record.get(field), kind):
                yield (descending, kind, max(values) if descending else min(values)), record
            else:
                yield (not descending,), record

    merged = heapq.merge(*map(keyed, found), key=lambda pair: pair[0], reverse=descending)
    return (record for _, record in merged)


def _compared(given: Any, kind: FieldType | None) -> list[Compared]:
    """A field's values of one type, as an index sorts them."""
    values = [one for one in (given if isinstance(given, list) else [given]) if one != ""]
    pairs = (
        ("keyword", one) if kind == "keyword" and isinstance(one, str) else typed(one)
        for one in values
        if isinstance(one, Scalar)
    )
    return [value for own, value in pairs if own == kind]
