"""People's verdicts on cells. They are kept with the collection, apart from any run.

A verdict is filed under a digest of what the person judged: the question, the value and its quotes.
So any run that shows the same cell shows the verdict, and a cell that has changed has none.
A row from the web, or a computed one, has no document whose scope could guard its verdicts. Those
are kept with the key that started the run, as if that were their collection.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_random

from sac_agent.run import Run
from sac_agent.stores.port import ABSENT, Store, decode
from sac_api import keys
from sac_api.http.routing import ApiCall
from sac_api.runs import views
from sac_api.schemas import Verdict
from sac_sdk import limits as sdk_limits
from sac_sdk.errors import Conflict, Invalid, NotFound
from sac_sdk.rows import Backed, sources_of

FORMAT = 1
PREFIX = "verdicts/"
_OF_KEY = "_key-"  # no collection's name begins so


class _Entry(Struct, kw_only=True, omit_defaults=True):
    verdict: Literal["confirmed", "corrected"]
    value: Any = None
    key_id: str
    by: str
    at: datetime
    text: str | None = None  # a digest of the document, which is the evidence if there is no quote


class _Shard(Struct):
    """A sixteenth of a collection's verdicts: few objects to read, and each small to write."""

    format: int = FORMAT
    documents: dict[str, dict[str, _Entry]] = {}  # by document's id, then by cell's digest


class _Cell(NamedTuple):
    row: int
    column: str
    collection: str
    document: str
    digest: str
    rests_on_text: bool


def of_run(call: ApiCall, run: Run) -> list[Verdict]:
    store, backed = call.services.store, views.backed(call, run)
    places = {place for each in backed if (place := _place(run, each))}
    paths = [path for name in {name for name, _ in places} for path in store.keys(_folder(name))]
    with ThreadPoolExecutor(8) as pool:
        shards = dict(zip(paths, pool.map(lambda path: _load(store, path)[0], paths), strict=True))
    judged = {
        place: entries
        for place in places
        if (entries := shards.get(_path(*place), _Shard()).documents.get(place[1]))
    }
    found = [
        (cell, entry)
        for cell in _cells(run, backed, judged.__contains__)
        if (entry := judged[cell.collection, cell.document].get(cell.digest))
    ]
    # A document may have left a filter's scope since the run.
    unsure = {cell for cell, entry in found if entry.text or call.caller.forced}
    texts = _text_digests(call, list(unsure))

    def holds(cell: _Cell, entry: _Entry) -> bool:
        text = texts.get((cell.collection, cell.document))
        return cell not in unsure or (text is not None and entry.text in (None, text))

    return [_shown(cell, entry) for cell, entry in found if holds(cell, entry)]


def give(
    call: ApiCall,
    run: Run,
    row: int,
    column: str,
    verdict: Literal["confirmed", "corrected"],
    value: object,
) -> Verdict:
    cell, store = _cell_at(call, run, row, column), call.services.store
    text = _text_digest(call, cell)
    entry = _Entry(
        verdict=verdict,
        value=value,
        key_id=call.caller.id,
        by=keys.name_of(store, call.caller.id),
        at=datetime.now(UTC).replace(microsecond=0),
        text=text if cell.rests_on_text else None,
    )
    _change(
        store,
        _path(cell.collection, cell.document),
        lambda documents: documents.setdefault(cell.document, {}).update({cell.digest: entry}),
    )
    return _shown(cell, entry)


def withdraw(call: ApiCall, run: Run, row: int, column: str) -> None:
    cell = _cell_at(call, run, row, column)
    _text_digest(call, cell)
    _change(
        call.services.store,
        _path(cell.collection, cell.document),
        lambda documents: documents.get(cell.document, {}).pop(cell.digest, None),
    )


def forget(store: Store, collection: str, documents: Iterable[str] | None = None) -> None:
    """Delete the verdicts on these documents, or on all."""
    paths = set(store.keys(_folder(collection)))
    if documents is None:
        for path in paths:
            store.delete(path)
        return
    gone = set(documents)
    for path in paths & {_path(collection, each) for each in gone}:
        _change(store, path, lambda held: [held.pop(each) for each in gone & held.keys()])


