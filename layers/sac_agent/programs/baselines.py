"""The last good run of a program, for one scope and one set of parameters. It outlives the run."""

import re
from collections import Counter
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sac_agent.programs.store import Program, digest, view_digest
from sac_agent.stores.port import ABSENT, Store, decode
from sac_sdk.errors import Conflict
from sac_sdk.filters import View
from sac_sdk.messages.mapping import PagesKept
from sac_sdk.rows import Row

FORMAT = 1
PREFIX = "baselines/"
_OWN_KEY = re.compile(r"/[0-9a-f]+\.json$")  # and not of what is kept beside a baseline
Layout = list[str]


class Page(Struct, array_like=True):
    """A document that the run read."""

    digest: str
    gave_rows: bool


class Source(Struct, kw_only=True):
    """A site or a folder. Its layouts are remembered through runs that read none of it."""

    read: int = 0
    gave_rows: int = 0
    fruitful: list[Layout] = []  # of documents that gave rows
    barren: list[Layout] = []
    prefix: str = ""  # of the documents that gave rows


class Baseline(Struct, kw_only=True):
    format: int = FORMAT
    run: str
    created: float
    rows: list[Row]
    pages: dict[str, Page]
    sources: dict[str, Source]
    rejected: int = 0  # rows that `emit` refused
    rejected_sources: dict[str, int] | None = None  # the first release kept only their number
    ids: dict[str, str] = {}  # by source, where its address does not show it
    mapped: list[PagesKept] = []  # where `mapped_pages` keeps the rest of the documents read
    read_in_part: bool = False  # by `find` or `review`
    reported: str | None = None  # the latest run since that found drift, or more rejected rows

    def has_rejections(self, rejected: Counter[str]) -> bool:
        """Whether these, counted by source, were all rejected in this run too."""
        if self.rejected_sources is None:
            return rejected.total() <= self.rejected
        return rejected <= Counter(self.rejected_sources)

    def layouts_only(self) -> "Baseline":
        """For a run with other parameters, which need not give rows where this one did."""
        pages = {name: Page(page.digest, gave_rows=False) for name, page in self.pages.items()}
        return replace(self, rows=[], pages=pages)


def key_of(program: Program, view: View, params: dict[str, Any]) -> str:
    return f"{PREFIX}{program.place}/{digest([view_digest(view), params])}.json"


def load(store: Store, key: str) -> Baseline | None:
    stored = store.get(key)
    return _read(stored.data) if stored else None


def advance(store: Store, key: str, baseline: Baseline) -> None:
    """Store it, unless a run that began later has stored its own."""
    while True:
        stored = store.get(key)
        old = _read(stored.data) if stored else None
        if old and old.created > baseline.created:
            return _delete_parts(store, baseline, standing=old)
        with suppress(Conflict):
            data = msgspec.json.encode(baseline)
            store.put(key, data, expect=stored.version if stored else ABSENT)
            return _delete_parts(store, old, standing=baseline)


def _delete_parts(store: Store, replaced: Baseline | None, standing: Baseline) -> None:
    needed = {part.key for part in standing.mapped}
    for key in {part.key for part in (replaced.mapped if replaced else [])} - needed:
        store.delete(key)


def note_report(store: Store, key: str, run_id: str, since: str) -> None:
    """Keep which run a plain `accept` will mean, unless the baseline has moved on meanwhile."""
    while (stored := store.get(key)) and (baseline := _read(stored.data)).run == since:
        with suppress(Conflict):
            data = msgspec.json.encode(replace(baseline, reported=run_id))
            store.put(key, data, expect=stored.version)
            return


def runs(store: Store) -> set[str]:
    """Those that any baseline names."""
    keys = (key for key in store.keys(PREFIX) if _OWN_KEY.search(key))
    every = filter(None, (load(store, key) for key in keys))
    return {run for baseline in every for run in (baseline.run, baseline.reported) if run}


def forget(store: Store, program: Program) -> None:
    for key in list(store.keys(f"{PREFIX}{program.place}/")):
        store.delete(key)


def _read(data: bytes) -> Baseline:
    return decode(data, Baseline, "A saved program's baseline", FORMAT)
