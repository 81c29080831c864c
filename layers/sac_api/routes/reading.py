"""Reading documents: a page of them, or one with its text."""

from typing import Annotated

from msgspec import Meta, Struct

from sac_api import limits
from sac_api.http import paging
from sac_api.http.routing import Call, route
from sac_api.schemas import DocumentPage, DocumentText
from sac_sdk.documents import Record
from sac_sdk.errors import NotFound
from sac_sdk.host.evidence import locate

Place = Annotated[int, Meta(ge=0)]
Length = Annotated[int, Meta(ge=1, le=limits.TEXT_CHARACTERS)]


class DocumentsQuery(Struct, kw_only=True, forbid_unknown_fields=True):
    limit: Annotated[int, Meta(ge=1, le=limits.PAGE_DOCUMENTS)] = 100
    cursor: paging.Offset | None = None


class TextQuery(Struct, kw_only=True, forbid_unknown_fields=True):
    source: str
    offset: Place = 0
    limit: Length = limits.TEXT_CHARACTERS


class LocateRequest(Struct, kw_only=True, forbid_unknown_fields=True):
    source: str
    quotes: Annotated[list[str], Meta(max_length=limits.LOCATED_QUOTES)]
    limit: Length = limits.TEXT_CHARACTERS


@route("GET", "/v1/collections/{name}/documents", "read")
def list_documents(call: Call, name: str, query: DocumentsQuery) -> DocumentPage:
    """List documents by id, without their text."""
    start = int(query.cursor or 0)
    arguments = {"limit": query.limit, "offset": start}
    found = call.services.sandbox.query(call.caller.view(name), "documents", arguments)
    page = paging.fitting(found["documents"])
    end = start + len(page)
    return DocumentPage(page, found["total"], str(end) if page and end < found["total"] else None)


@route("GET", "/v1/collections/{name}/document", "read")
def read_document(call: Call, name: str, query: TextQuery) -> DocumentText:
    """Read a document, by its id or URL in `source`. A long text comes in ranges."""
    document, text = _fetch(call, name, query.source)
    part = text[query.offset : query.offset + query.limit]
    return DocumentText(document=document, text=part, offset=query.offset, length=len(text))


@route("POST", "/v1/collections/{name}/locate", "read")
def locate_quotes(call: Call, name: str, body: LocateRequest) -> DocumentText:
    """Find quotes in a document, and read the range of its text around the first one found."""
    document, text = _fetch(call, name, body.source)
    spans = [locate(text, quote) for quote in body.quotes]
    first = next((span[0] for span in spans if span), 0)
    offset = max(0, min(first - body.limit // 4, len(text) - body.limit))
    part = text[offset : offset + body.limit]
    return DocumentText(document=document, text=part, offset=offset, length=len(text), spans=spans)


def _fetch(call: Call, name: str, source: str) -> tuple[Record, str]:
    found = call.services.sandbox.query(call.caller.view(name), "fetch", {"docs": [source]})
    if not found:
        raise NotFound(f'No document in "{name}" has that id or URL.')
    return found[0], found[0].pop("text")
