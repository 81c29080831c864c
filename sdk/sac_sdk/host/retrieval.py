"""The retrieving functions, over one view of a collection and within one step's budget."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace

from sac_sdk import limits
from sac_sdk.documents import Record, checksum
from sac_sdk.errors import Invalid, TooLarge
from sac_sdk.filters import Filters, shown
from sac_sdk.functions import Documents, Mode
from sac_sdk.host.arguments import at_most, bind, brief, listed, source_of, within
from sac_sdk.host.pages import KeptPages, NotFetched, Page, is_snippet
from sac_sdk.index.nothing import NoCollection
from sac_sdk.index.port import Collection, Query
from sac_sdk.semantic import Models
from sac_sdk.web import WebAccess

HYBRID_DEPTH = 100
OPERATORS = "A query has no operators: OR, AND and NOT are words that each match must have."
FETCH_BATCH = 500
UNDATED_CHECKS = 20  # for one call of `search_many`


class Retrieval:
    def __init__(self, collection: Collection, index_calls: int, models: Models) -> None:
        self.collection, self.models = collection, models
        self.notes: list[str] = []
        self.retrieved: dict[str, str] = {}
        self.read: dict[str, None] = {}
        self.read_earlier: frozenset[int] = frozenset()  # by the run, as `checksum`s
        self.pages = KeptPages(WebAccess())
        self.index_calls = 0
        self._allowed_calls = index_calls
        self._documents = self._characters = 0
        self._known: dict[str, Record | None] = {}
        self._sharing: dict[str, list[Record]] = {}
        self._dates_checked: set[bytes] = set()

    @property
    def has_collection(self) -> bool:
        return not isinstance(self.collection, NoCollection)

    def search(self, **arguments: Any) -> list[Record]:
        return self._search([arguments])[0]

    def search_many(
        self, queries: list[str | dict[str, Any]], shared: dict[str, Any]
    ) -> list[list[Record]]:
        at_most(len(queries), limits.QUERIES, "queries", "Send fewer, or use scan().")
        own = [query if isinstance(query, dict) else {"query": query} for query in queries]
        return self._search([bind("search", [], shared | arguments) for arguments in own])

    def scan(
        self, query: str | None, limit: int | None, sort: str | None, filters: Filters
    ) -> list[Record]:
        if limit is not None and limit < 0:
            raise Invalid("limit must be 0 or more, or None for every match.")
        total = self.count(query, filters)
        wanted = total if limit is None else min(limit, total)
        try:
            self._reserve(wanted)
            asked = Query(text=query, filters=filters, sort=sort, limit=limit)
            documents = self._fitting(self.collection.scan(asked)) if wanted else []
        except TooLarge as error:
            raise TooLarge(f"{total:,} documents match. {error}") from None
        if wanted < total:
            self.notes.append(f"scan: limit={limit} kept {wanted:,} of {total:,} matches.")
        return self._hand_over(documents)

    def fetch(self, docs: Documents) -> list[Record]:
        references = [_reference(item) for item in listed(docs)]
        found = self._whole(references)
        if missing := [ref for ref, one in zip(references, found, strict=True) if not one]:
            names = ", ".join(brief(reference, 120) for reference in missing[:3])
            self.notes.append(f"fetch: {len(missing):,} not found, and left out: {names}")
        documents = [one for one in found if one]
        # The same document many times over is read once, but is sent to the program each time.
        at_most(sum(len(one["text"]) for one in documents), limits.READ_CHARACTERS, "characters")
        return self._hand_over(documents)

    def count(self, query: str | None, filters: Filters) -> int:
        self.spend()
        total = self.collection.count(Query(text=query, filters=filters))
        self._note_undated(query, filters)
        self._note_operators(query)
        anywhere = Query(filters=Filters(site=filters.site))
        if filters.site and not total and not self.collection.count(anywhere):
            self.notes.append(f'No document is on {shown(filters.site)}. See facets("site").')
        return total

    def facets(self, field: str, query: str | None, filters: Filters) -> dict[Any, int]:
        self.spend()
        counts = self.collection.facets(field, Query(text=query, filters=filters))
        self._note_undated(query, filters)
        self._note_operators(query)
        return counts

    def look_up(self, references: list[str]) -> list[Record | None]:
        """Whole documents, asking the index only for those that this step has not yet seen."""
        at_most(len(references), limits.READ_DOCUMENTS, "documents")
        new = [ref for ref in dict.fromkeys(references) if ref not in self._known]
        new = new if self.has_collection else []
        self._reserve(len(new))
        for start in range(0, len(new), FETCH_BATCH):
            self.spend()
            batch = new[start : start + FETCH_BATCH]
            for reference, one in zip(batch, self.collection.fetch(batch), strict=True):
                self._known[reference] = one and self._keep(one)
        return [self._known.get(ref) or self.pages.find(ref) for ref in references]

    def sharing(self, urls: list[str]) -> dict[str, list[Record]]:
        """The documents at each URL, which may be several, as the chunks of one page are."""
        new = [url for url in dict.fromkeys(urls) if url not in self._sharing]
        new = new if self.has_collection else []
        for start in range(0, len(new), FETCH_BATCH):
            self.spend()
            found: dict[str, list[Record]] = {url: [] for url in new[start : start + FETCH_BATCH]}
            for one in self.collection.scan(Query(filters=Filters(where={"url": list(found)}))):
                found.setdefault(one["url"], []).append(self._keep(one))
            self._sharing |= found
        held = {url: self._sharing.get(url, [])[: limits.SHARING_A_URL] for url in urls}
        return {url: [*documents, *self.pages.versions(url)] for url, documents in held.items()}

    def with_text(self, docs: Documents) -> list[Record]:
        """The items as they are if they have text; hits, ids and URLs as whole documents."""
        items = listed(docs)
        bare = [n for n, item in enumerate(items) if not _has_text(item)]
        references = [_reference(items[n]) for n in bare]
        for n, reference, one in zip(bare, references, self._whole(references), strict=True):
            if one is None and not self.pages.was_tried(reference):
                raise Invalid(
                    f'no document {brief(reference)}. For text of your own, pass {{"text": ...}}.'
                )
            items[n] = one
        self._hand_over([items[n] for n in bare if items[n]])
        return [item for item in items if item]  # less the pages that `web_fetch` has named as lost

    def hold(self, document: Record) -> None:
        """Take a document that the program was given by other means as read."""
        self._hand_over([self._keep(document)])
        self._known[source_of(document)] = document

    @property
    def share_used(self) -> float:
        return max(
            self._documents / limits.READ_DOCUMENTS, self._characters / limits.READ_CHARACTERS
        )

    def ids_of(self, sources: set[str]) -> list[str]:
        """Of those among these documents that the step has seen."""
        return [one["id"] for source in sources if (one := self._known.get(source))]

    def was_read(self, source: str) -> bool:
        is_read = source in self.read or checksum(source) in self.read_earlier
        return is_read or self.pages.was_fetched(source)

    def spend(self) -> None:
        if self.index_calls >= self._allowed_calls:
            raise TooLarge(
                "the run's budget of index calls is spent. One call of search_many, scan, fetch "
                "or emit can do the work of a loop."
            )
        self.index_calls += 1

    def _whole(self, references: list[str]) -> list[Record | None]:
        """As `look_up`, but a snippet never stands for its page."""
        found = self.look_up(references)
        hits = [ref for ref, one in zip(references, found, strict=True) if is_snippet(one)]
        if untried := [url for url in hits if not self.pages.was_tried(url)]:
            raise NotFetched(untried)
        return [None if is_snippet(one) else one for one in found]

    def _search(self, searches: list[dict[str, Any]]) -> list[list[Record]]:
        for search in searches:
            within("k", search["k"], limits.HITS, "For every match, use scan().")
        hits = sum(search["k"] for search in searches)
        at_most(hits, limits.HITS_IN_ALL, "hits", "Lower k, or use scan().")
        if not hits:
            return [[] for _ in searches]
        self.spend()
        modes = [self._mode(search) for search in searches]
        vectors = self._vectors(
            search["query"]
            for search, mode in zip(searches, modes, strict=True)
            if mode != "keyword"
        )
        plans = [_plan(search, mode, vectors) for search, mode in zip(searches, modes, strict=True)]
        replies = iter(self.collection.search([query for plan in plans for query in plan]))
        results = [
            _combine([next(replies) for _ in plan])[: search["k"]]
            for search, plan in zip(searches, plans, strict=True)
        ]
        for result in results:
            self.retrieved.update((source_of(hit), hit["title"]) for hit in result)
        checked = len(self._dates_checked)
        for search in searches:
            if len(self._dates_checked) - checked < UNDATED_CHECKS:
                self._note_undated(None, search["filters"])
        return results

    @cached_property
    def _embedder(self) -> str | None:
        info = self.collection.info()
        if info.unembedded:
            self.notes.append(
                f"{info.unembedded:,} documents have no vectors yet, so only keywords find them."
            )
        return info.embedder

    def _mode(self, search: dict[str, Any]) -> Mode:
        mode: Mode | None = search["mode"]
        if mode == "keyword" or not search["query"].strip():
            return "keyword"
        if mode is None:
            if search["sort"] or not self._embedder:
                return "keyword"
            return "hybrid" if self.models.installed else "keyword"
        if search["sort"]:
            raise Invalid('sort needs mode="keyword".')
        if not self._embedder:
            raise Invalid(
                'this collection has no vectors. Use mode="keyword", or add them with '
                "`sac ingest --semantic`."
            )
        return mode

    def _vectors(self, queries: Iterable[str]) -> dict[str, list[float]]:
        texts = list(dict.fromkeys(queries))
        if not texts or not self._embedder:
            return {}
        return dict(zip(texts, self.models.embedder(self._embedder).embed(texts), strict=True))

    def _note_operators(self, query: str | None) -> None:
        if {"OR", "AND", "NOT"} & set((query or "").split()[1:-1]) and OPERATORS not in self.notes:
            self.notes.append(OPERATORS)

    def _note_undated(self, query: str | None, filters: Filters) -> None:
        where = filters.where
        if not (filters.after or filters.before or isinstance(where.get("published"), dict)):
            return
        undated = replace(filters, after=None, before=None, where=where | {"published": None})
        asked = Query(text=query, filters=undated)
        if (key := msgspec.json.encode(asked)) in self._dates_checked:
            return
        self._dates_checked.add(key)
        try:
            sites = self.collection.facets("site", asked)
        except TooLarge:
            sites = {None: self.collection.count(asked)}
        if sites:
            named = [f"{site} {n:,}" for site, n in sites.items() if site]
            which = f" ({', '.join(named[:4])}{', …' if named[4:] else ''})" if named else ""
            total = sum(sites.values())
            self.notes.append(f"Undated, so left out by the date filter: {total:,}{which}.")

    def _reserve(self, documents: int) -> None:
        if self._documents + documents > limits.READ_DOCUMENTS:
            raise TooLarge(
                f"A step may read {limits.READ_DOCUMENTS:,} documents. "
                "Use map_docs(), count() or facets(), or narrow the filters."
            )

    def _fitting(self, documents: Iterable[Record]) -> list[Record]:
        kept, size = [], 0
        for document in documents:
            kept.append(self._keep(document))
            if (size := size + _size_in_a_program(document)) > limits.SCAN_BYTES:
                raise TooLarge(
                    f"One scan may take {limits.SCAN_BYTES / 1e6:g} MB of the program's memory, "
                    f"which {len(kept):,} of them fill. Use map_docs(), or narrow the filters."
                )
        return kept

    def _keep(self, document: Record) -> Record:
        self._reserve(1)
        self._documents += 1
        self._characters += len(document["text"])
        if self._characters > limits.READ_CHARACTERS:
            raise TooLarge(
                f"A step may read {limits.READ_CHARACTERS:,} characters of text. "
                "Use map_docs(), or narrow the filters."
            )
        self._known[document["id"]] = document
        if (url := document["url"]) and self._known.get(url) is None:
            self._known[url] = document
        return document

    def _hand_over(self, documents: list[Record]) -> list[Record]:
        titles = {source_of(document): document["title"] for document in documents}
        self.retrieved.update(titles)
        self.read.update(dict.fromkeys(titles))
        return [dict(one) if isinstance(one, Page) else one for one in documents]


def _size_in_a_program(document: Record) -> int:
    """As measured in Monty, which holds both the message and the values while it takes them in."""
    listed = sum(len(value) for value in document.values() if type(value) is list)
    return 200 * len(document) + 90 * listed + len(msgspec.msgpack.encode(document)) * 15 // 8


def _has_text(item: Record | str) -> bool:
    return isinstance(item, dict) and isinstance(item.get("text"), str)


def _reference(item: Record | str) -> str:
    reference = item if isinstance(item, str) else item.get("source") or item.get("id")
    reference = reference or (source_of(item) if isinstance(item, dict) else "")
    if not reference or not isinstance(reference, str):
        raise Invalid("each item must be a hit, a document, an id or a URL.")
    at_most(len(reference), limits.QUERY_CHARACTERS, "characters in an id or URL")
    return reference


def _plan(search: dict[str, Any], mode: Mode, vectors: dict[str, list[float]]) -> list[Query]:
    text, k = search["query"], max(search["k"], HYBRID_DEPTH if mode == "hybrid" else 1)
    keyword = Query(text=text, filters=search["filters"], limit=k, sort=search["sort"])
    if mode == "keyword":
        return [keyword]
    semantic = replace(keyword, vector=vectors[text])
    return [semantic] if mode == "semantic" else [keyword, semantic]


def _combine(rankings: list[list[Record]]) -> list[Record]:
    """One ranking as it is; several by the mean of their scores, each scaled from 0 to 1."""
    if len(rankings) == 1:
        return rankings[0]
    merged: dict[str, Record] = {}
    for hits in filter(None, rankings):
        low, high = hits[-1]["score"], hits[0]["score"]
        for hit in hits:
            share = (hit["score"] - low) / (high - low) if high > low else 1.0
            merged.setdefault(hit["id"], hit | {"score": 0.0})["score"] += share / len(rankings)
    return sorted(merged.values(), key=lambda hit: -hit["score"])
