"""Adding and deleting documents."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from sac_api.http.routing import Call, route
from sac_ingest import limits
from sac_sdk.errors import NotFound
from sac_sdk.index.port import CollectionInfo, Written

Ids = Annotated[list[str], Meta(max_length=limits.IDS)]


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
def post_documents(call: Call, name: str, body: NewDocuments) -> Posted:
    """Add documents, or replace them by id, making the collection if need be.

    Each is read as a record of a JSON file is: `id`, `url`, `title`, `text` and `published`, and
    any other keys as fields. A URL is stored, and never fetched. Large batches go by upload.
    """
    from sac_ingest.posted import documents_from

    name = call.caller.writable(name)
    documents, notes = documents_from(body.documents)
    written = call.services.writer.put(name, documents)
    return Posted(**msgspec.structs.asdict(written), notes=notes)


@route("POST", "/v1/collections/{name}/documents/delete", "write")
def delete_documents(call: Call, name: str, body: DocumentIds) -> DocumentsDeleted:
    """Delete documents by id. An id that is not there is no error."""
    name = call.caller.writable(name)
    call.services.sandbox.query(call.caller.view(name), "exists", {})
    return DocumentsDeleted(call.services.writer.delete(name, body.ids))


@route("POST", "/v1/collections/{name}/documents/check", "write")
def check_documents(call: Call, name: str, body: DocumentIds) -> Holdings:
    """Say which of these ids the collection lacks, and how it stands, for a tool that syncs it."""
    view, query = call.caller.view(call.caller.writable(name)), call.services.sandbox.query
    try:
        info = msgspec.convert(query(view, "info", {}), CollectionInfo)
    except NotFound:
        return Holdings(None, body.ids)
    held = query(view, "facets", {"field": "id", "where": {"id": body.ids}}) if body.ids else {}
    return Holdings(info, [each for each in body.ids if each not in held])
