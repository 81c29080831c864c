"""Adding, deleting, listing and reading documents."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from sac_api import kept_files, limits
from sac_api.http import paging
from sac_api.http.routing import ApiCall, route
from sac_api.schemas import DocumentPage, DocumentText
from sac_ingest import limits as ingest_limits
from sac_sdk.documents import PAGE_BREAK, Record
from sac_sdk.errors import NotFound
from sac_sdk.filters import View
from sac_sdk.index.port import CollectionInfo, Written

Ids = Annotated[list[str], Meta(max_length=ingest_limits.IDS)]


class NewDocuments(Struct, forbid_unknown_fields=True):
    documents: list[dict[str, Any]]


class Posted(Written, kw_only=True):
    notes: list[str] = msgspec.field(default_factory=list)


class DocumentIds(Struct, forbid_unknown_fields=True):
    ids: Ids


class DocumentsDeleted(Struct):
    deleted: int


class Holdings(Struct):
    collection: CollectionInfo | None  # None if there is none of that name
    missing: list[str]


@route("POST", "/v1/collections/{name}/documents", "write")
def post_documents(call: ApiCall, name: str, body: NewDocuments) -> Posted:
    """Add documents, or replace them by id, making the collection if need be.

    Each is read as a record of a JSON file is: `id`, `url`, `title`, `text` and `published`, and
    any other keys as fields. A URL is stored, and never fetched. Large batches go by upload.
    """
    from sac_ingest.in_memory import documents_from

    name = call.caller.writable(name)
    documents, notes = documents_from(body.documents)
    written = call.services.writer.put(name, documents)
    return Posted(**msgspec.structs.asdict(written), notes=notes)


@route("POST", "/v1/collections/{name}/documents/delete", "write")
def delete_documents(call: ApiCall, name: str, body: DocumentIds) -> DocumentsDeleted:
    """Delete documents by id. An id that is not there is no error."""
    name = call.caller.writable(name)
    call.services.sandbox.query(call.caller.view(name), "exists", {})
    return DocumentsDeleted(kept_files.delete_documents(call, name, body.ids))


@route("POST", "/v1/collections/{name}/documents/check", "write")
def check_documents(call: ApiCall, name: str, body: DocumentIds) -> Holdings:
    """Say which of these ids the collection lacks, and how it stands, for a tool that syncs it."""
    view, query = call.caller.view(call.caller.writable(name)), call.services.sandbox.query
    try:
        info = msgspec.convert(query(view, "info", {}), CollectionInfo)
    except NotFound:
        return Holdings(None, body.ids)
    held = query(view, "facets", {"field": "id", "where": {"id": body.ids}}) if body.ids else {}
    return Holdings(info, [each for each in body.ids if each not in held])


Place = Annotated[int, Meta(ge=0)]
Length = Annotated[int, Meta(ge=1, le=limits.TEXT_CHARACTERS)]


class DocumentsQuery(Struct, kw_only=True, forbid_unknown_fields=True):
    limit: Annotated[int, Meta(ge=1, le=limits.PAGE_DOCUMENTS)] = 100
    cursor: paging.Offset | None = None
    q: str | None = None


class TextQuery(Struct, kw_only=True, forbid_unknown_fields=True):
    source: str
    offset: Place = 0
    limit: Length = limits.TEXT_CHARACTERS


class LocateRequest(Struct, kw_only=True, forbid_unknown_fields=True):
    source: str
    quotes: Annotated[list[str], Meta(max_length=limits.LOCATED_QUOTES)]
    starts: Annotated[list[Place | None], Meta(max_length=limits.LOCATED_QUOTES)] = []
    limit: Length = limits.TEXT_CHARACTERS


@route("GET", "/v1/collections/{name}/documents", "read")
def list_documents(call: ApiCall, name: str, query: DocumentsQuery) -> DocumentPage:
    """List documents by id, without their text. With `q`, only those that have all its words."""
    start = int(query.cursor or 0)
    arguments = {"limit": query.limit, "offset": start, "query": query.q}
    found = call.services.sandbox.query(call.caller.view(name), "documents", arguments)
    page = paging.fitting(found["documents"])
    end = start + len(page)
    return DocumentPage(page, found["total"], str(end) if page and end < found["total"] else None)


@route("GET", "/v1/collections/{name}/document", "read")
def read_document(call: ApiCall, name: str, query: TextQuery) -> DocumentText:
    """Read a document, by its id or URL in `source`. A long text comes in ranges."""
    document = fetch(call, name, query.source)
    return DocumentText(
        document=document, **_range(document.pop("text"), query.offset, query.limit)
    )


@route("POST", "/v1/collections/{name}/locate", "read")
def locate_quotes(call: ApiCall, name: str, body: LocateRequest) -> DocumentText:
    """Find quotes in a document, and read the range of its text around the first one found.

    `starts` says where each quote was, from a row's evidence. The closest occurrence is taken.
    """
    return located(call, call.caller.view(name), body)


def located(call: ApiCall, view: View, body: LocateRequest, **more: object) -> DocumentText:
    arguments = {"source": body.source, "quotes": body.quotes, "starts": body.starts, **more}
    found = call.services.sandbox.query(view, "locate", arguments)
    text = found["document"].pop("text")
    first = next((span[0] for span in found["spans"] if span), 0)
    offset = max(0, min(first - body.limit // 4, len(text) - body.limit))
    return DocumentText(**found, **_range(text, offset, body.limit))


def fetch(call: ApiCall, name: str, source: str) -> Record:
    found: list[Record] = call.services.sandbox.query(
        call.caller.view(name), "fetch", {"docs": [source]}
    )
    if not found:
        raise NotFound(f'No document in "{name}" has that id or URL.')
    return found[0]


def _range(text: str, offset: int, limit: int) -> dict[str, Any]:
    part, page = text[offset : offset + limit], text.count(PAGE_BREAK, 0, offset) + 1
    return {"text": part, "offset": offset, "length": len(text), "page": page}
