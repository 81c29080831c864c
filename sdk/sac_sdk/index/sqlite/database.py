"""The file, its connections and its tables."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sac_sdk.errors import Unavailable, check_format
from sac_sdk.index.entries import FORMAT
from sac_sdk.index.reader import Summary

PART_BITS = 12  # a part's rowid is its document's, shifted by this, plus its own number
BUSY_SECONDS = 60
COLUMNS = ("id", "url", "site", "host", "title", "published", "first_seen", "changed")

Summaries = dict[tuple[int, int, str], Summary]  # by collection, its writes so far, and scope

# Numbers are never used again, so a handle on a dropped collection cannot read its successor.
_CATALOG = """CREATE TABLE IF NOT EXISTS collections (
    n INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, settings BLOB, writes INTEGER)"""

# Each collection has tables of its own, so that no other's words weigh on its ranking.
TABLES = ("vocabulary", "terms", "vectors", "parts", "slots", "documents")
SCHEMA = """
CREATE TABLE documents{n} (n INTEGER PRIMARY KEY, id TEXT UNIQUE, url TEXT, site TEXT, host TEXT,
    title TEXT, published TEXT, first_seen TEXT, changed TEXT, origin TEXT, digest TEXT,
    kinds TEXT, stamp INTEGER, parts INTEGER, length INTEGER, embedded INTEGER, record BLOB);
CREATE INDEX url{n} ON documents{n} (url, id);
CREATE INDEX host{n} ON documents{n} (host);
CREATE INDEX published{n} ON documents{n} (published);
CREATE INDEX origin{n} ON documents{n} (origin);
CREATE TABLE slots{n} (document INTEGER, slot TEXT, value,
    PRIMARY KEY (document, slot, value)) WITHOUT ROWID;
CREATE INDEX values{n} ON slots{n} (slot, value);
CREATE TABLE parts{n} (n INTEGER PRIMARY KEY, length INTEGER, text TEXT);
CREATE TABLE vectors{n} (n INTEGER PRIMARY KEY, vectors BLOB);
CREATE VIRTUAL TABLE terms{n} USING fts5(terms, tokenize="ascii tokenchars '.+#:^|'");
CREATE VIRTUAL TABLE vocabulary{n} USING fts5vocab(terms{n}, instance)
"""


def parts_of(document: int) -> tuple[int, int]:
    return document << PART_BITS, ((document + 1) << PART_BITS) - 1


class Database:
    """Lends each caller a connection of its own, inside a transaction."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.summaries: Summaries = {}
        self._idle: list[sqlite3.Connection] = []

    def __del__(self) -> None:
        for connection in self._idle:
            with suppress(sqlite3.Error):
                connection.close()

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._borrow()
            try:
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
                connection.commit()
            finally:
                connection.rollback()
                self._idle.append(connection)
        except sqlite3.DatabaseError as error:
            if type(error) not in (sqlite3.OperationalError, sqlite3.DatabaseError):
                raise
            raise Unavailable(f"The index at {self.path} cannot be used: {error}.") from error

    def _borrow(self) -> sqlite3.Connection:
        with suppress(IndexError):
            return self._idle.pop()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Unavailable(f"{self.path.parent} cannot be made: {error.strerror}.") from error
        connection = sqlite3.connect(
            self.path, BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        (found,) = connection.execute("PRAGMA user_version").fetchone()
        check_format(f"The index at {self.path}", found, FORMAT)
        if not found:
            _set_up(connection)
        connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16000")
        return connection


def _set_up(connection: sqlite3.Connection) -> None:
    from tenacity import Retrying, retry_if_exception_message, stop_after_delay, wait_fixed

    # Changing the journal mode does not wait for a lock as other statements do.
    retrying = Retrying(
        retry=retry_if_exception_message("database is locked"),
        stop=stop_after_delay(5),
        wait=wait_fixed(0.05),
        reraise=True,
    )
    retrying(connection.execute, "PRAGMA journal_mode = WAL")
    connection.executescript(f"BEGIN IMMEDIATE; {_CATALOG}; PRAGMA user_version = {FORMAT}; COMMIT")
