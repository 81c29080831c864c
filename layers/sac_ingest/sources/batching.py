"""Takes files into a collection: reads them, sends batches, and keeps the ledger true."""

import hashlib
import os
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from sac_ingest import formats, limits
from sac_ingest.file import File
from sac_ingest.items import Failure, Note, Row, Textless
from sac_ingest.ledger import Ledger
from sac_ingest.row_ids import RowNamer
from sac_ingest.sources.folders import path_of
from sac_ingest.sources.origins import Found
from sac_ingest.summary import Reasons, Remark, Summary, shown
from sac_sdk.documents import Document
from sac_sdk.errors import SacError
from sac_sdk.index.languages import language_of
from sac_sdk.index.port import CollectionInfo, Written

BATCH_DOCUMENTS = 8_000
BATCH_CHARACTERS = 8_000_000
# Embedding is a hundred times slower, and progress is saved a batch at a time.
EMBEDDED_SHARE = 80
BATCH_SECONDS = 5
AT_ONCE = 2  # batches being indexed, so that the index never waits for the next
# The first batch may have to make the collection, so it goes alone, and is small.
FIRST_SHARE = 32
SAMPLED, SAMPLED_OF_A_FILE, SAMPLED_CHARACTERS = 200, 20, 2_000  # to tell the language


class Target(Protocol):
    """One collection: in this process, or behind an API."""

    def info(self) -> CollectionInfo | None: ...

    def missing(self, ids: list[str]) -> list[str]: ...

    def put(self, documents: list[Document], *, more: bool = False) -> Written:
        """With `more`, they may not be searchable until `flush`."""

    def flush(self) -> None: ...

    def delete(self, ids: list[str]) -> int: ...

    def mark_reread(self) -> None: ...


@dataclass
class _Reading:
    origin: str
    stamp: str
    memo: str
    number: int
    name: str  # what its ids are made from
    reasons: Reasons = field(default_factory=Reasons)
    clashes: dict[str, str] = field(default_factory=dict)  # a message, by kind of clash


@dataclass
class _Batch:
    documents: dict[str, tuple[Document, _Reading]] = field(default_factory=dict)
    ended: list[_Reading] = field(default_factory=list)  # with their last document in or before it
    characters: int = 0
    started: float = field(default_factory=time.monotonic)


