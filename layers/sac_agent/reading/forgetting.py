"""Deletes what was read of a document when the document is deleted."""

from functools import partial
from typing import Any, Protocol, TypeVar, cast

from sac_agent.reading import cache
from sac_agent.stores.port import Store


class Deleter(Protocol):
    def delete(self, collection: str, ids: list[str]) -> int: ...

    def prune(self, collection: str, origin: str, keep: list[str]) -> int: ...

    def drop(self, collection: str) -> None: ...

    def absent(self, collection: str, references: list[str]) -> list[str]: ...


Writer = TypeVar("Writer", bound=Deleter)


def with_forgetting(writer: Writer, store: Store) -> Writer:
    return cast(Writer, _Forgetting(writer, store))


class _Forgetting:
    def __init__(self, writer: Deleter, store: Store) -> None:
        self._writer, self._store = writer, store

    def __getattr__(self, name: str) -> Any:
        return getattr(self._writer, name)

    def delete(self, collection: str, ids: list[str]) -> int:
        deleted = self._writer.delete(collection, ids)
        self._forget(collection)  # even if none was there: an earlier try may have failed here
        return deleted

    def prune(self, collection: str, origin: str, keep: list[str]) -> int:
        if deleted := self._writer.prune(collection, origin, keep):
            self._forget(collection)
        return deleted

    def drop(self, collection: str) -> None:
        cache.forget_all(self._store, collection)
        self._writer.drop(collection)

    def _forget(self, collection: str) -> None:
        cache.forget(self._store, collection, partial(self._writer.absent, collection))
