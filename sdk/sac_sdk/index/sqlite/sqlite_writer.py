"""Documents into and out of one collection's tables. Each batch is one transaction."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from sac_sdk.documents import Document
from sac_sdk.index.entries import Draft, Entry, Indexing, Previous, document_of, entry_of, now
from sac_sdk.index.slots import built_in_slots, own_slots
from sac_sdk.index.sqlite.database import COLUMNS, PART_BITS, Database, parts_of
from sac_sdk.index.sqlite.sql import slot_name
from sac_sdk.index.sqlite.sqlite_reader import Snapshot, look_up


class Tables(msgspec.Struct):
    connection: sqlite3.Connection
    n: int

    def previous(self, id: str) -> Previous | None:
        row = self.connection.execute(
            "SELECT digest, first_seen || 'Z', changed || 'Z', origin, embedded "
            f"FROM documents{self.n} WHERE id = ?",
            (id,),
        ).fetchone()
        return Previous(*row) if row else None

    def remove(self, ids: Iterable[str]) -> int:
        run, n = self.connection.execute, self.n
        removed = 0
        for id in ids:
            for (document,) in run(f"SELECT n FROM documents{n} WHERE id = ?", (id,)).fetchall():
                run(f"DELETE FROM documents{n} WHERE n = ?", (document,))
                run(f"DELETE FROM slots{n} WHERE document = ?", (document,))
                for table in ("terms", "parts", "vectors"):
                    run(f"DELETE FROM {table}{n} WHERE rowid BETWEEN ? AND ?", parts_of(document))
                removed += 1
        return removed

    def add(self, entry: Entry) -> None:
        run, n = self.connection.execute, self.n
        built_in = built_in_slots(entry.record)
        slots, kinds = own_slots(entry.record)
        row = (
            *(built_in[column] for column in COLUMNS),
            entry.draft.origin,
            entry.draft.digest,
            msgspec.json.encode(kinds).decode(),
            entry.stamp,
            len(entry.parts),
            sum(part.length for part in entry.parts),
            entry.parts[0].vectors is not None,
            msgspec.json.encode(entry.record),
        )
        document = run(f"INSERT INTO documents{n} VALUES (NULL{', ?' * len(row)})", row).lastrowid
        self.connection.executemany(
            f"INSERT OR IGNORE INTO slots{n} VALUES (?, ?, ?)",
            [(document, slot_name(slot), v) for slot, values in slots.items() for v in values],
        )
        for rowid, part in enumerate(entry.parts, (document or 0) << PART_BITS):
            run(f"INSERT INTO parts{n} VALUES (?, ?, ?)", (rowid, part.length, part.text))
            run(f"INSERT INTO terms{n} (rowid, terms) VALUES (?, ?)", (rowid, part.terms))
            if part.vectors:
                run(f"INSERT INTO vectors{n} VALUES (?, ?)", (rowid, part.vectors))


@contextmanager
def changing(database: Database, name: str) -> Iterator[Tables]:
    with database.transaction(write=True) as connection:
        n, _, _ = look_up(connection, name)
        connection.execute("UPDATE collections SET writes = writes + 1 WHERE n = ?", (n,))
        yield Tables(connection, n)


def write(database: Database, indexing: Indexing, drafts: list[Draft], *, backfill: bool) -> None:
    """Analyses and embeds outside the write lock, and so looks again once it has the lock."""
    due = []
    with database.transaction() as connection:
        tables = Tables(connection, look_up(connection, indexing.collection)[0])
        for draft in drafts:
            if not indexing.is_current(draft, previous := tables.previous(draft.record["id"])):
                due.append(draft)
            elif not backfill:
                indexing.count(draft, previous)
    if not due:
        return
    made = indexing.parts(due)
    with changing(database, indexing.collection) as tables:
        time = now()
        entries = []
        for draft, parts in zip(due, made, strict=True):
            previous = tables.previous(draft.record["id"])
            if not backfill:
                indexing.count(draft, previous)
            elif not previous or previous.digest != draft.digest:
                continue
            entries.append(entry_of(draft, parts, previous, time))
        # FTS5 flushes whenever rowids go backwards, so all the removals come first.
        tables.remove(entry.record["id"] for entry in entries)
        for entry in entries:
            tables.add(entry)


def unembedded(database: Database, name: str) -> Iterator[Document]:
    after = 0
    while True:
        with database.transaction() as connection:
            n, _, writes = look_up(connection, name)
            row = connection.execute(
                f"SELECT n, origin FROM documents{n} WHERE n > ? AND NOT embedded LIMIT 1", (after,)
            ).fetchone()
            if row is None:
                return
            after, origin = row
            record = Snapshot(connection, n, writes, [], {}).record(after, text=True)
        text = record.pop("text")
        yield document_of(record, text, origin)
