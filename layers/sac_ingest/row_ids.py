"""Gives each row an id that is its alone, and the same each time that its file is read."""

import hashlib
from collections import Counter
from collections.abc import Callable

from sac_ingest.items import Row
from sac_ingest.records.table import row_url
from sac_sdk.documents import Document


class RowNamer:
    """For one reading of one file. `is_used` tells the ids that this reading has given out."""

    def __init__(self, origin: str, is_used: Callable[[str], bool], first: str = "") -> None:
        """`first` is the origin that the file had before it was renamed."""
        self._origin, self._is_used, self._first = origin, is_used, first or origin
        self._repeats: Counter[str] = Counter()

    def name(self, row: Row, *, keep_id: bool) -> Document:
        document = row.document
        if not (keep_id and document.id):
            if document.id:
                document.fields.setdefault("record_id", document.id)
            document.id = self._derive(row.key)
        document.url = document.url or row_url(self._origin, document.id)
        return document

    def keep(self, document: Document) -> Document:
        """A document whose id is its address keeps the one that it had first."""
        if document.id.partition("#")[0] == self._origin:
            document.id = self._first + document.id.removeprefix(self._origin)
        return document

    def _derive(self, key: str) -> str:
        stem = "row-" + hashlib.sha256(f"{self._first}\n{key}".encode()).hexdigest()[:16]
        if not self._is_used(stem):
            return stem
        self._repeats[stem] += 1
        return f"{stem}-{self._repeats[stem] + 1}"