class Batcher:
    """Batches are indexed, by `pool`, while the next is read."""

    def __init__(
        self, target: Target, ledger: Ledger, summary: Summary, pool: Executor, embedded: bool
    ) -> None:
        self._target, self._ledger, self._summary, self._pool = target, ledger, summary, pool
        self._share = EMBEDDED_SHARE if embedded else 1
        self._batch = _Batch()
        self._sent: deque[tuple[_Batch, Future[Written] | None]] = deque()
        self._started = False  # some documents have gone in
        self._is_flush_due = False
        self.languages: Counter[str | None] = Counter()  # that the first documents seem to be in
        # Ids that the index has in a removed version, which another origin must replace.
        self.stale: set[str] = set()

    def take(self, found: Found, stamp: str) -> Iterator[None]:
        """Read one file. Yields after each batch, so that progress can be shown."""
        name = self._name(found)
        reading = _Reading(found.origin, stamp, found.memo, self._ledger.begin(found.origin), name)
        for document in self._documents(found.file, reading) if found.file else ():
            self._batch.documents[document.id] = (document, reading)
            self._batch.characters += len(document.text)
            if self._is_full(self._batch):
                self._send()
                yield
        self._batch.ended.append(reading)
        self._summary.notes += [Remark(shown(found.origin), x) for x in reading.clashes.values()]
        if time.monotonic() - self._batch.started > BATCH_SECONDS:
            self._send()
        while self._sent and (not (future := self._sent[0][1]) or future.done()):
            self._settle()

    def drain(self) -> None:
        self._send()
        while self._sent:
            self._settle()
        if self._is_flush_due:
            self._target.flush()
            self._is_flush_due = False

    def remove(self, origin: str, ids: list[str]) -> None:
        """Delete documents of this origin, but for those that another gives too."""
        for start in range(0, len(ids), limits.IDS):
            some = ids[start : start + limits.IDS]
            holders = {each: self._ledger.holders(each) for each in some}
            alone = {each for each, held in holders.items() if len(held) == 1}
            last = {x for x, held in holders.items() if max(held, key=held.__getitem__) == origin}
            self.stale = (self.stale | last) - alone
            if alone:
                self._summary.removed += self._target.delete(sorted(alone))
            self._ledger.release(origin, some)
            # The index may hold this origin's version of them.
            self._ledger.distrust([each for each in some if each not in alone])
            self._ledger.commit()

    def _name(self, found: Found) -> str:
        """A new file with the bytes of one that has gone is that file, renamed."""
        if not (found.file and found.origin.startswith("file:")):
            return found.origin
        try:
            with found.file.path.open("rb") as content:
                digest = hashlib.file_digest(content, "sha256").hexdigest()
        except OSError:
            return self._ledger.name(found.origin, None)  # reading it will say why
        twins = self._ledger.twins(found.origin, digest, found.memo)
        if gone := [each for each in twins if not os.path.lexists(path_of(each))]:
            # Of several copies that moved together, the one with the same last name.
            last = found.origin.rpartition("/")[2]
            self._ledger.rename(max(gone, key=lambda x: x.endswith(f"/{last}")), found.origin)
        return self._ledger.name(found.origin, digest)

    def _documents(self, file: File, reading: _Reading) -> Iterator[Document]:
        origin, holders = reading.origin, self._ledger.holders
        namer = RowNamer(
            origin, lambda each: holders(each).get(origin) == reading.number, reading.name
        )
        count = 0
        try:
            for item in formats.read(file):
                if isinstance(item, Failure):
                    reading.reasons.add(item.reason)
                elif isinstance(item, Note):
                    self._summary.notes.append(Remark(shown(origin), item.message))
                else:
                    count += 1
                    self._sample(item if isinstance(item, Document) else item.document, count)
                    yield self._claim(item, reading, namer)
        except Textless as error:
            if not (file.named or reading.reasons):
                self._summary.skipped.append(Remark(shown(origin), str(error)))
                return
            reading.reasons.add(str(error))
        except SacError as error:
            reading.reasons.add(str(error))
        except OSError as error:
            reading.reasons.add(f"It cannot be read: {error.strerror}.")
        if not count and not reading.reasons:
            reading.reasons.add("It has no records.")

    def _sample(self, document: Document, place: int) -> None:
        if place <= SAMPLED_OF_A_FILE and self.languages.total() < SAMPLED:
            self.languages[language_of(document.text[:SAMPLED_CHARACTERS])] += 1

    def _claim(self, item: Document | Row, reading: _Reading, namer: RowNamer) -> Document:
        given = namer.keep(item).id if isinstance(item, Document) else item.document.id
        rivals = [
            origin
            for origin, number in (self._ledger.holders(given) if given else {}).items()
            if origin != reading.origin or number == reading.number
        ]
        if rivals:
            where = "this file" if rivals[0] == reading.origin else shown(rivals[0])
            outcome = (
                "The last one read is kept. To keep them all, pass --column id=keyword."
                if isinstance(item, Document)
                else "Those rows got new ids, and have their own in the field record_id."
            )
            clash = f'It repeats ids that are in {where}, such as "{given}". {outcome}'
            reading.clashes.setdefault(outcome, clash)
        document = item if isinstance(item, Document) else namer.name(item, keep_id=not rivals)
        document.origin = reading.origin
        self._ledger.hold(document.id, reading.origin, reading.number, document.id != given)
        return document

    def _is_full(self, batch: _Batch) -> bool:
        share = self._share if self._started or self._sent else max(self._share, FIRST_SHARE)
        return (
            len(batch.documents) * share >= BATCH_DOCUMENTS
            or batch.characters * share >= BATCH_CHARACTERS
        )

    def _send(self) -> None:
        ids = self._batch.documents.keys()
        # Of two documents with one id, the later must be written later.
        while len(self._sent) >= (AT_ONCE if self._started else 1) or any(
            not ids.isdisjoint(earlier.documents) for earlier, _ in self._sent
        ):
            self._settle()
        self._ledger.commit()
        batch, self._batch = self._batch, _Batch()
        documents = [document for document, _ in batch.documents.values()]
        put = partial(self._target.put, documents, more=self._started)
        self._is_flush_due |= self._started and bool(documents)
        future = self._pool.submit(put) if documents else None
        self._sent.append((batch, future))

    def _settle(self) -> None:
        batch, future = self._sent.popleft()
        written = future.result() if future else Written()
        self._started = self._started or bool(future)
        self._summary.count(written)
        for document_id, reason in written.failed.items():
            reading = batch.documents[document_id][1]
            whole = document_id == reading.name
            reading.reasons.add(reason if whole else f'Record "{document_id}": {reason}')
        for reading in batch.ended:
            if reading.reasons:
                self._ledger.fail(reading.origin, str(reading.reasons))
                self._summary.failed.append(Remark(shown(reading.origin), str(reading.reasons)))
                continue
            # A row with no id of its own gets a new one when edited, and must not count twice.
            earlier = self._ledger.held(reading.origin, before=reading.number, derived=True)
            self.remove(reading.origin, earlier)
            self._ledger.finish(reading.origin, reading.stamp, reading.memo, reading.number)
        self._ledger.commit()


def batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch, characters = [], 0
    for document in documents:
        batch.append(document)
        characters += len(document.text)
        if len(batch) >= BATCH_DOCUMENTS or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
