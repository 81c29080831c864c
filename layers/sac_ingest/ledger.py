"""What a collection remembers of its sources: one SQLite file.

An id is written here before its document goes to the index, and an origin is marked as read only
after all of its documents have. So a kill at any moment can only cause work to be done again.
"""

import fcntl
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from sac_ingest import formats, limits
from sac_ingest.options import Options
from sac_sdk.errors import SacError, check_format

FORMAT = 2

_TWINS = 100  # looked at for each new file, so that many copies of one do not take quadratic time

_SCHEMA = """
BEGIN;
CREATE TABLE sources (source TEXT PRIMARY KEY, options TEXT NOT NULL);
-- `visit` is the last look through the source that found the origin.
CREATE TABLE found (origin TEXT, source TEXT, visit INTEGER, PRIMARY KEY (origin, source));
-- `memo` and `reading` are null unless its last reading went in whole.
CREATE TABLE origins (origin TEXT PRIMARY KEY, stamp TEXT, memo TEXT, reading INTEGER, error TEXT);
CREATE TABLE documents (
    id TEXT, origin TEXT, reading INTEGER, derived INTEGER, PRIMARY KEY (id, origin)
) WITHOUT ROWID;
CREATE INDEX documents_by_origin ON documents (origin);
CREATE TABLE revision (revision TEXT);
PRAGMA user_version = 1;
COMMIT;
"""
_TO_FORMAT_2 = """
BEGIN;
-- The version of the readers that decides which kinds of file the source takes in.
ALTER TABLE sources ADD readers INTEGER DEFAULT 1;
-- A file's ids are made from its `name`, which is its first origin and outlives a renaming.
CREATE TABLE names (origin TEXT PRIMARY KEY, name TEXT UNIQUE, digest TEXT);
CREATE INDEX names_by_digest ON names (digest);
CREATE INDEX origins_by_memo ON origins (memo);
PRAGMA user_version = 2;
COMMIT;
"""


