"""What a run read, source by source, beside what the last good run read."""

import os.path
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

from sac_agent.programs.baselines import Baseline, Layout, Page, Source
from sac_agent.programs.limits import KNOWN_LAYOUTS
from sac_agent.programs.sources import mapped_pages
from sac_agent.programs.sources.known_layouts import PAGE, KnownLayouts, is_plain, split
from sac_agent.programs.sources.mapped_pages import MappedPage
from sac_agent.programs.store import digest
from sac_agent.runs.ledger import Ledger
from sac_agent.stores.port import Store
from sac_sandbox.port import Sandbox
from sac_sdk.documents import qualified
from sac_sdk.filters import View
from sac_sdk.messages.web import WEB_DIGEST
from sac_sdk.rows import sources_of

BATCH = 2_000
SUSPECTS, SUSPECTS_ALIKE = 50_000, 200  # of `map_docs`: in all, and of one layout in one source
NO_URL = "documents with no URL"


class Survey:
    def __init__(
        self,
        sandbox: Sandbox,
        store: Store,
        view: View,
        ledger: Ledger,
        old: Baseline | None,
        web: list[bytes],
    ) -> None:
        self._sandbox, self.view, self._web = sandbox, view, {"traffic": web} if web else {}
        self._store, self._mapped = store, ledger.pages
        self.pages = dict(old.pages) if old else {}
        self.sources = old.sources if old else {}
        self.giving = {
            source
            for emission in ledger.emissions
            for row in emission.rows
            # A row that only says "not stated" is what a changed layout gives, too.
            if row["quote"] or row["unquoted"]
            for source in sources_of(row)
        }
        self.read = self.giving.union(ledger.read)
        # Most of what `map_docs` read gave no rows and is no surprise, so it is only summed up.
        self.unnamed: defaultdict[str, Source] = defaultdict(Source)
        self.standing_for: Counter[str] = Counter()  # unnamed documents in the same new layout
        self._suspects: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
        self._known: dict[str, KnownLayouts] = {}
        self._room = SUSPECTS if old else 0
        for part in mapped_pages.compared(store, ledger.pages, old.mapped if old else []):
            self._take_in(part)
        gave = {name for name, page in self.pages.items() if page.gave_rows}
        # A web page that is no longer among the hits is a change in the web, and no drift.
        left = {name for name in gave - self.read if self.pages[name].digest.startswith(WEB_DIGEST)}
        self.lost = gave - self.giving - left
        self.by_source: defaultdict[str, list[str]] = defaultdict(
            list, {source: [] for source in self.unnamed}
        )
        for name in sorted(self.read | self.lost):
            self.by_source[source_of(name, view)].append(name)
        self.digests: dict[str, str] = self._each("digests", sorted(self.read | self.lost))
        # The baseline has the layouts of the others already.
        self.layouts = self.layouts_of(
            [
                name
                for name in self.digests
                if not self.is_unchanged(name) or (name in self.giving and name not in gave)
            ]
        )

    def _take_in(self, part: list[MappedPage]) -> None:
        new: defaultdict[str, list[Layout]] = defaultdict(list)
        might_be_drift = cache(self._might_be_drift)
        for name, now, layout, before in part:
            old = self.pages.get(name)
            if name in self.read or (old and old.gave_rows):
                self.read.add(name)
                continue
            source, before = source_of(name, self.view), old.digest if old else before
            if now != before:
                if self._room and might_be_drift(source, tuple(layout), before is None):
                    alike = self._suspects[source, *layout]
                    if len(alike) < SUSPECTS_ALIKE:
                        alike.append(name)
                        self.read.add(name)
                        self.pages |= {name: Page(before, gave_rows=False)} if before else {}
                        self._room -= 1
                        continue
                    self.standing_for[alike[-1]] += 1
                new[source].append(_own(layout, name))
            self.unnamed[source].read += 1
        for source, layouts in new.items():
            self.unnamed[source].barren = _latest(self.unnamed[source].barren, layouts)

    def _might_be_drift(self, source: str, layout: tuple[str, ...], is_new: bool) -> bool:
        """Of a new or changed document that gave no rows. `drift` has the last word."""
        if source not in self.sources:
            return all(other.fruitful for other in self.sources.values())
        if source not in self._known:
            self._known[source] = KnownLayouts(self.sources[source])
        known = self._known[source]
        if not (self.sources[source].fruitful and known.has_template):
            return False
        return not known.has(list(layout), gave_rows=None if is_new else False)

    def query(self, name: str, **arguments: Any) -> Any:
        return self._sandbox.query(self.view, name, arguments | self._web)

    def layouts_of(self, names: list[str]) -> dict[str, Layout]:
        return {name: _own(layout, name) for name, layout in self._each("layouts", names).items()}

    def unread(self, names: Iterable[str]) -> list[str]:
        unnamed = [name for name in names if name not in self.read]
        return mapped_pages.unread(self._store, self._mapped, unnamed)

    def is_on_the_web(self, source: str) -> bool:
        digests = (self.digests.get(name, "") for name in self.by_source[source])
        return any(digest.startswith(WEB_DIGEST) for digest in digests)

    def is_unchanged(self, name: str) -> bool:
        return name in self.pages and self.pages[name].digest == self.digests.get(name)

    def source(self, source: str) -> Source:
        """Its counts in this run, and its layouts in this run and the earlier ones."""
        old, unnamed = self.sources.get(source, Source()), self.unnamed.get(source, Source())
        read = [name for name in self.by_source.get(source, []) if name in self.read]
        giving = [name for name in read if name in self.giving]
        barren = [name for name in read if name not in self.giving]
        folders = [*map(folder_of, giving), *filter(None, [old.prefix])]
        return Source(
            read=len(read) + unnamed.read,
            gave_rows=len(giving),
            fruitful=_latest(old.fruitful, map(self.layouts.get, giving)),
            barren=_latest(old.barren, [*unnamed.barren, *map(self.layouts.get, barren)]),
            prefix="" if self.view.split(source)[1] == NO_URL else os.path.commonprefix(folders),  # noqa: RUF071
        )

    def for_baseline(self) -> tuple[dict[str, Page], dict[str, Source]]:
        found = [name for name in sorted(self.read) if name in self.digests]
        pages = {name: Page(self.digests[name], name in self.giving) for name in found}
        return pages, {name: self.source(name) for name in [*self.sources, *self.by_source]}

    def _each(self, query: str, names: list[str]) -> dict[str, Any]:
        """By name, for the documents that are still there. No text leaves the sandbox."""
        found: dict[str, Any] = {}
        for start in range(0, len(names), BATCH):
            found |= self.query(query, sources=names[start : start + BATCH])
        return found


def folder_of(document: str) -> str:
    return document.rstrip("/").rpartition("/")[0] + "/"


def source_of(document: str, view: View) -> str:
    """The site of a page, or the folder of a file. Each collection has its own."""
    collection, address = view.split(document)
    return qualified(collection, _place_of(address))


def _place_of(document: str) -> str:
    try:
        url = urlsplit(document)
    except ValueError:
        return NO_URL
    if url.scheme in ("file", "s3"):
        folder = unquote(url.path).rpartition("/")[0] or "/"
        return f"s3://{url.netloc}{folder}" if url.scheme == "s3" else folder
    return url.netloc.rpartition("@")[2].lower() or NO_URL


def _own(layout: Layout, name: str) -> Layout:
    """A plain layout names its document, so two versions of it do not pass for a template."""
    return [*layout, PAGE + digest(name)[:8]] if is_plain(layout) else layout


def _latest(old: list[Layout], new: Iterable[Layout | None]) -> list[Layout]:
    distinct = dict.fromkeys(map(tuple, reversed([*old, *filter(None, new)])))
    kinds = split([list(layout) for layout in distinct])
    return [layout for kind in kinds for layout in kind[:KNOWN_LAYOUTS][::-1]]
