"""What a sandbox answers with no program: a search, a document, the card."""

import sys
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

import msgspec

from sac_sdk import limits
from sac_sdk.documents import Record, digest_of
from sac_sdk.errors import Invalid, NotFound
from sac_sdk.evidence.quotes import Source, occurrences
from sac_sdk.evidence.support import Output, support
from sac_sdk.filters import View
from sac_sdk.host import paging
from sac_sdk.host.arguments import at_most, bind, brief, source_of, suggest, within
from sac_sdk.host.pages import Page, is_snippet
from sac_sdk.host.reading import pool
from sac_sdk.host.retrieval import FETCH_BATCH, Retrieval
from sac_sdk.host.session import Session
from sac_sdk.host.web import composed
from sac_sdk.index.opening import open_view
from sac_sdk.index.port import Collection, Index, Query
from sac_sdk.messages.web import WEB_DIGEST, WebAccess
from sac_sdk.prompt.card import card_text
from sac_sdk.prompt.layouts import layout
from sac_sdk.semantic import Models

AS_IN_A_PROGRAM = ("search", "search_many", "fetch", "count", "facets", "scan", "passages")
TO_BE_READ = ("find", "review")  # these give the reading that a program would pause for
OTHERS = (
    "names",
    "exists",
    "info",
    "card",
    "preview",
    "documents",
    "digests",
    "layouts",
    "locate",
    "support",
    "pool",
    "noted",
    "scan_page",
    "scan_ids",
    "fetch_page",
)
PREVIEW_TOKENS = 900


def answer(
    index: Index, view: View, name: str, arguments: dict[str, Any], models: Models | None = None
) -> Any:
    if name == "names":
        return index.names()
    collection = open_view(index, view)
    # With `traffic`, a run's record of the web, its pages are among the documents.
    arguments = dict(arguments)
    web = WebAccess(traffic=arguments.pop("traffic", []))
    session = Session(collection, index_calls=sys.maxsize, models=models, web=web)
    if name in AS_IN_A_PROGRAM + TO_BE_READ:
        return session.call(name, [], arguments)
    match name:
        case "exists":
            return None
        case "info":
            return msgspec.to_builtins(collection.info())
        case "card":
            return card_text(index, view, collection)
        case "preview":
            from sac_sdk.prompt.preview import preview_of

            budget = arguments.get("tokens", PREVIEW_TOKENS)
            return preview_of(index, view, session.retrieval, arguments["question"], budget)
        case "pool":
            return pool(session.retrieval, **arguments)
        case "noted":
            return session.call(arguments["function"], [], arguments["given"]), session.take_notes()
        case "scan_page":
            return paging.scan_page(session.retrieval, **arguments)
        case "scan_ids":
            return paging.scan_ids(session.retrieval, **arguments)
        case "fetch_page":
            return paging.fetch_page(session.retrieval, **arguments)
        case "documents":
            return _documents(collection, **arguments)
        case "digests":
            return _digests(session.retrieval, **arguments)
        case "layouts":
            return _layouts(session.retrieval, **arguments)
        case "support":
            return _support(session.retrieval, **arguments)
        case "locate":
            return _locate(session.retrieval, **arguments)
        case "composed":
            return composed(session.retrieval, **arguments)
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


def _digests(retrieval: Retrieval, sources: list[str]) -> dict[str, str]:
    return {
        source: WEB_DIGEST * isinstance(document, Page) + digest_of(document)
        for source, document in _found(retrieval, sources)
    }


def _layouts(retrieval: Retrieval, sources: list[str]) -> dict[str, list[str]]:
    return {source: layout(document["text"]) for source, document in _found(retrieval, sources)}


def _support(
    retrieval: Retrieval, said: dict[str, str], quotations: list[str], shown: str
) -> Record:
    """For each source of an answer. Several documents may share one URL."""
    output, found, urls = Output(shown), {}, set()
    for source, document in zip(said, retrieval.look_up(list(said)), strict=True):
        if document:
            found[source] = support(document, said[source], quotations, output)
            urls.add(document["url"] and source_of(document))
    quoted = {quotation for one in found.values() for quotation in one.quoted}
    lacking = [s for s, one in found.items() if one.shown is None or set(quotations) - quoted]
    for source, documents in retrieval.sharing([s for s in lacking if s in urls]).items():
        for document in documents if len(documents) > 1 else []:
            more = support(document, said[source], quotations, output)
            found[source].quoted |= more.quoted
            found[source].shown = found[source].shown or more.shown
    return {source: msgspec.to_builtins(one) for source, one in found.items()}


def _found(retrieval: Retrieval, sources: list[str]) -> Iterator[tuple[str, Record]]:
    at_most(len(sources), limits.READ_DOCUMENTS, "documents")
    for start in range(0, len(sources), FETCH_BATCH):
        batch = sources[start : start + FETCH_BATCH]
        for source, held in zip(batch, retrieval.collection.fetch(batch), strict=True):
            if (document := held or retrieval.pages.find(source)) and not is_snippet(document):
                yield source, document


def _locate(
    retrieval: Retrieval, source: str, quotes: list[str], starts: Sequence[int | None] = ()
) -> Record:
    at_most(len(quotes), limits.ROW_QUOTES, "quotes")
    [document] = retrieval.look_up([source])
    if document is None:
        place = "of this collection" if retrieval.has_collection else "that this run kept"
        raise NotFound(f"No document {place} has that id or URL.")

    def located(document: Record) -> Record:
        text, title = Source(document["text"]), Source(document["title"])
        spans: list[list[int] | None] = [None] * len(quotes)
        title_spans = spans.copy()
        for n, (quote, start) in enumerate(zip_longest(quotes, starts[: len(quotes)])):
            if found := occurrences(quote, text, title):
                span = found.spans[0] if start is None else found.at(quote, start)
                (title_spans if found.in_title else spans)[n] = list(span)
        return {"document": dict(document), "spans": spans, "title_spans": title_spans}

    def has_all(one: Record) -> bool:
        return all(map(any, zip(one["spans"], one["title_spans"], strict=True)))

    first = located(document)
    if has_all(first) or document["url"] != source:
        return first
    others = retrieval.sharing([source])[source]
    return next(filter(has_all, map(located, others)), first)
