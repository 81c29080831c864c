"""The pages and snippets that a run has had from the web, as sources for its rows."""

from collections import defaultdict
from functools import cached_property
from typing import Any

import msgspec

from sac_sdk.documents import Record
from sac_sdk.errors import Invalid
from sac_sdk.messages.web import Search, Traffic, Visit, WebAccess, page_of, unpacked, urls_in


class NotFetched(Invalid):
    """These are hits whose pages the program needs, and has not asked for yet."""

    def __init__(self, urls: list[str]) -> None:
        super().__init__(f"{urls[0]} has not been fetched")
        self.urls = urls


class Page(dict[str, Any]):
    """A document from the web: a page, or only what a search showed of one."""

    def __init__(self, document: Record, time: str, *, is_snippet: bool = False) -> None:
        super().__init__(document)
        self.time, self.is_snippet = time, is_snippet


class KeptPages:
    def __init__(self, access: WebAccess) -> None:
        self.access = access
        self._versions: dict[str, list[Page]] = {}

    def versions(self, url: str) -> list[Page]:
        """Each text that the run has had for this URL: pages and then snippets, newest first."""
        if not self.access.traffic:
            return []
        if (url := page_of(url)) not in self._versions:
            pages = [Page(unpacked(v.document), v.time) for v in self._visits[url] if v.document]
            snippets = {
                (hit["title"], hit["snippet"]): Page(
                    _as_document(hit), search.time, is_snippet=True
                )
                for search, hit in self._hits[url]
            }
            self._versions[url] = pages[::-1] + list(snippets.values())[::-1]
        return self._versions[url]

    def find(self, url: str) -> Page | None:
        return next(iter(self.versions(url)), None)

    def was_fetched(self, url: str) -> bool:
        return any(visit.document for visit in self._visits[page_of(url)])

    def was_tried(self, url: str) -> bool:
        return bool(self._visits[page_of(url)])

    def unmentioned(self, urls: list[str]) -> list[str]:
        """Those that the caller did not write, and that no result or page holds whole."""
        left = {url for url in urls if not (self._hits[url] or self.was_fetched(url))}
        for batch in self._traffic:
            left -= set(batch.given)
            for search in batch.searches if left else []:
                left -= urls_in("\n".join(hit["snippet"] for hit in search.hits))
            for visit in batch.visits:
                if left and visit.document:
                    page = unpacked(visit.document)
                    left -= {*page["links"], *urls_in(page["text"])}
        return [url for url in urls if url in left]

    @cached_property
    def _traffic(self) -> list[Traffic]:
        return [msgspec.msgpack.decode(data, type=Traffic) for data in self.access.traffic]

    @cached_property
    def _visits(self) -> defaultdict[str, list[Visit]]:
        found = defaultdict(list)
        for batch in self._traffic:
            for visit in batch.visits:
                for url in {visit.url, visit.final_url}:
                    found[url].append(visit)
        return found

    @cached_property
    def _hits(self) -> defaultdict[str, list[tuple[Search, Record]]]:
        found = defaultdict(list)
        for batch in self._traffic:
            for search in batch.searches:
                for hit in search.hits:
                    found[hit["url"]].append((search, hit))
        return found


def is_snippet(document: Record | None) -> bool:
    return isinstance(document, Page) and document.is_snippet


def _as_document(hit: Record) -> Record:
    names = ("id", "url", "site", "title", "published")
    return {name: hit[name] for name in names} | {"text": hit["snippet"]}
