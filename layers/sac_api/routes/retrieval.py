"""The SDK's retrieving functions, with no program and no model."""

import base64
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from sac_api import limits
from sac_api.caller import named
from sac_api.http.routing import ApiCall, route
from sac_api.schemas import Count, Facet, Facets, HitLists, Ids, TextPage
from sac_sdk.documents import Record
from sac_sdk.errors import Invalid
from sac_sdk.filters import Filters, View
from sac_sdk.index.port import Slice

MOST_SLICES = 1_024  # of one scroll, in OpenSearch
PageSize = Annotated[int, Meta(ge=1, le=limits.PAGE_DOCUMENTS)]


class MatchRequest(Filters, kw_only=True):
    """The documents with all the words of `query` that pass the SDK's filters.

    `among` is the SDK's `collection=`: it chooses among `collections`.
    """

    query: str | None = None
    among: list[str] | None = None
    collection: str | None = None
    collections: list[str] | None = None
    scope: Filters | None = None


class FacetsRequest(MatchRequest, kw_only=True):
    field: str


class ScanRequest(MatchRequest, kw_only=True):
    page_size: PageSize = limits.PAGE_DOCUMENTS
    cursor: str | None = None


class SortRequest(MatchRequest, kw_only=True):
    sort: str | None = None
    limit: Annotated[int, Meta(ge=1)] | None = None


class PlacedRequest(Struct, kw_only=True, forbid_unknown_fields=True):
    collection: str | None = None
    collections: list[str] | None = None
    scope: Filters | None = None


class FetchRequest(PlacedRequest, kw_only=True):
    docs: Annotated[list[str], Meta(max_length=limits.PAGE_DOCUMENTS)]


class SearchesRequest(PlacedRequest, kw_only=True):
    """A query is a string, or an object with the arguments of the SDK's `search`."""

    queries: list[str | dict[str, Any]]


@route("POST", "/v1/count", "read")
def count(call: ApiCall, body: MatchRequest) -> Count:
    """The exact number of matches."""
    return Count(*_noted(call, body, "count", _matching(body)))


@route("POST", "/v1/facets", "read")
def facets(call: ApiCall, body: FacetsRequest) -> Facets:
    """Exact counts of the matches by a field. The value null counts those that have none."""
    counts, notes = _noted(call, body, "facets", _matching(body) | {"field": body.field})
    return Facets([Facet(value, number) for value, number in counts.items()], notes)


@route("POST", "/v1/search_many", "read")
def search_many(call: ApiCall, body: SearchesRequest) -> HitLists:
    """Ranked hits for each of several queries."""
    return HitLists(*_noted(call, body, "search_many", {"queries": body.queries}))


@route("POST", "/v1/scan", "read")
def scan(call: ApiCall, body: ScanRequest) -> TextPage:
    """Page through the matches, whole. Send the same request again with each page's `cursor`.

    No document comes twice, and none that matches throughout is missed, whatever is written.
    """
    arguments = {
        "asked": _matching(body),
        "left": _slices(body.cursor) if body.cursor else None,
        "limit": body.page_size,
        "room": limits.PAGE_BYTES,
    }
    found = call.services.sandbox.query(_view(call, body), "scan_page", arguments)
    page = _page(found["documents"])
    page.notes = found["notes"]
    if found["left"]:
        page.cursor = base64.urlsafe_b64encode(msgspec.json.encode(found["left"])).decode()
    return page


@route("POST", "/v1/scan/ids", "read")
def scan_ids(call: ApiCall, body: SortRequest) -> Ids:
    """The ids of the matches in the order of `sort`: a field, or `-field` to descend."""
    asked = _matching(body) | {"sort": body.sort, "limit": body.limit}
    return Ids(call.services.sandbox.query(_view(call, body), "scan_ids", {"asked": asked}))


@route("POST", "/v1/fetch", "read")
def fetch(call: ApiCall, body: FetchRequest) -> TextPage:
    """Whole documents for ids or URLs, in order, with null for one that is not found.

    If they do not all fit in a page, it has the first of them: ask again for the rest.
    """
    arguments = {"docs": body.docs, "room": limits.PAGE_BYTES}
    return _page(call.services.sandbox.query(_view(call, body), "fetch_page", arguments))


def _view(call: ApiCall, body: MatchRequest | PlacedRequest) -> View:
    names = named(body.collection, body.collections) or [call.caller.home]
    return call.caller.narrowed(body.scope).view(*names)


def _matching(body: MatchRequest) -> Record:
    filters = {name: getattr(body, name) for name in Filters.__struct_fields__}
    return {"query": body.query, "collection": body.among, **filters}


def _noted(call: ApiCall, body: MatchRequest | PlacedRequest, function: str, given: Record) -> Any:
    arguments = {"function": function, "given": given}
    return call.services.sandbox.query(_view(call, body), "noted", arguments)


def _slices(cursor: str) -> Any:
    try:
        slices = msgspec.json.decode(base64.urlsafe_b64decode(cursor), type=list[Slice])
    except ValueError:
        slices = []
    if not slices or not all(0 <= one.number < one.of <= MOST_SLICES for one in slices):
        raise Invalid("That is not the cursor of a scan. Send the one that the last page gave.")
    return msgspec.to_builtins(slices)


def _page(documents: list[Record | None]) -> TextPage:
    """A document that fills a page alone may be too long for any reply, so its text is cut."""
    only = documents[0] if len(documents) == 1 else None
    if only and len(text := only["text"]) > limits.TEXT_CHARACTERS:
        return TextPage([only | {"text": text[: limits.TEXT_CHARACTERS]}], length=len(text))
    return TextPage(documents)
