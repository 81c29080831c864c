"""What a run read, source by source, beside what the last good run read."""

import os.path
from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote, urlsplit

from sac_agent.programs.baselines import Baseline, Layout, Page, Source
from sac_agent.programs.known_layouts import PAGE, is_plain, split
from sac_agent.programs.limits import KNOWN_LAYOUTS
from sac_agent.programs.store import digest
from sac_agent.runs.ledger import Ledger
from sac_sandbox.port import Sandbox
from sac_sdk.documents import qualified
from sac_sdk.filters import View
from sac_sdk.rows import sources_of
from sac_sdk.web import WEB_DIGEST

BATCH = 2_000
NO_URL = "documents with no URL"


class Survey:
    def __init__(
        self, sandbox: Sandbox, view: View, ledger: Ledger, old: Baseline | None, web: list[bytes]
    ) -> None:
        self._sandbox, self.view, self._web = sandbox, view, {"traffic": web} if web else {}
        self.pages = old.pages if old else {}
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
        gave = {name for name, page in self.pages.items() if page.gave_rows}
        # A web page that is no longer among the hits is a change in the web, and no drift.
        left = {name for name in gave - self.read if self.pages[name].digest.startswith(WEB_DIGEST)}
        self.lost = gave - self.giving - left
        self.by_source: defaultdict[str, list[str]] = defaultdict(list)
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

    def query(self, name: str, **arguments: Any) -> Any:
        return self._sandbox.query(self.view, name, arguments | self._web)

    def layouts_of(self, names: list[str]) -> dict[str, Layout]:
        """A plain layout names its document, so two versions of it do not pass for a template."""
        return {
            name: [*layout, PAGE + digest(name)[:8]] if is_plain(layout) else layout
            for name, layout in self._each("layouts", names).items()
        }

    def is_on_the_web(self, source: str) -> bool:
        digests = (self.digests.get(name, "") for name in self.by_source[source])
        return any(digest.startswith(WEB_DIGEST) for digest in digests)

    def is_unchanged(self, name: str) -> bool:
        return name in self.pages and self.pages[name].digest == self.digests.get(name)

    def source(self, source: str) -> Source:
        """Its counts in this run, and its layouts in this run and the earlier ones."""
        old = self.sources.get(source, Source())
        read = [name for name in self.by_source.get(source, []) if name in self.read]
        giving = [name for name in read if name in self.giving]
        barren = [name for name in read if name not in self.giving]
        folders = [*map(folder_of, giving), *filter(None, [old.prefix])]
        return Source(
            read=len(read),
            gave_rows=len(giving),
            fruitful=_latest(old.fruitful, map(self.layouts.get, giving)),
            barren=_latest(old.barren, map(self.layouts.get, barren)),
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


def _latest(old: list[Layout], new: Iterable[Layout | None]) -> list[Layout]:
    distinct = dict.fromkeys(map(tuple, reversed([*old, *filter(None, new)])))
    kinds = split([list(layout) for layout in distinct])
    return [layout for kind in kinds for layout in kind[:KNOWN_LAYOUTS][::-1]]
