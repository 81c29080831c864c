"""The retrieving functions, over one view and within one step's budget."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from sac_sdk import limits
from sac_sdk.documents import CITE_AS, Record, checksum, qualified, unqualified
from sac_sdk.errors import Invalid, TooLarge
from sac_sdk.filters import Filters, chosen, parse_call_filters, shown
from sac_sdk.functions import Documents, Mode
from sac_sdk.host.arguments import at_most, bind, brief, listed, source_of, within
from sac_sdk.host.pages import KeptPages, NotFetched, Page, is_snippet
from sac_sdk.index.opening import NoCollection
from sac_sdk.index.port import Collection, Query
from sac_sdk.index.several import Several
from sac_sdk.messages.web import WebAccess
from sac_sdk.semantic import Models

HYBRID_DEPTH = 100
OPERATORS = "A query has no operators: OR, AND and NOT are words that each match must have."
UNLIKE_VECTORS = (
    "These collections do not all have vectors of one model, so a search of them all is by "
    "keyword. Pass collection= to search one by meaning."
)
FETCH_BATCH = 500
PAGE_DOCUMENTS, PAGE_CHARACTERS = 1_000, 2_000_000
UNDATED_CHECKS = 20  # for one call of `search_many`


class Retrieval:
    def __init__(self, collection: Collection, index_calls: int, models: Models) -> None:
        self.collection, self.models = collection, models
        # The collections' names, if they are several, and so begin each id and source.
        self.several = collection.names if isinstance(collection, Several) else []
        self.notes: list[str] = []
        self.retrieved: dict[str, str] = {}
        self.read: dict[str, None] = {}
        self.read_earlier: frozenset[int] = frozenset()  # by the run, as `checksum`s
        self.pages = KeptPages(WebAccess())
        self.index_calls = 0
        self._allowed_calls = index_calls
        self._documents = self._characters = 0
        self._known: dict[str, Record | None] = {}
        self._in_hand: dict[str, str | None] = {}  # a held document's collection, by its id and URL
        self._sharing: dict[str, list[Record]] = {}
        self._dates_checked: set[bytes] = set()
        self._embedders: dict[tuple[str, ...], str | None] = {}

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
        return [one for page, _ in self.scan_pages(query, limit, sort, filters) for one in page]

    def scan_pages(
        self, query: str | None, limit: int | None, sort: str | None, filters: Filters
    ) -> Iterator[tuple[list[Record], bytes]]:
        """Each page with its JSON. The documents count as read only after the last one."""
        if limit is not None and limit < 0:
            raise Invalid("limit must be 0 or more, or None for every match.")
        total = self.count(query, filters)
        wanted = total if limit is None else min(limit, total)
        kept: list[Record] = []
        size = 0
        try:
            self._reserve(wanted)
            asked = Query(text=query, filters=filters, sort=sort, limit=limit)
            documents = map(self._keep, self.collection.scan(asked) if wanted else ())
            while page := page_of(documents):
                encoded = msgspec.json.encode(page)
                if (size := size + len(encoded) + _overhead_in_a_program(page)) > limits.SCAN_BYTES:
                    raise TooLarge(
                        f"One scan may take {limits.SCAN_BYTES / 1e6:g} MB of the program's "
                        f"memory, and its first {len(kept) + len(page):,} documents take more. "
                        "Use map_docs(), or narrow the filters."
                    )
                kept += page
                yield page, encoded
        except TooLarge as error:
            raise TooLarge(f"{total:,} documents match. {error}") from None
        if wanted < total:
            self.notes.append(f"scan: limit={limit} kept {wanted:,} of {total:,} matches.")
        self._hand_over(kept)

    def fetch(self, docs: Documents, collection: str | list[str] | None = None) -> list[Record]:
        references, among = [_reference(item) for item in listed(docs)], None
        if collection is not None:
            every = self.several or [self.collection.info().name]
            among, _ = chosen(parse_call_filters({"collection": collection}), every)
        found = self._whole(references, among)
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

    def look_up(self, references: list[str], *, is_free: bool = False) -> list[Record | None]:
        """Whole documents, asking the index only for those that this step has not yet seen."""
        at_most(len(references), limits.READ_DOCUMENTS, "documents")
        new = [ref for ref in dict.fromkeys(references) if ref not in self._known]
        new = new if self.has_collection else []
        self._reserve(len(new))
        for start in range(0, len(new), FETCH_BATCH):
            if not is_free:
                self.spend()
            batch = new[start : start + FETCH_BATCH]
            for reference, one in zip(batch, self.collection.fetch(batch), strict=True):
                self._known[reference] = one and self._keep(one)
        return [self._known.get(ref) or self.pages.find(ref) for ref in references]

    def holders(self, references: list[str], among: list[str] | None = None) -> list[list[Record]]:
        """What each id or URL may mean: one that names no collection may be in each of them."""
        if not self.several:
            return [[one] if one else [] for one in self.look_up(references)]
        at_most(len(references), limits.READ_DOCUMENTS, "documents")
        spellings = []
        for reference in references:
            name, rest = unqualified(reference, self.several)
            names = self.several if among is None else among
            name = name or (self._in_hand.get(reference) if among is None else None)
            spellings.append([qualified(one, rest) for one in names if name in (None, one)])
        # As over one collection, a loop may name each document that it has read for no calls.
        is_free = all(any(map(self._known.get, own)) for own in spellings)
        found: dict[str, Record | None] = {}
        wanted = list({one: None for own in spellings for one in own})
        # In parts, since most are not there, and so will not count as read.
        for start in range(0, len(wanted), FETCH_BATCH):
            batch = wanted[start : start + FETCH_BATCH]
            found |= zip(batch, self.look_up(batch, is_free=is_free), strict=True)
        held = [[one for name in own if (one := found[name])] for own in spellings]
        for reference, documents in zip(references, held, strict=True):
            if not documents and (page := self.pages.find(reference)):
                documents.append(page)
        return held

    def collection_of(self, document: Record) -> str | None:
        """In a run over several."""
        return unqualified(source_of(document), self.several)[0] if self.several else None

    def sharing(self, urls: list[str]) -> dict[str, list[Record]]:
        """The documents at each URL, which may be several, as the chunks of one page are."""
        new = [url for url in dict.fromkeys(urls) if url not in self._sharing]
        new = new if self.has_collection else []
        for start in range(0, len(new), FETCH_BATCH):
            self.spend()
            found: dict[str, list[Record]] = {url: [] for url in new[start : start + FETCH_BATCH]}
            for one in self.collection.scan(Query(filters=Filters(where={"url": list(found)}))):
                self._keep(one)
                for url in {one["url"], source_of(one)} & found.keys():
                    found[url].append(one)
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
        name, own_id = unqualified(document["id"], self.several)
        self._in_hand = {own_id: name, document["url"]: name}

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

    def _whole(self, references: list[str], among: list[str] | None = None) -> list[Record | None]:
        """As `look_up`, but nothing is guessed, and a snippet never stands for its page."""
        found: list[Record | None] = []
        for reference, held in zip(references, self.holders(references, among), strict=True):
            if len(held) > 1:
                first, second = (str(self.collection_of(one)) for one in held[:2])
                raise Invalid(
                    f"{brief(reference)} is in both {first} and {second}. Pass the hit or "
                    f"document itself, or write {brief(qualified(first, reference))}."
                )
            found += held or [None]
        hits = [ref for ref, one in zip(references, found, strict=True) if is_snippet(one)]
        if untried := [url for url in hits if not self.pages.was_tried(url)]:
            raise NotFetched(untried)
        return [None if is_snippet(one) else one for one in found]

    def _search(self, searches: list[dict[str, Any]]) -> list[list[Record]]:
        if not check_hits(searches):
            return [[] for _ in searches]
        self.spend()
        modes = [self._mode(search) for search in searches]
        plans = list(map(_plan, searches, modes, self._vectors(searches, modes)))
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

    def _embedder(self, search: dict[str, Any]) -> str | None:
        """That of all the collections that a search covers."""
        names = tuple(chosen(search["filters"], self.several)[0]) if self.several else ()
        if names not in self._embedders:
            every = self.collection
            covered = every.only(names) if isinstance(every, Several) else every
            info = covered.info()
            if info.embedder and info.unembedded:
                self.notes.append(
                    f"{info.unembedded:,} documents have no vectors yet, "
                    "so only keywords find them."
                )
            if isinstance(covered, Several) and covered.has_unlike_vectors:
                self.notes.append(UNLIKE_VECTORS)
            self._embedders[names] = info.embedder
        return self._embedders[names]

    def _mode(self, search: dict[str, Any]) -> Mode:
        mode: Mode | None = search["mode"]
        if mode == "keyword" or not search["query"].strip():
            return "keyword"
        if mode is None:
            if search["sort"] or not self._embedder(search):
                return "keyword"
            return "hybrid" if self.models.installed else "keyword"
        if search["sort"]:
            raise Invalid('sort needs mode="keyword".')
        if not self._embedder(search):
            lack = "these collections do not all have vectors of one model" * bool(self.several)
            raise Invalid(
                f'{lack or "this collection has no vectors"}. Use mode="keyword", or add them with '
                "`sac ingest --semantic`."
            )
        return mode

    def _vectors(
        self, searches: list[dict[str, Any]], modes: list[Mode]
    ) -> list[list[float] | None]:
        wanted = [
            (None if mode == "keyword" else self._embedder(search), search["query"])
            for search, mode in zip(searches, modes, strict=True)
        ]
        vectors: dict[tuple[str | None, str], list[float]] = {}
        for embedder in {name for name, _ in wanted if name}:
            own = list(dict.fromkeys(pair for pair in wanted if pair[0] == embedder))
            embedded = self.models.embedder(embedder).embed([text for _, text in own])
            vectors |= zip(own, embedded, strict=True)
        return list(map(vectors.get, wanted))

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
        if document["url"] and self._known.get(source := source_of(document)) is None:
            self._known[source] = document
        return document

    def _hand_over(self, documents: list[Record]) -> list[Record]:
        titles = {source_of(document): document["title"] for document in documents}
        self.retrieved.update(titles)
        self.read.update(dict.fromkeys(titles))
        return [dict(one) if isinstance(one, Page) else one for one in documents]


def page_of(documents: Iterator[Record], most: int = PAGE_DOCUMENTS) -> list[Record]:
    """The next of them, as many as a program is handed at a time. Empty at their end."""
    page, characters = [], 0
    for document in documents:
        page.append(document)
        characters += len(document["text"])
        if len(page) == most or characters > PAGE_CHARACTERS:
            break
    return page


def _overhead_in_a_program(page: list[Record]) -> int:
    """Bytes, as measured in Monty, where a number or a short word takes less."""
    listed = sum([len(value) for one in page for value in one.values() if type(value) is list])
    return 160 * sum(map(len, page)) + 100 * listed


def check_hits(searches: list[dict[str, Any]]) -> int:
    """How many they ask for in all."""
    for search in searches:
        within("k", search["k"], limits.HITS, "For every match, use scan().")
    hits = sum(search["k"] for search in searches)
    at_most(hits, limits.HITS_IN_ALL, "hits", "Lower k, or use scan().")
    return hits


def _has_text(item: Record | str) -> bool:
    return isinstance(item, dict) and isinstance(item.get("text"), str)


def _reference(item: Record | str) -> str:
    if isinstance(item, dict) and CITE_AS in item:
        item = item.get("id") or item[CITE_AS]
    reference = (item.get("source") or item.get("id")) if isinstance(item, dict) else item
    reference = reference or (source_of(item) if isinstance(item, dict) else "")
    if not reference or not isinstance(reference, str):
        raise Invalid("each item must be a hit, a document, an id or a URL.")
    at_most(len(reference), limits.QUERY_CHARACTERS, "characters in an id or URL")
    return reference


def _plan(search: dict[str, Any], mode: Mode, vector: list[float] | None) -> list[Query]:
    text, k = search["query"], max(search["k"], HYBRID_DEPTH if mode == "hybrid" else 1)
    keyword = Query(text=text, filters=search["filters"], limit=k, sort=search["sort"])
    if mode == "keyword":
        return [keyword]
    semantic = replace(keyword, vector=vector)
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
