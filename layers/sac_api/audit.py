"""Which key ran what, and which documents it cited. The records outlive their runs."""

from collections.abc import Iterator
from datetime import UTC, datetime

import msgspec

from sac_agent.engine import Engine
from sac_agent.run import Run
from sac_agent.stores.port import Store, decode
from sac_api import limits
from sac_api.schemas import AuditRecord
from sac_sdk.documents import qualified
from sac_sdk.rows import sources_of

FORMAT = 1
PREFIX = "audit/"
_END_OF_TIME = 10**14  # in milliseconds; counting down from it lists the newest first


class _Stored(msgspec.Struct):
    format: int
    record: AuditRecord


def record(engine: Engine, run: Run) -> None:
    request = run.request
    sources = [qualified(citation.collection, citation.url) for citation in run.citations]
    for row in engine.rows(run) if run.row_count else []:
        sources += sources_of(row)
    cited = list(dict.fromkeys(sources))
    entry = AuditRecord(
        run=run.id,
        key_id=request.owner,
        created=datetime.fromtimestamp(run.created, UTC),
        collection=request.view.collection,
        collections=request.view.collections,
        scope=request.view.forced,
        question=request.question,
        program=request.program,
        code=request.code,
        status=run.status,
        total_tokens=run.usage.total_tokens,
        cited=cited[: limits.AUDIT_SOURCES],
        cited_count=len(cited),
    )
    name = f"{_END_OF_TIME - int(run.created * 1000):014d}-{run.id}.json"
    engine.store.put(PREFIX + name, msgspec.json.encode(_Stored(FORMAT, entry)))


def records(store: Store, after: str | None) -> Iterator[tuple[str, AuditRecord]]:
    """Newest first, each with the cursor that leads past it."""
    for path in store.keys(PREFIX, PREFIX + after if after else ""):
        if stored := store.get(path):
            entry = decode(stored.data, _Stored, "This audit record", FORMAT).record
            yield path.removeprefix(PREFIX), entry
