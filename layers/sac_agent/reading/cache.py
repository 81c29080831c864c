"""What a model has read, kept so that nothing is paid for twice.

There is a folder for each collection or set of collections and, in it, one for each scope, model
and question. A save adds a segment, so that runs which read at the same time never overwrite each
other.
"""

import hashlib
import time
import uuid
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from msgspec import Raw, Struct
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from sac_agent.stores.port import Store, decode
from sac_sdk.errors import Unavailable
from sac_sdk.filters import View

if TYPE_CHECKING:  # the ingest function deletes entries, and has no model library
    from sac_agent.models.port import Model

T = TypeVar("T")
FORMAT = 1
SEVERAL = "readings/several/"
LOOSE_SEGMENTS = 8  # more are merged into one


class Segment(Struct):
    format: int
    entries: list[tuple[str, str, Raw]]  # the document's id or URL, a key and a value


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:24]


def folder_of(*collections: str) -> str:
    root = SEVERAL if collections[1:] else "readings/"
    return root + "".join(f"{digest(name)}/" for name in collections)


class Cache:
    """Entries stay in the order in which they were first put."""

    def __init__(self, store: Store, view: View, model: "Model | None", question: object) -> None:
        self._store = store
        folder = folder_of(view.collection, *view.others)
        self._folder = f"{folder}{digest(view, model and model.name, question)}/"
        self._unsaved: list[tuple[str, str, Raw]] = []
        segments = _segments(store, self._folder)
        self._keys = list(segments)
        self._entries = {(d, key): v for one in segments.values() for d, key, v in one.entries}

    def get(self, document: str, key: str, kind: type[T]) -> T | None:
        value = self._entries.get((document, key))
        return None if value is None else msgspec.json.decode(value, type=kind)

    def put(self, document: str, key: str, value: object) -> None:
        self._entries[document, key] = raw = Raw(msgspec.json.encode(value))
        self._unsaved.append((document, key, raw))

    def places(self) -> Iterator[tuple[str, str]]:
        return iter(self._entries)

    def save(self) -> None:
        if self._unsaved:
            self._keys.append(f"{self._folder}{time.time_ns():020}-{uuid.uuid4().hex[:8]}")
            _write(self._store, self._keys[-1], self._unsaved)
            self._unsaved = []

    def merge(self) -> None:
        """From what is stored, and not from memory: a document may have been deleted meanwhile."""
        self.save()
        if len(self._keys) > LOOSE_SEGMENTS and (segments := _segments(self._store, self._folder)):
            latest = {(d, key): v for one in segments.values() for d, key, v in one.entries}
            self._keys = [f"{max(segments).rpartition('-')[0]}-{uuid.uuid4().hex[:8]}"]
            _write(self._store, self._keys[0], [(*place, v) for place, v in latest.items()])
            for key in segments:
                self._store.delete(key)


def forget(store: Store, collection: str, gone: Callable[[list[str]], list[str]]) -> None:
    """Delete what was read of the documents that are `gone`, among those that it is asked of."""
    known: dict[str, bool] = {"": False}  # entries of no document, or of another collection's
    for key in _keys_with(store, collection):
        if segment := _read(store, key):
            ids = {name: _own_id(name, collection, key) for name, _, _ in segment.entries}
            asked = list(set(ids.values()) - known.keys())
            known |= dict.fromkeys(asked, False) | dict.fromkeys(gone(asked) if asked else [], True)
            kept = [entry for entry in segment.entries if not known[ids[entry[0]]]]
            if len(kept) < len(segment.entries):
                _write(store, key, kept)


def forget_all(store: Store, collection: str) -> None:
    for key in _keys_with(store, collection):
        store.delete(key)


def _keys_with(store: Store, collection: str) -> list[str]:
    shared = (key for key in store.keys(SEVERAL) if f"/{digest(collection)}/" in key)
    return [*store.keys(folder_of(collection)), *shared]


def _own_id(document: str, collection: str, key: str) -> str:
    """What was read over several collections is under names that begin with their own."""
    name, _, rest = document.partition(":")
    if not (key.startswith(SEVERAL) and f"/{digest(name)}/" in key):
        return document
    return rest if name == collection else ""


def _segments(store: Store, folder: str) -> dict[str, Segment]:
    while True:
        segments = {key: _read(store, key) for key in store.keys(folder)}
        if all(segments.values()):  # or another run has just merged them
            return {key: segment for key, segment in segments.items() if segment}


def _read(store: Store, key: str) -> Segment | None:
    stored = store.get(key)
    return decode(stored.data, Segment, f"The reading at {key}", FORMAT) if stored else None


@retry(
    retry=retry_if_exception_type(Unavailable),
    stop=stop_after_attempt(4),
    wait=wait_exponential(0.1),
    reraise=True,
)
def _write(store: Store, key: str, entries: list[tuple[str, str, Any]]) -> None:
    """Tries hard, as the entries have been paid for."""
    store.put(key, msgspec.json.encode(Segment(FORMAT, entries)))
