"""What `sac ingest` and `Client.ingest` do. Files and sites are read here, for every host."""

import codecs
import hashlib
import os
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from sac.connection import Connection
from sac.ingest_target import CollectionTarget
from sac.transports.port import segment
from sac_api.routes.files import SourceFile, SourceFiles
from sac_ingest import ledger as ledgers
from sac_ingest.in_memory import documents_from
from sac_ingest.options import Options
from sac_ingest.sources.batching import batches
from sac_ingest.sources.folders import path_of
from sac_ingest.sources.refresh import Progress, Refresh, Watch, reconcile
from sac_ingest.summary import Remark, Summary, shown
from sac_sdk.documents import Document
from sac_sdk.errors import Invalid, SacError
from sac_sdk.index.languages import ENGLISH, check_language
from sac_sdk.index.port import CollectionInfo
from sac_sdk.semantic import DEFAULT_EMBEDDER

__all__ = ["Summary", "collection_for", "files", "forget", "forget_sources", "ingest"]

Place = str | Path
LOOK_SECONDS = 2.0  # between looks at how far embedding has got


def ingest(
    client: Connection,
    sources: Sequence[Place | dict[str, Any] | Document],
    *,
    collection: str,
    prune: bool = False,
    reread: bool = False,
    language: str | None = None,
    semantic: bool = False,
    embedder: str | None = None,
    watch: Watch = lambda progress: None,
    **options: Any,
) -> Summary:
    """`options` are those of `sac_ingest.options.Options`, and are remembered with each source."""
    places = [_source(each) for each in sources if isinstance(each, str | Path)]
    records = [each for each in sources if not isinstance(each, str | Path)]
    target, summary = CollectionTarget(client, collection), Summary(collection=collection)
    with ledgers.opened(_ledger_path(client, collection)) as ledger:
        info = target.info()
        if info and info.attached:
            raise Invalid(f'"{collection}" is an attached index, and read-only. Pass --collection.')
        if reconcile(target, ledger, info) and sources:
            # The collection was deleted, and its name is being used for something else.
            ledger.clear()
        known = ledger.sources()
        for place in places:
            if place.startswith("file:") and place not in known:
                _check_exists(place)
        chosen = {x: _options(known.get(x), options) for x in (places if sources else known)}
        if not (sources or chosen or (info and (semantic or embedder))):
            raise Invalid(
                f'Collection "{collection}" has no sources to refresh. '
                "Name a file, a folder or a URL."
            )
        if language:
            _choose_language(target, info, check_language(language.lower()))
        with _watching_vectors(target, summary, watch):
            embedded = _embed(target, info, semantic, embedder)
        if records:
            _put_records(target, records, _options(None, options), summary)
        refresh = Refresh(target, ledger, summary, embedded, watch)
        refresh.run(chosen, prune=prune, reread=reread)
    if not (info or language) and (seen := refresh.language()) and seen != ENGLISH:
        hint = f"It seems to be in {seen.title()}, and is searched by English stems."
        summary.notes.append(Remark(collection, f"{hint} {_start_over(collection, seen)}"))
    return summary


def forget_sources(client: Connection, places: Sequence[Place], collection: str) -> Summary:
    """Remove these sources from the collection, with their documents."""
    target, summary = CollectionTarget(client, collection), Summary(collection=collection)
    sources = [_source(place) for place in places]
    with ledgers.opened(_ledger_path(client, collection)) as ledger:
        known = ledger.sources()
        if unknown := [source for source in sources if source not in known]:
            listed = ", ".join(map(shown, known)) or "none"
            raise Invalid(f'{shown(unknown[0])} is not a source of "{collection}": {listed}.')
        reconcile(target, ledger, target.info())
        Refresh(target, ledger, summary, False, lambda progress: None).forget(sources)
    return summary


def forget(client: Connection, collection: str) -> None:
    """Drop all that is remembered of a deleted collection."""
    if (path := _ledger_path(client, collection)).exists():
        with ledgers.opened(path) as ledger:
            ledger.clear()


def files(client: Connection, collection: str, *, failed: bool = False) -> Iterator[SourceFile]:
    """The files that were ingested from this machine, and then those in the drop folder."""
    if (path := _ledger_path(client, collection)).exists():
        with ledgers.opened(path, exclusive=False) as ledger:
            for origin, whole, documents, error in ledger.files():
                if error or not failed:
                    yield SourceFile(
                        file=shown(origin),
                        status="failed" if error else "done" if whole else "waiting",
                        documents=documents,
                        error=error,
                    )
    if client.hosted:
        route = f"/v1/collections/{segment(collection)}/files"
        for page in client.api.pages(route, SourceFiles, {"failed": str(failed).lower()}):
            yield from page.files