@contextmanager
def opened(path: Path, *, exclusive: bool = True) -> Iterator["Ledger"]:
    """Waits for any other ingest into the same collection to end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".lock").open("w") as lock:
        if exclusive:
            fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            with closing(sqlite3.connect(path, timeout=30)) as database:
                yield Ledger(database)
                database.commit()
        except sqlite3.DatabaseError as error:
            raise SacError(
                f"The record of this collection's sources, {path}, cannot be used: {error}. "
                "If it is damaged, delete it and name the sources again; no document is lost."
            ) from None


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._sql, self.commit = database.execute, database.commit
        (version,) = self._sql("PRAGMA user_version").fetchone()
        check_format("The record of this collection's sources", version, FORMAT)
        self._sql("PRAGMA journal_mode = WAL")
        if not version:
            database.executescript(_SCHEMA)
        if version < 2:
            database.executescript(_TO_FORMAT_2)

    def sources(self) -> dict[str, Options]:
        rows = self._sql("SELECT source, options FROM sources ORDER BY rowid")
        return {source: msgspec.json.decode(options, type=Options) for source, options in rows}

    def remember(self, source: str, options: Options) -> None:
        self._sql(
            "INSERT INTO sources VALUES (:source, :options, :readers) "
            "ON CONFLICT (source) DO UPDATE SET options = :options",
            {
                "source": source,
                "options": msgspec.json.encode(options).decode(),
                "readers": formats.VERSION,
            },
        )

    def readers(self, source: str) -> int:
        row = self._sql("SELECT readers FROM sources WHERE source = ?", (source,)).fetchone()
        return int(row[0] if row else formats.VERSION)

    def reread(self, source: str) -> None:
        """Have all of the source read again, by the present readers."""
        self._sql("UPDATE sources SET readers = ? WHERE source = ?", (formats.VERSION, source))
        self._sql(
            "UPDATE origins SET memo = NULL "
            "WHERE origin IN (SELECT origin FROM found WHERE source = ?)",
            (source,),
        )

    def sources_of(self, origin: str) -> list[str]:
        return [x for (x,) in self._sql("SELECT source FROM found WHERE origin = ?", (origin,))]

    def forget(self, source: str) -> None:
        self._sql("DELETE FROM sources WHERE source = ?", (source,))

    def clear(self) -> None:
        for table in ("sources", "found", "origins", "documents", "names"):
            self._sql(f"DELETE FROM {table}")

    @property
    def revision(self) -> str | None:
        """Of the collection, as the last ingest left it."""
        row = self._sql("SELECT revision FROM revision").fetchone()
        return row[0] if row else None

    @revision.setter
    def revision(self, revision: str | None) -> None:
        self._sql("DELETE FROM revision")
        self._sql("INSERT INTO revision VALUES (?)", (revision,))

    def see(self, source: str, origin: str, visit: int) -> None:
        self._sql("REPLACE INTO found VALUES (?, ?, ?)", (origin, source, visit))

    def unseen(self, source: str, visit: int) -> list[str]:
        """The source's origins that this visit did not find."""
        rows = self._sql(
            "SELECT origin FROM found WHERE source = ? AND visit != ?", (source, visit)
        )
        return [origin for (origin,) in rows]

    def has_documents(self, source: str) -> bool:
        query = "SELECT 1 FROM found JOIN documents USING (origin) WHERE source = ?"
        return self._sql(query, (source,)).fetchone() is not None

    def is_shared(self, source: str, origin: str) -> bool:
        query = "SELECT 1 FROM found WHERE origin = ? AND source != ?"
        return self._sql(query, (origin, source)).fetchone() is not None

    def lose(self, source: str, origin: str) -> None:
        if not self.is_shared(source, origin):
            self._sql("DELETE FROM origins WHERE origin = ?", (origin,))
            self._sql("DELETE FROM names WHERE origin = ?", (origin,))
        self._sql("DELETE FROM found WHERE origin = ? AND source = ?", (origin, source))

    def recall(self, origin: str, stamp: str) -> str | None:
        """Its memo, if it was read with these options, by whichever version of the readers."""
        row = self._sql("SELECT stamp, memo FROM origins WHERE origin = ?", (origin,)).fetchone()
        same = row and row[0] and row[0].partition(",")[2] == stamp.partition(",")[2]
        return row[1] if same else None

    def twins(self, origin: str, digest: str, memo: str) -> list[str]:
        """For an origin with no documents yet: the others that had the same content.

        Format 1 kept no digests, but a renaming keeps the size and time that make a file's memo.
        """
        if self._sql("SELECT 1 FROM documents WHERE origin = ?", (origin,)).fetchone():
            return []
        query = (
            "SELECT origin FROM names WHERE digest = ? UNION "
            "SELECT origin FROM origins LEFT JOIN names USING (origin) "
            "WHERE memo = ? AND digest IS NULL LIMIT ?"
        )
        return [each for (each,) in self._sql(query, (digest, memo, _TWINS)) if each != origin]

    def rename(self, old: str, new: str) -> None:
        """The new origin takes over the old one's documents, and its name."""
        name = self.name(old, None)
        for table in ("origins", "found", "names"):
            self._sql(f"DELETE FROM {table} WHERE origin = ?", (old,))
        self._sql("REPLACE INTO names VALUES (?, ?, NULL)", (new, name))
        self._sql("UPDATE documents SET origin = ? WHERE origin = ?", (new, old))
        self.forget(old)

    def name(self, origin: str, digest: str | None) -> str:
        """What the origin's ids are made from. It is the origin, unless a renamed file has that."""
        if not (row := self._sql("SELECT name FROM names WHERE origin = ?", (origin,)).fetchone()):
            taken = self._sql("SELECT 1 FROM names WHERE name = ?", (origin,)).fetchone()
            row = (f"{origin}?{time.time_ns()}" if taken else origin,)
        self._sql("REPLACE INTO names VALUES (?, ?, ?)", (origin, row[0], digest))
        return str(row[0])

    def begin(self, origin: str) -> int:
        """Start a reading, and give its number."""
        self._sql("REPLACE INTO origins (origin) VALUES (?)", (origin,))
        return time.time_ns()

    def finish(self, origin: str, stamp: str, memo: str, reading: int) -> None:
        self._sql("REPLACE INTO origins VALUES (?, ?, ?, ?, NULL)", (origin, stamp, memo, reading))

    def fail(self, origin: str, error: str) -> None:
        self._sql("REPLACE INTO origins (origin, error) VALUES (?, ?)", (origin, error))

    def distrust(self, ids: list[str]) -> None:
        """Have the origins of these documents read again."""
        for each in ids:
            self._sql(
                "UPDATE origins SET memo = NULL "
                "WHERE origin IN (SELECT origin FROM documents WHERE id = ?)",
                (each,),
            )

    def holders(self, document_id: str) -> dict[str, int]:
        """The origins that have given this id, each with its last reading that did."""
        return dict(self._sql("SELECT origin, reading FROM documents WHERE id = ?", (document_id,)))

    def hold(self, document_id: str, origin: str, reading: int, derived: bool) -> None:
        row = (document_id, origin, reading, derived)
        self._sql("REPLACE INTO documents VALUES (?, ?, ?, ?)", row)

    def release(self, origin: str, ids: list[str]) -> None:
        for each in ids:
            self._sql("DELETE FROM documents WHERE id = ? AND origin = ?", (each, origin))

    def held(self, origin: str, *, before: int = 0, derived: bool = False) -> list[str]:
        """Its ids: those that reading `before` did not give, and if so asked, derived ones only."""
        query = "SELECT id FROM documents WHERE origin = ? AND reading != ? AND derived >= ?"
        return [each for (each,) in self._sql(query, (origin, before, derived))]

    def readings(self, source: str) -> list[tuple[str, int]]:
        """The source's origins whose last reading went in whole, with its number."""
        query = "SELECT origin, reading FROM found JOIN origins USING (origin) WHERE source = ?"
        return [row for row in self._sql(query, (source,)) if row[1]]

    def failed(self, source: str) -> list[str]:
        query = "SELECT origin, error FROM found JOIN origins USING (origin) WHERE source = ?"
        return [origin for origin, error in self._sql(query, (source,)) if error]

    def stored_ids(self) -> Iterator[list[str]]:
        """The ids that should be in the index, a page at a time."""
        query = (
            "SELECT DISTINCT id FROM documents CROSS JOIN origins USING (origin) "
            "WHERE origins.reading IS NOT NULL AND id > ? ORDER BY id LIMIT ?"
        )
        page = [""]
        while page := [each for (each,) in self._sql(query, (page[-1], limits.IDS))]:
            yield page

    def files(self) -> list[tuple[str, bool, int, str | None]]:
        """Each origin, whether it went in whole, its number of documents, and its error."""
        return self._sql(
            "SELECT origin, reading IS NOT NULL, "
            "(SELECT count(*) FROM documents d WHERE d.origin = o.origin), error "
            "FROM origins o ORDER BY origin"
        ).fetchall()
