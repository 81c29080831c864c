"""Collections in OpenSearch: our own indexes, and users' that are attached."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from sac_sdk.documents import Document
from sac_sdk.errors import Conflict, Invalid, SacError
from sac_sdk.filters import View, shown
from sac_sdk.index.conditions import Condition
from sac_sdk.index.entries import FORMAT, Indexing, document_of
from sac_sdk.index.languages import check_language
from sac_sdk.index.opensearch import layout
from sac_sdk.index.opensearch.attached.attached_reader import AttachedReader
from sac_sdk.index.opensearch.attached.proposal import plan_for
from sac_sdk.index.opensearch.cluster import Cluster
from sac_sdk.index.opensearch.handle import Handle
from sac_sdk.index.opensearch.opensearch_reader import OpenSearchReader, read_settings
from sac_sdk.index.opensearch.opensearch_writer import OpenSearchWriter
from sac_sdk.index.port import PREFIX, TIMEOUT, Attachment, Embedder, Written
from sac_sdk.index.reader import Reader
from sac_sdk.index.view import CollectionView, collection_exists, scope_of

_SWEEP_SECONDS = 3_600


class OpenSearchIndex:
    """Safe between threads and between processes. It connects when first used."""

    def __init__(
        self,
        url: str,
        *,
        user: str | None = None,
        password: str | None = None,
        ca: str | None = None,
        auth: str | None = None,
        region: str | None = None,
        prefix: str = PREFIX,
        timeout: float = TIMEOUT,
    ) -> None:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", prefix):
            raise Invalid(f"SAC_INDEX_PREFIX has up to 40 of a-z, 0-9, - and _: {shown(prefix)}.")
        self._cluster = Cluster(
            url, user=user, password=password, ca=ca, auth=auth, region=region, timeout=timeout
        )
        self._prefix = prefix
        self._writes = 0
        self._swept: dict[str, float] = {}

    def _handle(self, collection: str) -> Handle:
        return Handle(self._cluster, self._prefix, collection)

    def names(self) -> list[str]:
        query = {"ids": {"values": [layout.SETTINGS_ID]}}
        body = {"query": query, "size": 10_000, "stored_fields": []}
        (reply,) = self._cluster.search(f"{self._prefix}*.data", [body])
        indexes = [hit["_index"] for hit in reply["hits"]["hits"]]
        return sorted(layout.unescaped(index[len(self._prefix) : -5]) for index in indexes)

    def open(self, view: View) -> CollectionView:
        scope = scope_of(view)
        return CollectionView(view.collection, self._reader(self._handle(view.collection), scope))

    def _reader(self, handle: Handle, scope: list[Condition]) -> Reader:
        settings, long = read_settings(handle)
        if settings.attached:
            return AttachedReader(self._cluster, settings.attached, scope)
        return OpenSearchReader(handle, scope, (settings, long), lambda: self._writes)

    @contextmanager
    def _changing(self, handle: Handle, *, more: bool = False) -> Iterator[OpenSearchWriter]:
        """What was written is searchable afterwards, even if the rest failed."""
        try:
            yield OpenSearchWriter(handle)
        except BaseException:
            with suppress(SacError):
                handle.refresh()
            raise
        else:
            if not more:
                handle.refresh()
        finally:
            self._writes += 1

    def create(self, collection: str, language: str) -> None:
        settings = layout.Recorded(format=FORMAT, language=check_language(language))
        with self._changing(self._handle(collection)) as writer:
            if writer.ensure()[1] or not writer.record(settings, None):
                raise collection_exists(collection)

    def put(
        self,
        collection: str,
        documents: Iterable[Document],
        embedder: Embedder | None = None,
        *,
        more: bool = False,
    ) -> Written:
        handle = self._handle(collection)
        with self._changing(handle, more=more) as writer:
            settings = self._ensure_settings(handle, writer, embedder)
            indexing = Indexing(
                collection, settings, embedder, lambda: self._reader(handle, []).summary().types
            )
            if time.time() - self._swept.get(collection, 0) > _SWEEP_SECONDS:
                self._swept[collection] = time.time()
                writer.sweep()
            writer.write(indexing, indexing.batches(documents), backfill=False)
            if embedder:
                handle.refresh()
                writer.write(indexing, indexing.batches(self._unembedded(handle)), backfill=True)
            if more and indexing.has_new_fields:  # the next write counts them
                handle.refresh()
        return indexing.written

    def _ensure_settings(
        self, handle: Handle, writer: OpenSearchWriter, embedder: Embedder | None
    ) -> layout.Recorded:
        while True:
            settings, guard = writer.ensure()
            _check_writable(handle.name, settings)
            wanted = (
                settings.embedded_by(embedder) if embedder and not settings.embedder else settings
            )
            if (guard and wanted is settings) or writer.record(wanted, guard):
                return wanted

    def _unembedded(self, handle: Handle) -> Iterator[Document]:
        reader = self._reader(handle, [])
        for hits in handle.pages({"term": {"embedded": False}}, [{"id": "asc"}], ["state"]):
            origins = {hit["sort"][0]: layout.state_of(hit).origin for hit in hits}
            ids = list(origins)
            for start in range(0, len(ids), 20):
                for id, record in reader.find("id", ids[start : start + 20]).items():
                    text = record.pop("text")
                    yield document_of(record, text, origins[id])

    def delete(self, collection: str, ids: list[str]) -> int:
        with self._changing(self._handle(collection)) as writer:
            _check_writable(collection, writer.settings()[0])
            return writer.delete(list(dict.fromkeys(ids)))

    def prune(self, collection: str, origin: str, keep: list[str]) -> int:
        handle, kept = self._handle(collection), set(keep)
        with self._changing(handle) as writer:
            _check_writable(collection, writer.settings()[0])
            return writer.delete([id for id in writer.ids_from(origin) if id not in kept])

    def mark_reread(self, collection: str) -> None:
        with self._changing(self._handle(collection)) as writer:
            while True:
                settings, guard = writer.settings()
                _check_writable(collection, settings)
                settings.reread = time.time()
                if writer.record(settings, guard):
                    return

    def drop(self, collection: str) -> None:
        self._handle(collection).drop()
        self._writes += 1

    def propose(self, attachment: Attachment) -> Attachment:
        return plan_for(self._cluster, self._prefix, attachment).attachment

    def attach(self, collection: str, attachment: Attachment) -> Attachment:
        handle = self._handle(collection)
        plan = plan_for(self._cluster, self._prefix, attachment)
        with self._changing(handle) as writer:
            settings, guard = writer.ensure()
            taken = guard and not settings.attached and self._reader(handle, []).count([])
            if taken or not writer.record(layout.Recorded(format=FORMAT, attached=plan), guard):
                raise Conflict(
                    f'Collection "{collection}" has documents of its own. Choose another name.'
                )
        return plan.attachment


def _check_writable(collection: str, settings: layout.Recorded) -> None:
    if settings.attached:
        raise Conflict(
            f'Collection "{collection}" is attached to {settings.attached.attachment.index}, '
            "and is read-only. Use another collection."
        )
