"""Uploads: a batch of documents too large for one request, or one file."""

import re
import threading
import time
import uuid
from copy import copy
from functools import lru_cache
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from sac_api.http.messages import BINARY
from sac_api.http.routing import ApiCall, route
from sac_api.kept_files import StoreObjects
from sac_api.services import Services
from sac_ingest import limits as ingest_limits
from sac_ingest.hosted import statuses, uploaded_files, uploads
from sac_ingest.hosted.statuses import RECEIPTS, UPLOADS, FileStatus, Receipt
from sac_ingest.options import Options
from sac_sdk.errors import Conflict, Invalid, NotFound
from sac_sdk.index.port import Written

Status = Literal["waiting", "indexing", "done", "failed"]
FilePath = Annotated[
    str, Meta(max_length=ingest_limits.UPLOADED_PATH_CHARACTERS, pattern=r"^[^\x00-\x1f]+$(?!\n)")
]

_UPLOAD_ID = re.compile(r"[0-9]{10}-[0-9a-f]{32}")
_KEPT_SECONDS = 24 * 3600


class NewUpload(Struct, forbid_unknown_fields=True):
    embedder: Annotated[str, Meta(min_length=1, max_length=1000)] | None = None
    file: FilePath | None = None  # such as "Contracts/Acme.pdf"
    size: Annotated[int, Meta(ge=0)] = 0  # of the file, if one that is too large is not to be sent
    date_order: Literal["dmy", "mdy"] | None = None  # these three are options of `sac ingest`
    decimal: Literal["point", "comma"] | None = None
    header: bool | None = None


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
    documents: int = 0  # these two are for a file
    notes: list[str] = []


class PartQuery(Struct, forbid_unknown_fields=True):
    offset: Annotated[int, Meta(ge=0, le=ingest_limits.UPLOAD_BYTES)] = 0
    more: bool = False


class NewModel(Struct, forbid_unknown_fields=True):
    sha256: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}$(?!\n)")]


@route("POST", "/v1/collections/{name}/uploads", "write")
def start_upload(call: ApiCall, name: str, body: NewUpload) -> Upload:
    """Start an upload: a JSON array of documents, in gzip, or with `file` one file as it is.

    PUT it to the `destination`, or if there is none to this upload's own path. Then poll.
    """
    name, services = call.caller.writable(name), call.services
    if body.embedder and body.file:
        raise Invalid("A file is embedded with its collection's own model. Leave out `embedder`.")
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
        file=body.file,
        options=msgspec.convert(body, Options, from_attributes=True),
    )
    _save(services, receipt)
    if body.file and (reason := uploaded_files.refusal(body.file, body.size)):
        status = FileStatus(file=uploaded_files.SCHEME + body.file, status="failed")
        uploaded_files.conclude(receipt, status, reason, StoreObjects(services.store))
    upload = _shown(receipt)
    if not services.bucket:
        _sweep(services, int(time.time()) // 3600)
    elif not body.file:
        upload.destination = Destination(*services.bucket.presign_put(UPLOADS + upload_id))
    return upload


@route("PUT", "/v1/collections/{name}/uploads/{id}", "write")
def send_upload(call: ApiCall, name: str, id: str, query: PartQuery) -> Upload:
    """Send an upload that has no `destination`, in parts, with `more` on all but the last."""
    receipt, services = _receipt(call, name, id), call.services
    if receipt.file:
        _send_file_part(call, receipt, query)
        return _shown(receipt)
    if services.bucket:
        raise Invalid("On a hosted stack, PUT the upload to its `destination`.")
    if receipt.status != "waiting":
        raise Conflict("This upload has all been sent already.")
    if query.offset + len(call.request.body) > ingest_limits.UPLOAD_BYTES:
        raise uploads.too_large()
    services.store.put(uploaded_files.part_key(id, query.offset), call.request.body)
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


def _send_file_part(call: ApiCall, receipt: Receipt, query: PartQuery) -> None:
    """Sending a part again does no harm. On a hosted stack, S3 tells ingest of the last one."""
    services, key = call.services, uploaded_files.part_key(receipt.id, query.offset)
    if services.bucket and call.request.headers.get("content-type") != BINARY:
        raise Invalid(f"Send the part as `Content-Type: {BINARY}`, or the gateway damages it.")
    if query.offset + len(call.request.body) > ingest_limits.UPLOADED_FILE_BYTES:
        raise uploaded_files.too_large()
    if receipt.status != "waiting" or (receipt.last_offset is not None and services.store.get(key)):
        return
    if not query.more:
        receipt.last_offset = query.offset
        _save(services, receipt)
    services.store.put(key, call.request.body)
    if not (query.more or services.bucket):
        work = (copy(receipt), services.writer, StoreObjects(services.store))
        threading.Thread(target=uploaded_files.take, args=work, daemon=True).start()


def _receipt(call: ApiCall, name: str, upload_id: str) -> Receipt:
    name = call.caller.writable(name)
    stored = _UPLOAD_ID.fullmatch(upload_id) and call.services.store.get(RECEIPTS + upload_id)
    receipt = statuses.decode(stored.data, Receipt) if stored else None
    if not receipt or (receipt.collection, receipt.owner) != (name, call.caller.id):
        raise NotFound("This key has no such upload. Uploads are kept for a day.")
    return receipt


def _shown(receipt: Receipt) -> Upload:
    return msgspec.convert(receipt, Upload, from_attributes=True)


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


@lru_cache(maxsize=1)
def _sweep(services: Services, hour: int) -> None:
    """What a bucket's lifecycle rule does, once an hour. Ids start with their time."""
    for prefix in (RECEIPTS, UPLOADS):
        for key in services.store.keys(prefix):
            if key < f"{prefix}{hour * 3600 - _KEPT_SECONDS}":
                services.store.delete(key)
