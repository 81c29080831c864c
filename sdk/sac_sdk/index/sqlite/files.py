"""Which file holds each collection.

SQLite goes through a file's whole schema to open it, and again to add a table. So the index's own
file takes the first collections, and lists the further files that take the rest.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from sac_sdk.index.entries import FORMAT
from sac_sdk.index.sqlite.database import Database

COLLECTIONS_A_FILE = 16
OPEN_FILES = 8
_LISTING = (
    "CREATE TABLE IF NOT EXISTS placed (n INTEGER PRIMARY KEY, name TEXT UNIQUE, file INTEGER)"
)


class Files:
    def __init__(self, path: Path) -> None:
        self._first = Database(path)
        folder = path.with_name(f"{path.name}.more")
        self._further = lru_cache(OPEN_FILES)(lambda file: Database(folder / f"{file}.db"))

    def names(self) -> list[str]:
        with self._first.transaction() as connection:
            query = "SELECT name FROM collections"
            query += " UNION SELECT name FROM placed" * _has_listing(connection)
            return sorted(name for (name,) in connection.execute(query))

    def of(self, collection: str) -> Database:
        """The first file, unless the collection is listed as being in another."""
        with self._first.transaction() as connection:
            file = _file_of(connection, collection)
        return self._first if file is None else self._further(file)

    @contextmanager
    def making(self, collection: str) -> Iterator[sqlite3.Connection]:
        """A write transaction on the file that has the collection, or is to have it."""
        with self._first.transaction(write=True) as first:
            if _file_of(first, collection) is None and not _fits(first, collection):
                first.execute(_LISTING)
                first.execute(
                    "INSERT INTO placed SELECT NULL, ?, coalesce(max(n), 0) / ? FROM placed",
                    (collection, COLLECTIONS_A_FILE),
                )
                first.execute(f"PRAGMA user_version = {FORMAT}")  # format 1 has no further files
            with self._writing(first, collection) as connection:
                yield connection

    @contextmanager
    def dropping(self, collection: str) -> Iterator[sqlite3.Connection]:
        with self._first.transaction(write=True) as first:
            with self._writing(first, collection) as connection:
                yield connection
            if connection is not first:
                first.execute("DELETE FROM placed WHERE name = ?", (collection,))

    @contextmanager
    def _writing(self, first: sqlite3.Connection, collection: str) -> Iterator[sqlite3.Connection]:
        if (file := _file_of(first, collection)) is None:
            yield first
        else:
            with self._further(file).transaction(write=True) as connection:
                yield connection


def _has_listing(first: sqlite3.Connection) -> bool:
    return bool(first.execute("PRAGMA table_info(placed)").fetchall())


def _file_of(first: sqlite3.Connection, collection: str) -> int | None:
    query = "SELECT file FROM placed WHERE name = ?"
    row = first.execute(query, (collection,)).fetchone() if _has_listing(first) else None
    return row[0] if row else None


def _fits(first: sqlite3.Connection, collection: str) -> bool:
    query = "SELECT count(*) < ? OR max(name = ?) FROM collections"
    return bool(first.execute(query, (COLLECTIONS_A_FILE, collection)).fetchone()[0])
