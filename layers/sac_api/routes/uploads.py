"""Batches too large for one request, and the status of files in the drop folder."""

import re
import threading
import time
import uuid
from typing import Annotated, Literal

from msgspec import Meta, Struct

from sac_api import limits
from sac_api.http import paging
from sac_api.http.routing import ApiCall, route
from sac_api.services import Services
from sac_ingest import limits as ingest_limits
from sac_ingest.hosted import statuses, uploads
from sac_ingest.hosted.statuses import FILES, RECEIPTS, UPLOADS, FileStatus, Receipt
from sac_sdk.errors import Conflict, Invalid, NotFound
from sac_sdk.index.port import Written

Status = Literal["waiting", "indexing", "done", "failed"]

_UPLOAD_ID = re.compile(r"[0-9]{10}-[0-9a-f]{32}")
_KEPT_SECONDS = 24 * 3600


class NewUpload(Struct, forbid_unknown_fields=True):
    embedder: Annotated[str, Meta(min_length=1, max_length=1000)] | None = None


class Destination(Struct):
    """Where to PUT, with these headers and without the key. With no `url`, nowhere."""

    url: str | None = None
    headers: dict[str, str] = {}


class Upload(Struct, kw_only=True):
    id: str
    status: Status
    destination: Destination | None = None  # only when it is made, and only on a hosted stack
    written: Written | None = None
    error: str | None = None


class PartQuery(Struct, forbid_unknown_fields=True):
    offset: Annotated[int, Meta(ge=0, le=ingest_limits.UPLOAD_BYTES)] = 0
    more: bool = False


class NewModel(Struct, forbid_unknown_fields=True):
    sha256: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}$(?!\n)")]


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


@route("POST", "/v1/collections/{name}/uploads", "write")
def start_upload(call: ApiCall, name: str, body: NewUpload) -> Upload:
    """Start an upload: a JSON array of documents, in gzip.

    PUT it to the `destination`, or if there is none to this upload's own path. Then poll.
    """
    name, services = call.caller.writable(name), call.services
    if body.embedder:
        # It has the server load a model.
        call.caller.require("admin")
    upload_id = f"{int(time.time())}-{uuid.uuid4().hex}"
    receipt = Receipt(
        id=upload_id,
        status="waiting",
        collection=name,
        owner=call.caller.id,
        embedder=body.embedder,
    )
    _save(services, receipt)
    upload = _shown(receipt)
    if services.bucket:
        upload.destination = Destination(*services.bucket.presign_put(UPLOADS + upload_id))
    else:
        _sweep(services)
    return upload


@route("PUT", "/v1/collections/{name}/uploads/{id}", "write")
def send_upload(call: ApiCall, name: str, id: str, query: PartQuery) -> Upload:
    """Send an upload that has no `destination`, in parts, with `more` on all but the last."""
    receipt, services = _receipt(call, name, id), call.services
    if services.bucket:
        raise Invalid("On a hosted stack, PUT the upload to its `destination`.")
    if receipt.status != "waiting":
        raise Conflict("This upload has all been sent already.")
    if query.offset + len(call.request.body) > ingest_limits.UPLOAD_BYTES:
        raise uploads.too_large()
    services.store.put(f"{UPLOADS}{id}/{query.offset:010}", call.request.body)
    if not query.more:
        receipt.status = "indexing"
        _save(services, receipt)
        threading.Thread(target=_take, args=(services, receipt), daemon=True).start()
    return _shown(receipt)


@route("GET", "/v1/collections/{name}/uploads/{id}", "write")
def read_upload(call: ApiCall, name: str, id: str) -> Upload:
    """See how an upload has fared."""
    return _shown(_receipt(call, name, id))


@route("POST", "/v1/embedders", "admin")
def offer_embedder(call: ApiCall, body: NewModel) -> Destination:
    """Say where to PUT a packed embedding model, unless this host has no need of it."""
    key, bucket = f"models/{body.sha256}", call.services.bucket
    if not bucket or key in call.services.store.keys("models/"):
        return Destination()
    return Destination(*bucket.presign_put(key, body.sha256))


@route("GET", "/v1/collections/{name}/files", "write")
def list_files(call: ApiCall, name: str, query: FilesQuery) -> SourceFiles:
    """List the collection's files in the drop folder, and say why any failed."""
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


def forget_files(call: ApiCall, name: str) -> None:
    for key in list(call.services.store.keys(f"{FILES}{name}/")):
        call.services.store.delete(key)


def _receipt(call: ApiCall, name: str, upload_id: str) -> Receipt:
    name = call.caller.writable(name)
    stored = _UPLOAD_ID.fullmatch(upload_id) and call.services.store.get(RECEIPTS + upload_id)
    receipt = statuses.decode(stored.data, Receipt) if stored else None
    if not receipt or (receipt.collection, receipt.owner) != (name, call.caller.id):
        raise NotFound("This key has no such upload. Uploads are kept for a day.")
    return receipt


def _shown(receipt: Receipt) -> Upload:
    return Upload(
        id=receipt.id, status=receipt.status, written=receipt.written, error=receipt.error
    )


def _save(services: Services, receipt: Receipt) -> None:
    services.store.put(RECEIPTS + receipt.id, statuses.encode(receipt))


def _take(services: Services, receipt: Receipt) -> None:
    def join_parts() -> bytes:
        data = bytearray()
        for key in services.store.keys(f"{UPLOADS}{receipt.id}/"):
            part = services.store.get(key)
            services.store.delete(key)
            if not part or int(key.rpartition("/")[2]) != len(data):
                raise Invalid(f"No part of the upload has the offset {len(data)}. Start another.")
            data += part.data
        return bytes(data)

    uploads.take(receipt, join_parts, services.writer, lambda saved: _save(services, saved))


def _sweep(services: Services) -> None:
    """What a bucket's lifecycle rule does. Ids start with their time."""
    for prefix in (RECEIPTS, UPLOADS):
        for key in services.store.keys(prefix):
            if key < f"{prefix}{int(time.time()) - _KEPT_SECONDS}":
                services.store.delete(key)
