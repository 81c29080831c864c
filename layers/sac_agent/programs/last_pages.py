"""The pages of a saved program's last good run, so that the next asks only for what has changed."""

import msgspec
from msgspec import Struct

from sac_agent.run import Run
from sac_agent.runs import traffic
from sac_agent.stores.port import Store, decode
from sac_sdk.messages.web import Visit

FORMAT = 1


class LastPages(Struct, kw_only=True):
    format: int = FORMAT
    visits: list[Visit]


def save(store: Store, run: Run, baseline: str) -> None:
    if run.web:
        own = traffic.own_batches(store, run)
        visits = {visit.url: visit for batch in own for visit in batch.visits if visit.conditions}
        store.put(_key(baseline), msgspec.json.encode(LastPages(visits=list(visits.values()))))


def load(store: Store, run: Run) -> list[Visit]:
    from sac_agent.programs.tracking import Tracking  # which imports the engine

    tracking = Tracking.of(run)
    stored = store.get(_key(tracking.baseline)) if tracking else None
    return read(stored.data) if stored else []


def read(data: bytes) -> list[Visit]:
    return decode(data, LastPages, "A saved program's copy of its pages", FORMAT).visits


def _key(baseline: str) -> str:
    return baseline.removesuffix(".json") + "-pages.json"
