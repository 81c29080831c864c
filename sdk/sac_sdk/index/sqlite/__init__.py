"""The embedded index: SQLite, searched with FTS5."""

import time
from collections.abc import Iterable
from pathlib import Path

import msgspec

from sac_sdk.documents import Document
from sac_sdk.errors import Invalid
from sac_sdk.filters import View, check_collection
from sac_sdk.index.entries import FORMAT, Indexing, storable
from sac_sdk.index.languages import ENGLISH, check_language
from sac_sdk.index.port import Attachment, Embedder, Written
from sac_sdk.index.reader import Settings
from sac_sdk.index.sqlite.database import SCHEMA, TABLES, Database
from sac_sdk.index.sqlite.files import Files
from sac_sdk.index.sqlite.sqlite_reader import SqliteReader, look_up
from sac_sdk.index.sqlite.sqlite_writer import changing, unembedded, write
from sac_sdk.index.view import CollectionView, collection_exists, scope_of


class SqliteIndex:
    """Safe between threads and between processes. The file is made when first used."""

    def __init__(self, path: Path | str) -> None:
        self._files = Files(Path(path))

    def names(self) -> list[str]:
        return self._files.names()

    def open(self, view: View) -> CollectionView:
        scope = scope_of(view)
        reader = SqliteReader(self._files.of(view.collection), view.collection, scope)
        return CollectionView(view.collection, reader)

    def create(self, collection: str, language: str) -> None:
        if not self._ensure(collection, check_language(language)):
            raise collection_exists(collection)

    def _ensure(self, collection: str, language: str) -> bool:
        """Whether it had to be made."""
        with self._files.making(check_collection(collection)) as connection:
            query = "SELECT 1 FROM collections WHERE name = ?"
            if connection.execute(query, (collection,)).fetchone():
                return False
            settings = msgspec.json.encode(Settings(format=FORMAT, language=language))
            insert = "INSERT INTO collections VALUES (NULL, ?, ?, 0)"
            n = connection.execute(insert, (collection, settings)).lastrowid
            for statement in SCHEMA.format(n=n).split(";"):
                connection.execute(statement)
            if language != ENGLISH:  # which a release that knows only format 1 would misread
                connection.execute(f"PRAGMA user_version = {FORMAT}")
            return True

    def put(
        self,
        collection: str,
        documents: Iterable[Document],
        embedder: Embedder | None = None,
        *,
        more: bool = False,
    ) -> Written:
        self._ensure(collection, ENGLISH)
        database = self._files.of(collection)
        reader = SqliteReader(database, collection, [])
        settings = self._record(collection, embedder) if embedder else reader.settings
        indexing = Indexing(collection, settings, embedder, lambda: reader.summary().types)
        for batch in indexing.batches(documents):
            write(database, indexing, batch, backfill=False)
        if embedder:
            for batch in indexing.batches(unembedded(database, collection)):
                write(database, indexing, batch, backfill=True)
        return indexing.written

    def _record(self, collection: str, embedder: Embedder) -> Settings:
        with self._database(collection).transaction(write=True) as connection:
            n, settings, _ = look_up(connection, collection)
            if not settings.embedder:
                settings = settings.embedded_by(embedder)
                connection.execute(
                    "UPDATE collections SET settings = ? WHERE n = ?",
                    (msgspec.json.encode(settings), n),
                )
            return settings

    def delete(self, collection: str, ids: list[str]) -> int:
        with changing(self._database(collection), collection) as tables:
            return tables.remove(filter(storable, ids))

    def prune(self, collection: str, origin: str, keep: list[str]) -> int:
        with changing(self._database(collection), collection) as tables:
            statement = f"SELECT id FROM documents{tables.n} WHERE origin = ?"
            rows = tables.connection.execute(statement, (origin,)) if storable(origin) else []
            return tables.remove({id for (id,) in rows} - set(keep))

    def mark_reread(self, collection: str) -> None:
        with self._database(collection).transaction(write=True) as connection:
            n, settings, _ = look_up(connection, collection)
            settings.reread = time.time()
            update = "UPDATE collections SET settings = ? WHERE n = ?"
            connection.execute(update, (msgspec.json.encode(settings), n))

    def drop(self, collection: str) -> None:
        with self._files.dropping(check_collection(collection)) as connection:
            n, _, _ = look_up(connection, collection)
            connection.execute("DELETE FROM collections WHERE n = ?", (n,))
            for table in TABLES:
                connection.execute(f"DROP TABLE {table}{n}")

    def _database(self, collection: str) -> Database:
        return self._files.of(check_collection(collection))

    def propose(self, attachment: Attachment) -> Attachment:
        raise Invalid("To attach an index, set SAC_INDEX_URL to the OpenSearch that holds it.")

    def attach(self, collection: str, attachment: Attachment) -> Attachment:
        return self.propose(attachment)
