"""Uploaded files, kept as they came. Each is in parts that one reply of Lambda can hold."""

import hashlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import msgspec
from msgspec import Struct

from sac_sdk.errors import NotFound, check_format

FORMAT = 1
PREFIX = "originals/"
PART_BYTES = 3_000_000


class Objects(Protocol):
    """The bucket, or the folder that stands for it."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, data: bytes) -> object: ...

    def delete(self, key: str) -> None: ...


class _Versioned(Struct, kw_only=True):
    format: int = FORMAT


class Original(_Versioned, kw_only=True):
    collection: str
    file: str  # its path, as it was uploaded
    size: int
    sha256: str  # in each part's key, so that two uploads at once cannot mix their parts
    documents: int

    @property
    def part_keys(self) -> list[str]:
        stem = f"{_key(self.collection, self.file)}-{self.sha256}"
        return [f"{stem}-{n}" for n in range(math.ceil(self.size / PART_BYTES))]


def keep(objects: Objects, collection: str, file: str, path: Path, documents: int) -> None:
    earlier = find(objects, collection, file)
    with path.open("rb") as content:
        sha256, size = hashlib.file_digest(content, "sha256").hexdigest(), content.tell()
        original = Original(
            collection=collection, file=file, size=size, sha256=sha256, documents=documents
        )
        content.seek(0)
        for key in original.part_keys:
            objects.put(key, content.read(PART_BYTES))
    objects.put(_key(collection, file), msgspec.json.encode(original))
    if earlier and earlier.sha256 != sha256:
        for key in earlier.part_keys:
            objects.delete(key)


def find(objects: Objects, collection: str, file: str) -> Original | None:
    if (data := objects.get(_key(collection, file))) is None:
        return None
    check_format("An uploaded file", msgspec.json.decode(data, type=_Versioned).format, FORMAT)
    return msgspec.json.decode(data, type=Original)


def parts(objects: Objects, keys: list[str]) -> Iterator[bytes]:
    for key in keys:
        if (data := objects.get(key)) is None:
            raise NotFound("The file has just been replaced or deleted. Open its document again.")
        yield data


def delete(objects: Objects, collection: str, file: str) -> None:
    if original := find(objects, collection, file):
        for key in [*original.part_keys, _key(collection, file)]:
            objects.delete(key)


def _key(collection: str, file: str) -> str:
    return f"{PREFIX}{collection}/{hashlib.sha256(file.encode()).hexdigest()[:32]}"
