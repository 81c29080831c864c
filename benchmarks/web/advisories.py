"""The advisories as a web at their own URLs, behind a provider that gives ranked results only."""

import html
import shlex
import ssl
import tempfile
import threading
import time
import zlib
from contextlib import suppress
from datetime import date, timedelta
from itertools import count
from pathlib import Path

import trustme
from markdown_it import MarkdownIt

from benchmarks.measure import documents
from benchmarks.web import inventory
from sac_sdk.documents import Document
from sac_sdk.filters import Filters, View, site_of
from sac_sdk.index.port import Collection, Query
from sac_sdk.index.sqlite import SqliteIndex
from sac_web.providers import PROVIDERS
from tests.fixtures.web import Answer, Listing, LoopbackWeb, Wanted

PAGE_SECONDS, SEARCH_SECONDS = 0.2, 0.3
GONE, BROKEN, BUSY = 20, 5, 50  # in 1,000 pages: 404, 500, and 429 at every other request
BUSY_SEARCHES = 12  # one in this many gets 429
TOO_MANY = Answer(status=429, headers={"Retry-After": 1})
MARKDOWN = MarkdownIt("commonmark", {"breaks": True, "html": False}).enable("table")


class AdvisoryWeb(LoopbackWeb):
    most = 20  # hits for a query

    def __init__(
        self, pages: dict[str, Document], index: Collection, spared: set[str], tls: ssl.SSLContext
    ) -> None:
        super().__init__(tls)
        self.documents, self.index, self.spared = pages, index, spared
        self.searches, self.refused = count(1), set()

    def rank(self, wanted: Wanted) -> list[Listing]:
        time.sleep(SEARCH_SECONDS)
        filters = Filters(
            site=wanted.sites or None,
            exclude_site=wanted.excluded or None,
            after=wanted.first,
            before=wanted.last and str(date.fromisoformat(wanted.last) + timedelta(days=1)),
        )
        [hits] = self.index.search([Query(text=wanted.text, filters=filters, limit=self.most)])
        return [Listing(hit["url"], hit["title"], hit["snippet"], hit["published"]) for hit in hits]

    def failure(self) -> Answer | None:
        return None if next(self.searches) % BUSY_SEARCHES else TOO_MANY

    def page(self, url: str) -> Answer:
        time.sleep(PAGE_SECONDS)
        document, lot = self.documents.get(url), zlib.crc32(url.encode()) % 1_000
        is_alive = lot >= GONE + BROKEN or url in self.spared
        if document is None or not is_alive:
            return Answer(status=500 if document and lot >= GONE else 404)
        if lot >= 1_000 - BUSY:
            self.refused ^= {url}
            if url in self.refused:
                return TOO_MANY
        dated = f'<meta name="date" content="{document.published}">' if document.published else ""
        head = f"<title>{html.escape(document.title)}</title>{dated}"
        return Answer(f"<head>{head}</head><main>{MARKDOWN.render(document.text)}</main>")


def serve(folder: Path, provider: str) -> None:
    pages = {document.url: document for document in documents("advisories")}
    folder.mkdir(parents=True, exist_ok=True)
    needed = inventory.write(folder)
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(*{site_of(url) for url in pages}).configure_cert(tls)
    authority.cert_pem.write_to_path(folder / "authority.pem")
    with tempfile.TemporaryDirectory() as scratch:
        index = SqliteIndex(Path(scratch, "index.db"))
        index.put("web", pages.values())
        with AdvisoryWeb(pages, index.open(View("web")), needed, tls) as web:
            web.most = PROVIDERS[provider].most_hits
            settings = web.environment(provider) | {"SSL_CERT_FILE": folder / "authority.pem"}
            text = "".join(f"export {name}={shlex.quote(str(x))}\n" for name, x in settings.items())
            (folder / "web.env").write_text(text)
            print(
                f"{text}# Also in {folder / 'web.env'}. Serving {len(pages):,} pages.", flush=True
            )
            with suppress(KeyboardInterrupt):
                threading.Event().wait()
