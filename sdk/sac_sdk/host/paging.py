"""`scan` and `fetch` a page at a time, for a caller that is outside any program."""

import math
import sys
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from sac_sdk import limits
from sac_sdk.documents import Record
from sac_sdk.host.arguments import at_most, bind
from sac_sdk.host.retrieval import Retrieval
from sac_sdk.index.port import Query, Slice

SLICE_DOCUMENTS = 5_000  # an index may list a slice's ids to read one page of it
SLICES = 200  # in a cursor, which goes to and fro with each page
FETCHED_AT_ONCE = 100


def scan_page(
    retrieval: Retrieval, asked: Record, left: list[Record] | None, limit: int, room: int
) -> Record:
    """The next documents, and the slices that are left. Only its id decides a document's page."""
    given, collection = bind("scan", [], asked), retrieval.collection
    query = Query(text=given["query"], filters=given["filters"])
    if left is None:
        total = retrieval.count(query.text, query.filters)
        size = max(SLICE_DOCUMENTS, math.ceil(total / SLICES))
        slices = collection.slices(query, size) if total else []
    else:
        slices = msgspec.convert(left, list[Slice])

    def documents() -> Iterator[Record]:
        for slice_ in slices.copy():
            for document in collection.read(query, slice_):
                yield document
                slices[0] = replace(slice_, after=document["id"])
            del slices[0]

    page = _fitting(documents(), limit, room)
    return {"documents": page, "left": msgspec.to_builtins(slices), "notes": retrieval.notes}


def scan_ids(retrieval: Retrieval, asked: Record) -> list[str]:
    """In the order of `sort`. They come at once, since an edit could move one between pages."""
    given = bind("scan", [], asked)
    query = Query(text=given["query"], filters=given["filters"], sort=given["sort"])
    query.limit = min(retrieval.collection.count(query), given["limit"] or sys.maxsize)
    way_out = "Give a limit, narrow the filters, or do without sort."
    at_most(query.limit, limits.READ_DOCUMENTS, "documents to sort", way_out)
    query.limit = given["limit"]
    return [one["id"] for one in retrieval.collection.scan(query, text=False)]


def fetch_page(retrieval: Retrieval, docs: list[str], room: int) -> list[Record | None]:
    """For as many of the first references as fit, the document or None."""

    def documents() -> Iterator[Record | None]:
        for start in range(0, len(docs), FETCHED_AT_ONCE):
            some = docs[start : start + FETCHED_AT_ONCE]
            retrieval.holders(some)  # reads them in one request
            yield from (next(iter(retrieval.fetch([one])), None) for one in some)

    return _fitting(documents(), len(docs), room)


def _fitting(items: Iterator[Any], most: int, room: int) -> list[Any]:
    """The first that fit in `room` bytes; one at least. It takes one item more than it gives."""
    page: list[Any] = []
    for item in items:
        room -= len(msgspec.json.encode(item))
        if page and (room < 0 or len(page) == most):
            break
        page.append(item)
    return page
