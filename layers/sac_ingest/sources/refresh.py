"""Brings a collection up to date with its sources."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import msgspec

from sac_ingest import formats, limits
from sac_ingest.file import File
from sac_ingest.ledger import Ledger
from sac_ingest.options import Options
from sac_ingest.sources import folders
from sac_ingest.sources.batching import AT_ONCE, Batcher, Target
from sac_ingest.sources.origins import Failed, Finding, Found, Skipped, Unseen
from sac_ingest.summary import Remark, Summary, shown
from sac_sdk.index.port import CollectionInfo

OUTDATED = (
    "An earlier release read it, and its unchanged files and kinds of file stay as they were. "
    "The present readers lose less and know more kinds: sac ingest --reread --collection {}"
)
NEW_KIND = "Files of this kind are read after `sac ingest --reread`."


class Progress(NamedTuple):
    file: str | None  # None while documents that were there already are embedded
    done: int  # files of the present source, or else documents with vectors
    total: int | None  # None for a site
    summary: Summary


Watch = Callable[[Progress], None]


def reconcile(target: Target, ledger: Ledger, info: CollectionInfo | None) -> bool:
    """Have what the index has lost read again. True if it has lost everything."""
    if info and ledger.revision == _revision(info):
        return False
    if info and not info.attached and ledger.revision is None:
        target.flush()  # the last ingest may have been cut short
    lost = kept = 0
    for ids in ledger.stored_ids():
        missing = target.missing(ids) if info else ids
        ledger.distrust(missing)
        lost, kept = lost + len(missing), kept + len(ids) - len(missing)
    return lost > 0 and not kept


class Refresh:
    def __init__(
        self, target: Target, ledger: Ledger, summary: Summary, embedded: bool, watch: Watch
    ) -> None:
        self._target, self._ledger, self._summary = target, ledger, summary
        self._watch = watch
        self._pool = ThreadPoolExecutor(AT_ONCE)
        self._batcher = Batcher(target, ledger, summary, self._pool, embedded)
        self._visit = time.time_ns()
        self._met: set[str] = set()

    def run(self, sources: dict[str, Options], *, prune: bool, reread: bool = False) -> None:
        anew = reread and self._target.info() is not None
        if anew:
            self._target.mark_reread()  # now too, in case this is cut short
        refused: set[str] = set()  # by earlier readers; a file that failed is always tried again
        for source, options in sources.items():
            self._ledger.remember(source, options)
            if reread:
                self._ledger.reread(source)
            elif self._ledger.readers(source) < formats.VERSION:
                advice = OUTDATED.format(self._summary.collection)
                self._summary.notes.append(Remark(shown(source), advice))
                refused.update(self._ledger.failed(source))
        self._ledger.revision = None
        self._ledger.commit()
        with self._pool:
            hidden = {source: self._look(source, options) for source, options in sources.items()}
            self._batcher.drain()
            # Last, so that a record which moved to another file is never out of the collection.
            for source, prefixes in hidden.items():
                self._clear_away(source, prefixes, prune)
            self._restore()
        mended = refused.intersection(o for x in sources for o, _ in self._ledger.readings(x))
        if anew or (mended and self._target.info()):
            self._target.mark_reread()
        self._close()

    def language(self) -> str | None:
        """The one that most of the prose read seems to be in."""
        found = self._batcher.languages
        best = max(filter(None, found), key=found.__getitem__, default=None)
        return best if 2 * found[best] > found.total() - found[None] else None

    def forget(self, sources: list[str]) -> None:
        self._ledger.revision = None
        for source in sources:
            self._clear_away(source, (), prune=True)
            self._ledger.forget(source)
        with self._pool:
            self._restore()
        self._close()

    def _restore(self) -> None:
        """Where the index has a removed file's version of an id, put back another file's."""
        ledger, started, stale = self._ledger, time.time_ns(), sorted(self._batcher.stale)
        origins = {origin for each in stale for origin in ledger.holders(each)}
        self._met -= origins
        sources = {source for origin in origins for source in ledger.sources_of(origin)}
        for source, options in ledger.sources().items():
            if source in sources:
                self._look(source, options, only=origins)
        self._batcher.drain()
        # The other file may be out of reach, and the removed text must not be served meanwhile.
        left = [x for x in stale if max(ledger.holders(x).values(), default=0) < started]
        for start in range(0, len(left), limits.IDS):
            self._summary.removed += self._target.delete(left[start : start + limits.IDS])

    def _look(self, source: str, options: Options, only: set[str] | None = None) -> tuple[str, ...]:
        """Take in what is new or changed. Gives the prefixes that were out of sight."""
        # What decides a file's documents, besides its content.
        ways = (options.date_order, options.decimal, options.encoding, options.columns)
        # Options that came later count only when set, so that the stamps stored before still hold.
        later = {"header": options.header, "ocr_language": options.ocr_language}
        added = [[name, value] for name, value in later.items() if value is not None]
        stamp = msgspec.json.encode([formats.VERSION, options.follow, *ways, *added]).decode()
        keeps_kinds = self._ledger.readers(source) < formats.VERSION
        findings, total = self._findings(source, options, stamp)
        hidden, done = [], 0
        for finding in findings:
            match finding:
                case Unseen(prefix):
                    hidden.append(prefix)
                case _ if only is not None and finding.origin not in only:
                    pass
                case Found(origin, file=File() as file) if keeps_kinds and _is_new_kind(
                    file, source
                ):
                    self._summary.skipped.append(Remark(shown(origin), NEW_KIND))
                case Skipped(origin, reason):
                    self._summary.skipped.append(Remark(shown(origin), reason))
                case Failed(origin, reason):
                    self._ledger.see(source, origin, self._visit)
                    self._ledger.fail(origin, reason)
                    self._summary.failed.append(Remark(shown(origin), reason))
                case Found(origin):
                    self._ledger.see(source, origin, self._visit)
                    for _ in self._take(finding, stamp):
                        self._watch(Progress(shown(origin), done, total, self._summary))
                    done += 1
        return tuple(hidden)

    def _findings(
        self, source: str, options: Options, stamp: str
    ) -> tuple[Iterator[Finding], int | None]:
        had_files = self._ledger.has_documents(source)
        if source.startswith("file:"):
            findings = list(folders.look(source, options, had_files=had_files))
            return iter(findings), sum(isinstance(finding, Found) for finding in findings)
        from sac_ingest.web.crawl import crawl

        return crawl(source, options, lambda origin: self._ledger.recall(origin, stamp)), None

    def _take(self, found: Found, stamp: str) -> Iterator[None]:
        if found.origin in self._met:
            return
        self._met.add(found.origin)
        if self._ledger.recall(found.origin, stamp) == found.memo:
            self._summary.files_unchanged += 1
            return
        self._summary.files_read += 1
        yield
        yield from self._batcher.take(found, stamp)

    def _clear_away(self, source: str, hidden: tuple[str, ...], prune: bool) -> None:
        ledger = self._ledger
        absent = {x for x in ledger.unseen(source, self._visit) if not x.startswith(hidden)}
        for origin in absent:
            ids = [] if ledger.is_shared(source, origin) else ledger.held(origin)
            if prune or not ids:
                # Should this be cut short and the file come back, it must be read again.
                ledger.distrust(ids[:1])
                ledger.commit()
                self._batcher.remove(origin, ids)
                ledger.lose(source, origin)
            else:
                self._summary.gone += len(ids)
        for origin, reading in ledger.readings(source):
            ids = [] if origin in absent else ledger.held(origin, before=reading)
            if prune:
                self._batcher.remove(origin, ids)
            else:
                self._summary.gone += len(ids)

    def _close(self) -> None:
        if info := self._target.info():
            self._summary.documents = info.documents
            self._ledger.revision = _revision(info)
        self._ledger.commit()


def _is_new_kind(file: File, source: str) -> bool:
    asked_for = file.named or file.url == source
    return not asked_for and formats.extension(file.name) not in formats.FIRST_EXTENSIONS


def _revision(info: CollectionInfo) -> str:
    return f"{info.revision} {info.documents}"