def _place(run: Run, backed: Backed) -> tuple[str, str] | None:
    """The row's collection and document. One without evidence has none."""
    row, evidence = backed
    if evidence is None:
        return None
    if evidence.document is None or evidence.fetched:
        among = [] if evidence.fetched else run.request.view.collections
        return f"{_OF_KEY}{run.request.owner}", _digest([among, sorted(sources_of(row))])
    return evidence.collection or run.request.view.collection, evidence.document


def _cells(
    run: Run, backed: list[Backed], wanted: Callable[[tuple[str, str]], bool]
) -> Iterator[_Cell]:
    places = [_place(run, each) for each in backed]
    rows_from = Counter(places)
    questions = {each.column: each.question for each in run.coverage}
    for number, ((row, evidence), place) in enumerate(zip(backed, places, strict=True)):
        if not (evidence and place and wanted(place)):
            continue
        # Rows of one document may have the same cell, and only their other cells tell them apart.
        others = {name: row.get(name) for name in evidence.cells if rows_from[place] > 1}
        for name, cell in evidence.cells.items():
            quotes = [row["quote"][at] for at in cell.quotes]
            judged = [name, questions.get(name), row.get(name), quotes, cell.state, others]
            # With no quote, the evidence is the page as it was fetched.
            digest = _digest(judged + [evidence.fetched] * bool(evidence.fetched and not quotes))
            yield _Cell(number, name, *place, digest, rests_on_text=not quotes)


def _cell_at(call: ApiCall, run: Run, row: int, column: str) -> _Cell:
    if run.ended is None:
        raise Conflict("This run's rows may still change. Wait until it has ended.")
    backed = views.backed(call, run)
    place = _place(run, backed[row]) if row < len(backed) else None
    for cell in _cells(run, backed, lambda each: each == place):
        if (cell.row, cell.column) == (row, column):
            return cell
    raise Invalid("There is no such cell with evidence. Rows count from 0.")


def _text_digest(call: ApiCall, cell: _Cell) -> str:
    text = _text_digests(call, [cell]).get((cell.collection, cell.document))
    if text is None:
        raise NotFound("This row's document is not in the collection, so it takes no verdict.")
    return text


def _text_digests(call: ApiCall, cells: list[_Cell]) -> dict[tuple[str, str], str]:
    """Of those of the cells' documents that the caller can see now."""
    digests: dict[tuple[str, str], str] = {}
    for name in {cell.collection for cell in cells}:
        ids = sorted({cell.document for cell in cells if cell.collection == name})
        if name.startswith(_OF_KEY):
            digests |= {(name, document): document for document in ids}
            continue
        for start in range(0, len(ids), sdk_limits.READ_DOCUMENTS):
            some = {"sources": ids[start : start + sdk_limits.READ_DOCUMENTS]}
            found = call.services.sandbox.query(call.caller.view(name), "digests", some)
            digests |= {(name, document): digest for document, digest in found.items()}
    return digests


@retry(
    retry=retry_if_exception_type(Conflict),
    stop=stop_after_attempt(12),
    wait=wait_random(0, 0.2),
    reraise=True,
)
def _change(
    store: Store, path: str, edit: Callable[[dict[str, dict[str, _Entry]]], object]
) -> None:
    shard, version = _load(store, path)
    edit(shard.documents)
    store.put(path, msgspec.json.encode(shard), expect=version)


def _load(store: Store, path: str) -> tuple[_Shard, str]:
    if stored := store.get(path):
        return decode(stored.data, _Shard, "A file of verdicts", FORMAT), stored.version
    return _Shard(), ABSENT


def _shown(cell: _Cell, entry: _Entry) -> Verdict:
    return Verdict(cell.row, cell.column, entry.verdict, entry.value, entry.by, entry.at)


def _folder(collection: str) -> str:
    return f"{PREFIX}{collection}/"


def _path(collection: str, document: str) -> str:
    return f"{_folder(collection)}{_digest(document)[0]}.json"


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:32]
