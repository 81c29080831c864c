"""The stored records that say how an upload or a dropped file fared."""

import hashlib
import time
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from sac_ingest import limits
from sac_ingest.options import Options
from sac_sdk.errors import check_format
from sac_sdk.index.port import Written

FORMAT = 1
UPLOADS, RECEIPTS, DROP, FILES = "uploads/", "receipts/", "drop/", "files/"


class _Versioned(Struct, kw_only=True):
    format: int = FORMAT


class _Status(_Versioned, kw_only=True):
    status: Literal["waiting", "indexing", "done", "failed"]
    error: str | None = None
    updated: float = 0  # seconds since 1970


class Receipt(_Status, kw_only=True):
    id: str
    collection: str
    owner: str
    embedder: str | None = None
    written: Written | None = None
    file: str | None = None  # its path, if the upload is one file and not a batch
    options: Options | None = None
    last_offset: int | None = None  # of a file's last part, once that is sent
    documents: int = 0
    notes: list[str] = []


class FileStatus(_Status, kw_only=True):
    file: str
    documents: int = 0
    notes: list[str] = []


S = TypeVar("S", bound=_Status)


def file_key(collection: str, key: str) -> str:
    """By hash, since an object's name may hold anything, and be as long as a key can be."""
    return f"{FILES}{collection}/{hashlib.sha256(key.encode()).hexdigest()[:32]}"


def encode(status: _Status) -> bytes:
    status.updated = time.time()
    return msgspec.json.encode(status)


def decode(data: bytes, kind: type[S]) -> S:
    check_format("A file's status", msgspec.json.decode(data, type=_Versioned).format, FORMAT)
    status = msgspec.json.decode(data, type=kind)
    # A function that runs out of time or memory writes nothing more.
    if status.status == "indexing" and time.time() - status.updated > limits.INDEXING_SECONDS:
        status.status = "failed"
        status.error = "Indexing ran out of time or memory. Split it, or use `sac ingest`."
    return status
