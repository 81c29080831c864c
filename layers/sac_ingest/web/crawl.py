"""Looks through a page, a sitemap or a feed, and never leaves its site."""

import hashlib
import mimetypes
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from fnmatch import fnmatch
from pathlib import Path

import httpx2
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sac_ingest import formats, limits
from sac_ingest.file import File
from sac_ingest.options import Options
from sac_ingest.sources.origins import Failed, Finding, Found, Recall, Skipped, Unseen
from sac_ingest.web import listings
from sac_ingest.web.addresses import resolve, site
from sac_ingest.web.fetcher import Fetcher, Halt
from sac_ingest.web.listings import Entry, Link
from sac_ingest.web.replies import conditions_of, file_name
from sac_sdk.errors import SacError, Unavailable

_MEDIA = ("image/", "audio/", "video/", "font/", "application/zip", "application/x-tar")


class Memo(Struct, kw_only=True, omit_defaults=True):
    """All that is needed to go on from a page that has not changed."""

    digest: str
    conditions: dict[str, str] = {}
    kind: str | None = None  # "sitemap" or "feed"
    links: list[Link] = []


class _Stop(Struct):
    link: Link
    by_way_of: tuple[str, ...] = ()  # redirects


def crawl(source: str, options: Options, recall: Recall) -> Iterator[Finding]:
    """A found file is there only until the next finding is asked for."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Fetcher(Path(folder, "page"), options.delay)) as fetcher,
    ):
        yield from _Crawl(source, options, recall, fetcher).run()


class _Crawl:
    def __init__(self, source: str, options: Options, recall: Recall, fetcher: Fetcher) -> None:
        self.source, self.options, self.recall, self.fetcher = source, options, recall, fetcher
        self.site = site(source)
        self.queue = deque([_Stop(Link(source))])
        self.met = {source}

    def run(self) -> Iterator[Finding]:
        most, fetched, failures = self.options.max_pages or limits.PAGES, 0, 0
        while self.queue:
            stop = self.queue.popleft()
            url = stop.link.url
            try:
                if not self.fetcher.allows(url):
                    yield from self._pass_over(stop, "The site's robots.txt does not allow it.")
                    continue
                if failures == limits.FAILURES_IN_A_ROW:
                    raise Halt(f"Stopped after {failures} pages in a row failed. Try later.")
                if fetched == most:
                    raise Halt(
                        f"Stopped at {most:,} pages, with {len(self.queue) + 1:,} more to go. "
                        "Raise --max-pages, or leave some out with --exclude."
                    )
                fetched += 1
                yield from self._visit(stop)
                failures = 0
            except Halt as error:
                yield from (Failed(url, str(error)), Unseen())
                return
            except SacError as error:
                failures += isinstance(error, Unavailable)
                yield from (Failed(url, str(error)), Unseen())

    def _visit(self, stop: _Stop) -> Iterator[Finding]:
        url = stop.link.url
        known = self.recall(url)
        memo = msgspec.json.decode(known, type=Memo) if known else None
        reply = self.fetcher.get(url, memo.conditions if memo else {})
        status = f"The site answered {reply.status_code} {reply.reason_phrase}."
        if known and memo and reply.status_code == 304:
            yield Found(url, known)
            yield from self._go_on(url, memo)
        elif reply.has_redirect_location:
            yield from self._redirect(stop, reply)
        elif reply.status_code in (404, 410) and not self._leads_the_way(stop, memo):
            yield Skipped(url, status)
        elif reply.status_code != 200:
            yield from (Failed(url, status), Unseen())
        else:
            yield from self._read(stop, reply)

    def _leads_the_way(self, stop: _Stop, memo: Memo | None) -> bool:
        """Whether losing it hides other pages, or shows a mistake, more than it shows a removal."""
        if memo is None:
            return self._is_start(stop) or ".xml" in stop.link.url
        return memo.kind is not None or (self._is_start(stop) and self.options.follow)

    def _is_start(self, stop: _Stop) -> bool:
        return self.source in (stop.link.url, *stop.by_way_of[:1])

    def _pass_over(self, stop: _Stop, reason: str) -> Iterator[Finding]:
        url = stop.link.url
        yield Failed(url, reason) if self._is_start(stop) else Skipped(url, reason)
        yield Unseen("" if self._is_start(stop) or self.recall(url) else url)

    def _redirect(self, stop: _Stop, reply: httpx2.Response) -> Iterator[Finding]:
        url, way = stop.link.url, (*stop.by_way_of, stop.link.url)
        moved = resolve(url, reply.headers["location"])
        if not moved or site(moved) != self.site:
            there = moved or "an address that is not http"
            yield from self._pass_over(stop, f"It leads off the site, to {there}.")
        elif moved in way or len(way) > limits.REDIRECTS:
            yield from (Failed(way[0], "It redirects without end."), Unseen())
        else:
            # A passing redirect, as to a sign-in or an apology, does not say that a page has gone.
            if reply.status_code not in (301, 308) and self.recall(url):
                yield Unseen()
            if moved not in self.met:
                self.met.add(moved)
                self.queue.appendleft(_Stop(replace(stop.link, url=moved), way))

    def _read(self, stop: _Stop, reply: httpx2.Response) -> Iterator[Finding]:
        file = self._file(stop.link, reply)
        content = file.path.read_bytes()
        memo = Memo(
            digest=hashlib.sha256(content).hexdigest(),
            conditions=conditions_of(reply.headers),
            kind=listings.kind_of(content[:4096]),
        )
        if memo.kind == "sitemap":
            memo.links = listings.sitemap(file)
        elif memo.kind == "feed":
            for entry in listings.feed(file):
                if entry.link.url and site(entry.link.url) == self.site:
                    memo.links.append(entry.link)
                else:
                    yield self._entry(file, entry)
        elif reason := formats.refusal(file.name):
            yield from self._pass_over(stop, reason)
            return
        elif self.options.follow and formats.extension(file.name) == ".html":
            memo.links = [x for x in listings.page_links(file) if site(x.url) == self.site]
        yield Found(file.url, msgspec.json.encode(memo).decode(), None if memo.kind else file)
        yield from self._go_on(file.url, memo)

    def _file(self, link: Link, reply: httpx2.Response) -> File:
        path = self.fetcher.path
        with path.open("rb") as body:
            packed = body.read(2) == b"\x1f\x8b"
        if packed:
            formats.gunzip(path, unpacked := path.with_name("unpacked"))
            path = unpacked
        options = replace(self.options, encoding=self.options.encoding or reply.charset_encoding)
        return File(
            path=path,
            url=link.url,
            name=file_name(str(reply.url), reply.headers.get("content-type", "")),
            options=options,
            title=link.title,
            published=link.published,
        )

    def _entry(self, feed: File, entry: Entry) -> Found:
        """An entry with no page on this site is taken as the feed has it."""
        origin = f"{feed.url}#{hashlib.sha256(entry.id.encode()).hexdigest()[:16]}"
        path = feed.path.with_name("entry")
        path.write_text(entry.html, "utf-8-sig", errors="replace")
        link = entry.link
        file = File(
            path=path,
            url=link.url or origin,
            name="entry.html",
            title=link.title,
            published=link.published,
        )
        return Found(origin, hashlib.sha256(msgspec.json.encode(entry)).hexdigest(), file)

    def _go_on(self, url: str, memo: Memo) -> Iterator[Finding]:
        if memo.kind == "feed":
            # A feed lists only what is recent.
            yield Unseen()
        elif memo.kind == "sitemap" and not memo.links:
            yield from (Skipped(url, "It lists no pages."), Unseen())
        for link in memo.links:
            if link.url in self.met:
                continue
            self.met.add(link.url)
            path = httpx2.URL(link.url).path
            if site(link.url) != self.site:
                yield Skipped(link.url, "It is on another site.")
            elif any(fnmatch(x, glob) for glob in self.options.exclude for x in (link.url, path)):
                yield Skipped(link.url, "It is excluded.")
            elif (mimetypes.guess_type(path)[0] or "").startswith(_MEDIA):
                yield Skipped(link.url, "It is a picture, a recording or an archive.")
            else:
                self.queue.append(_Stop(link))
