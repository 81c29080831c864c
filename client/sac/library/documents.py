"""The SDK's retrieving functions as a client's methods: a note is a warning, and `scan` is lazy."""

import warnings
from collections.abc import Iterator
from typing import Any

from sac.connection import Connection
from sac.library.remote import RemoteCollection, session_over
from sac_sdk.documents import Record
from sac_sdk.errors import Invalid
from sac_sdk.host.arguments import bind
from sac_sdk.index.port import Query


class Retriever:
    """`keywords` are the call's filters, with its `collection` or `collections`."""

    def __init__(self, client: Connection, keywords: dict[str, Any]) -> None:
        self._filters = keywords.copy()
        place = [self._filters.pop(name, None) for name in ("collection", "collections")]
        self._session = session_over(RemoteCollection(client.api, client.names(*place)))

    def call(self, function: str, *args: Any, stacklevel: int = 3) -> Any:
        value = self._session.call(function, args, self._filters)
        for note in self._session.take_notes():
            warnings.warn(note, stacklevel=stacklevel)
        return value

    def scan(self, query: str | None, limit: int | None, sort: str | None) -> Iterator[Record]:
        self.call("count", query, stacklevel=4)  # which raises, or warns, now
        given = bind("scan", [query, limit, sort], self._filters)
        if limit is not None and limit < 0:
            raise Invalid("limit must be 0 or more, or None for every match.")
        asked = Query(text=query, filters=given["filters"], limit=limit, sort=sort)
        return self._session.retrieval.collection.scan(asked)
