"""A collection's files: how each fared, and an uploaded one's original and pages."""

from pathlib import PurePosixPath
from typing import Annotated
from urllib.parse import quote

from msgspec import Meta, Struct

from sac_api import kept_files, limits
from sac_api.http import paging
from sac_api.http.messages import BINARY, HttpReply
from sac_api.http.routing import ApiCall, route
from sac_api.kept_files import StoreObjects
from sac_api.routes.documents import DocumentsDeleted, Place, fetch
from sac_api.routes.uploads import FilePath, Status
from sac_ingest import limits as ingest_limits
from sac_ingest.hosted import originals, pictures, statuses, uploaded_files
from sac_ingest.hosted.originals import Original
from sac_ingest.hosted.pictures import PagePicture, Passage
from sac_ingest.hosted.statuses import FILES, FileStatus
from sac_sdk.documents import PAGE_BREAK, Record
from sac_sdk.errors import Forbidden, Invalid, NotFound


class FilesQuery(Struct, kw_only=True, forbid_unknown_fields=True):
    failed: bool = False
    limit: paging.Items = limits.PAGE_ITEMS
    cursor: paging.Token | None = None


class SourceFile(Struct, kw_only=True):
    file: str
    status: Status
    documents: int
    error: str | None = None
    notes: list[str] = []


class SourceFiles(Struct):
    files: list[SourceFile]
    cursor: str | None


class FileQuery(Struct, forbid_unknown_fields=True):
    file: FilePath


class OriginalQuery(Struct, forbid_unknown_fields=True):
    source: str
    cursor: paging.Offset | None = None


class PageRequest(Struct, kw_only=True, forbid_unknown_fields=True):
    """`spans` are places in the document's text. By default, the page is that of the first."""

    source: str
    spans: Annotated[list[tuple[Place, Place]], Meta(max_length=limits.LOCATED_QUOTES)] = []
    page: Annotated[int, Meta(ge=1)] | None = None


@route("GET", "/v1/collections/{name}/files", "write")
def list_files(call: ApiCall, name: str, query: FilesQuery) -> SourceFiles:
    """List the files that were uploaded or put in the drop folder, and say why any failed."""
    # As for a write: a file's name, or its error, could show what a key's filter hides.
    prefix, store = f"{FILES}{call.caller.writable(name)}/", call.services.store

    def entry(key: str) -> tuple[str, SourceFile | None]:
        cursor, stored = key.removeprefix(prefix), store.get(key)
        found = statuses.decode(stored.data, FileStatus) if stored else None
        if not found or (query.failed and found.status != "failed"):
            return cursor, None
        shown = {field: getattr(found, field) for field in SourceFile.__struct_fields__}
        return cursor, SourceFile(**shown)

    keys = store.keys(prefix, after=prefix + query.cursor if query.cursor else "")
    return SourceFiles(*paging.listing(map(entry, keys), query.limit))


@route("DELETE", "/v1/collections/{name}/files", "write")
def delete_file(call: ApiCall, name: str, query: FileQuery) -> DocumentsDeleted:
    """Delete an uploaded file, with all its documents. One that is not there is no error."""
    name, size = call.caller.writable(name), ingest_limits.IDS
    ids = kept_files.values_of(call, name, "id", {uploaded_files.FIELD: [query.file]})
    batches = (ids[start : start + size] for start in range(0, len(ids), size))
    deleted = sum(kept_files.delete_documents(call, name, batch) for batch in batches)
    originals.delete(StoreObjects(call.services.store), name, query.file)
    call.services.store.delete(uploaded_files.status_key(name, query.file))
    return DocumentsDeleted(deleted)


@route("GET", "/v1/collections/{name}/original", "read")
def read_original(call: ApiCall, name: str, query: OriginalQuery) -> HttpReply:
    """Download the uploaded file that a document was read from.

    With `cursor`, from 0, it comes in parts, and the `Sac-Cursor` header leads to the next.
    """
    original = _original(call, name, fetch(call, name, query.source))
    file_name, keys = quote(PurePosixPath(original.file).name), original.part_keys
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{file_name}"}
    if query.cursor:
        following = int(query.cursor) + 1
        headers |= {"Sac-Cursor": str(following)} if following < len(keys) else {}
        keys = keys[following - 1 : following]
    content = b"".join(originals.parts(StoreObjects(call.services.store), keys))
    return HttpReply(content, 200, BINARY, headers)


@route("POST", "/v1/collections/{name}/page", "read")
def draw_page(call: ApiCall, name: str, body: PageRequest) -> PagePicture:
    """Draw a page of an uploaded PDF, and say where on it some of the document's words are."""
    document = fetch(call, name, body.source)
    original, text = _original(call, name, document), document["text"]
    if not (original.file.lower().endswith(".pdf") and _is_whole_of(original, document)):
        raise Invalid("Only the pages of an uploaded PDF can be drawn.")
    page = body.page or text.count(PAGE_BREAK, 0, body.spans[0][0] if body.spans else 0) + 1
    passages = _passages_on(text, page, body.spans)
    if draw := call.services.draw_page:
        return draw(original, page, passages)
    return pictures.draw_page(StoreObjects(call.services.store), original, page, passages)


def _passages_on(text: str, page: int, spans: list[tuple[int, int]]) -> list[Passage]:
    *earlier, shown = text.split(PAGE_BREAK)[:page]
    first = sum(map(len, earlier)) + len(earlier)
    on_page = [(max(start - first, 0), end - first) for start, end in spans if end > first]
    return [Passage(shown[start:end], shown[:start]) for start, end in on_page if shown[start:end]]


def _original(call: ApiCall, name: str, document: Record) -> Original:
    file, objects = document.get(uploaded_files.FIELD), StoreObjects(call.services.store)
    original = originals.find(objects, name, file) if isinstance(file, str) else None
    if call.caller.forced and not (original and _is_whole_of(original, document)):
        raise Forbidden(
            "A key with a filter gets only an uploaded file that holds this one document."
        )
    if original is None:
        raise NotFound(
            "No original is kept: the document was not uploaded as a file, or another document "
            "of that file has been deleted."
        )
    return original


def _is_whole_of(original: Original, document: Record) -> bool:
    return original.documents == 1 and document["id"] == uploaded_files.url_of(original.file)