def collection_for(places: Iterable[Place]) -> str:
    """A name for the collection that holds these sources and no others."""
    sources = sorted({_source(place) for place in places})
    # Another machine's /home/me/docs is another folder, though it may use the same index.
    digest = hashlib.sha256("\n".join([os.uname().nodename, *sources]).encode()).hexdigest()
    last = shown(sources[0]).rstrip("/").rpartition("/")[2]
    return "-".join(["docs", *re.findall(r"[a-z0-9]+", last.lower()[:30]), digest[:10]])


def mirrored(client: Connection, collection: str) -> list[str]:
    """The collection's sources if `collection_for` gave it its name, and otherwise none."""
    if not (path := _ledger_path(client, collection)).exists():
        return []
    with ledgers.opened(path, exclusive=False) as ledger:
        sources = list(ledger.sources())
    return sources if sources and collection_for(sources) == collection else []


def _source(place: Place) -> str:
    """A source's one name: its URL."""
    text = str(place)
    if not text.strip():
        raise Invalid("A source is empty. Name a file, a folder or a URL.")
    if isinstance(place, Path) or not re.match(r"[A-Za-z][A-Za-z0-9+]*://", text):
        return Path(os.path.realpath(os.path.expanduser(text))).as_uri()  # noqa: PTH111
    if text.startswith("file:///"):
        return _source(path_of(text))
    from sac_ingest.web.addresses import resolve

    if url := resolve(text):
        return url
    raise Invalid("A URL must start with http:// or https://, name a host, and hold no password.")


def _check_exists(source: str) -> None:
    if not os.path.lexists(path_of(source)):
        raise Invalid(f"There is no file or folder {shown(source)}. A URL starts with https://.")


def _options(remembered: Options | None, given: dict[str, Any]) -> Options:
    try:
        options = msgspec.convert(
            {**msgspec.to_builtins(remembered or Options()), **given}, Options
        )
        codecs.lookup(options.encoding or "utf-8")
    except msgspec.ValidationError as error:
        names = ", ".join(Options.__struct_fields__)
        raise Invalid(
            f"{error}. The options are prune, reread, language, semantic, embedder, {names}."
        ) from None
    except LookupError:
        raise Invalid(f'No encoding is named "{options.encoding}". Try cp1252.') from None
    return options


def _ledger_path(client: Connection, collection: str) -> Path:
    name = hashlib.sha256(f"{client.address}\n{collection}".encode()).hexdigest()
    return client.home / "sources" / f"{name[:24]}.db"


def _choose_language(target: CollectionTarget, info: CollectionInfo | None, language: str) -> None:
    if not info:
        target.create(language)
    elif info.language != language:
        raise Invalid(
            f'Collection "{info.name}" is in {info.language.title()}, and keeps that language. '
            + _start_over(info.name, language)
        )


def _start_over(collection: str, language: str) -> str:
    return (
        f"For {language.title()}, ingest with --language {language} into a new collection, "
        f"or after `sac collections delete {collection}`."
    )


def _embed(
    target: CollectionTarget, info: CollectionInfo | None, semantic: bool, embedder: str | None
) -> bool:
    """Whether the collection has vectors."""
    own = info.embedder if info else None
    if embedder or (semantic and not own):
        target.embed(embedder or DEFAULT_EMBEDDER)
    elif info and own and info.unembedded:
        target.put([], own)
    return bool(own or semantic or embedder)


@contextmanager
def _watching_vectors(target: CollectionTarget, summary: Summary, watch: Watch) -> Iterator[None]:
    """Report progress from a thread, since embedding a collection is one long call."""
    ended = threading.Event()

    def look() -> None:
        while not ended.wait(LOOK_SECONDS):
            with suppress(SacError):
                if (info := target.info()) and info.embedder:
                    watch(Progress(None, info.documents - info.unembedded, info.documents, summary))

    looker = threading.Thread(target=look, daemon=True)
    looker.start()
    try:
        yield
    finally:
        ended.set()
    looker.join()


def _put_records(
    target: CollectionTarget,
    records: list[dict[str, Any] | Document],
    options: Options,
    summary: Summary,
) -> None:
    if wrong := [each for each in records if not isinstance(each, dict | Document)]:
        raise Invalid(
            f"A source is a path, a URL, a dict or a Document, not a {type(wrong[0]).__name__}. "
            "To pass a list of them, write ingest(*sources)."
        )
    try:
        plain = msgspec.to_builtins([x for x in records if isinstance(x, dict)], str_keys=True)
    except (TypeError, RecursionError) as error:
        raise Invalid(f"A record holds what JSON cannot: {error}.") from None
    documents, notes = documents_from(plain, options)
    summary.notes += [Remark("records", note) for note in notes]
    for batch in batches([*documents, *(x for x in records if isinstance(x, Document))]):
        summary.count(written := target.put(batch))
        summary.failed += [Remark(each, reason) for each, reason in written.failed.items()]
