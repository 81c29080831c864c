"""What a sandbox answers with no program: a search, a document, the card."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

import msgspec

from sac_sdk import limits
from sac_sdk.documents import Record
from sac_sdk.errors import Invalid, NotFound
from sac_sdk.evidence.quotes import Source, occurrences
from sac_sdk.filters import View
from sac_sdk.host.arguments import at_most, bind, brief, suggest, within
from sac_sdk.host.retrieval import FETCH_BATCH, Retrieval
from sac_sdk.host.session import Session
from sac_sdk.index.port import Collection, Index, Query
from sac_sdk.prompt.card import card_of
from sac_sdk.prompt.layouts import layout
from sac_sdk.semantic import Models

AS_IN_A_PROGRAM = ("search", "search_many", "fetch", "count", "facets", "scan", "passages")
OTHERS = ("names", "exists", "info", "card", "preview", "documents", "digests", "layouts", "locate")
PREVIEW_TOKENS = 900


def answer(
    index: Index, view: View, name: str, arguments: dict[str, Any], models: Models | None = None
) -> Any:
    if name == "names":
        return index.names()
    collection = index.open(view)
    if name in AS_IN_A_PROGRAM:
        return Session(collection, index_calls=sys.maxsize, models=models).call(name, [], arguments)
    match name:
        case "exists":
            return None
        case "info":
            return msgspec.to_builtins(collection.info())
        case "card":
            return card_of(index, view, collection).text
        case "preview":
            from sac_sdk.prompt.preview import preview

            retrieval = Retrieval(collection, sys.maxsize, models or Models())
            budget = arguments.get("tokens", PREVIEW_TOKENS)
            card = card_of(index, view, collection)
            return preview(retrieval, card, arguments["question"], budget)
        case "documents":
            return _documents(collection, **arguments)
        case "digests":
            return _digests(collection, **arguments)
        case "layouts":
            return _layouts(collection, **arguments)
        case "locate":
            return _locate(collection, **arguments)
    raise Invalid(f"No query {brief(name)}. {suggest(name, AS_IN_A_PROGRAM + OTHERS)}")


def _documents(collection: Collection, limit: int = 100, offset: int = 0, **rest: Any) -> Record:
    within("limit", limit, limits.HITS)
    within("offset", offset, sys.maxsize // 2)
    given = bind("scan", [], rest)
    query = Query(text=given["query"], filters=given["filters"], sort=given["sort"])
    total = collection.count(query)
    query.limit = min(total, offset + limit)
    page = islice(collection.scan(query, text=False), offset, None) if offset < query.limit else []
    return {"documents": list(page), "total": total}


def _digests(collection: Collection, sources: list[str]) -> dict[str, str]:
    """What tells whether a document has changed."""
    parts = ("text", "title", "published")
    return {
        source: hashlib.sha256(msgspec.json.encode([document[p] for p in parts])).hexdigest()[:16]
        for source, document in _found(collection, sources)
    }


def _layouts(collection: Collection, sources: list[str]) -> dict[str, list[str]]:
    return {source: layout(document["text"]) for source, document in _found(collection, sources)}


def _found(collection: Collection, sources: list[str]) -> Iterator[tuple[str, Record]]:
    at_most(len(sources), limits.READ_DOCUMENTS, "documents")
    for start in range(0, len(sources), FETCH_BATCH):
        batch = sources[start : start + FETCH_BATCH]
        pairs = zip(batch, collection.fetch(batch), strict=True)
        yield from ((source, document) for source, document in pairs if document)


def _locate(
    collection: Collection, source: str, quotes: list[str], starts: Sequence[int | None] = ()
) -> Record:
    at_most(len(quotes), limits.ROW_QUOTES, "quotes")
    [document] = collection.fetch([source])
    if document is None:
        raise NotFound("No document of this collection has that id or URL.")

    def located(document: Record) -> Record:
        text, title = Source(document["text"]), Source(document["title"])
        spans: list[list[int] | None] = [None] * len(quotes)
        title_spans = spans.copy()
        for n, (quote, start) in enumerate(zip_longest(quotes, starts[: len(quotes)])):
            if found := occurrences(quote, text, title):
                span = found.spans[0] if start is None else found.at(quote, start)
                (title_spans if found.in_title else spans)[n] = list(span)
        return {"document": document, "spans": spans, "title_spans": title_spans}

    def has_all(one: Record) -> bool:
        return all(map(any, zip(one["spans"], one["title_spans"], strict=True)))

    first = located(document)
    if has_all(first) or document["url"] != source:
        return first
    others = Retrieval(collection, 1, Models()).sharing([source])[source]
    return next(filter(has_all, map(located, others)), first)
