"""Changes collections: directly, or from outside the index's network through the indexer."""

from typing import Protocol

from sac_sdk.documents import Document
from sac_sdk.errors import Conflict
from sac_sdk.filters import Filters, View
from sac_sdk.index.port import Attachment, Embedder, Index, Query, Written
from sac_sdk.semantic import Models

LOOKED_UP = 500  # at a time


class Writer(Protocol):
    def create(self, collection: str, language: str) -> None: ...

    def put(
        self,
        collection: str,
        documents: list[Document],
        embedder: str | None = None,
        *,
        more: bool = False,
    ) -> Written:
        """Makes the collection if need be. Without `embedder`, uses its own, if it has one.

        If `more` are to come, these need not be searchable before them.
        """

    def delete(self, collection: str, ids: list[str]) -> int: ...

    def prune(self, collection: str, origin: str, keep: list[str]) -> int: ...

    def mark_reread(self, collection: str) -> None: ...

    def drop(self, collection: str) -> None: ...

    def absent(self, collection: str, references: list[str]) -> list[str]:
        """Those that are neither the id nor the URL of a document."""

    def propose(self, attachment: Attachment) -> Attachment: ...

    def attach(self, collection: str, attachment: Attachment) -> Attachment: ...


class IndexWriter:
    def __init__(self, index: Index, models: Models | None = None) -> None:
        self.index, self.models = index, models or Models()

    def create(self, collection: str, language: str) -> None:
        self.index.create(collection, language)

    def put(
        self,
        collection: str,
        documents: list[Document],
        embedder: str | None = None,
        *,
        more: bool = False,
    ) -> Written:
        try:
            return self.index.put(collection, documents, self._model(embedder), more=more)
        except Conflict:
            # Asked only now, since describing a large collection costs more than a batch does.
            own = None if embedder else self.index.open(View(collection)).info().embedder
            if not own:
                raise
            return self.index.put(collection, documents, self._model(own))

    def _model(self, name: str | None) -> Embedder | None:
        return self.models.embedder(name) if name else None

    def delete(self, collection: str, ids: list[str]) -> int:
        return self.index.delete(collection, ids)

    def prune(self, collection: str, origin: str, keep: list[str]) -> int:
        return self.index.prune(collection, origin, keep)

    def mark_reread(self, collection: str) -> None:
        self.index.mark_reread(collection)

    def drop(self, collection: str) -> None:
        self.index.drop(collection)

    def absent(self, collection: str, references: list[str]) -> list[str]:
        documents, left = self.index.open(View(collection)), set(references)
        for field in ("id", "url"):
            asked = sorted(left)
            for start in range(0, len(asked), LOOKED_UP):
                query = Query(filters=Filters(where={field: asked[start : start + LOOKED_UP]}))
                left -= {document[field] for document in documents.scan(query, text=False)}
        return sorted(left)

    def propose(self, attachment: Attachment) -> Attachment:
        return self.index.propose(attachment)

    def attach(self, collection: str, attachment: Attachment) -> Attachment:
        return self.index.attach(collection, attachment)
