"""What a run has asked of the web, and what came back. Quotes are checked against this record."""

import re
import zlib
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal

import msgspec
from msgspec import Struct

from sac_sdk.documents import Record
from sac_sdk.filters import Filters

URL = re.compile(r"https?://[^\s<>\"`|\\]+")
WEB_DIGEST = "web:"  # starts a page's digest, to tell it from a collection's document
CLOSING = ".,;:!?'*_)]}"


class WebQuery(Struct, omit_defaults=True):
    text: str
    k: int
    filters: Filters


class Search(Struct, kw_only=True, omit_defaults=True):
    query: WebQuery
    time: str
    hits: list[Record] = []
    notes: list[str] = []
    error: str | None = None


VisitResult = Literal[
    "fetched",
    "unchanged",  # the site says that the page is as it was, so the kept copy stands
    "gone",  # the site says that there is no such page
    "refused",  # by one of our guards, or by robots.txt
    "failed",
]


class Visit(Struct, kw_only=True, omit_defaults=True):
    url: str  # as it was asked for, less its fragment
    time: str
    result: VisitResult
    error: str | None = None
    redirects: list[str] = []
    conditions: dict[str, str] = {}  # the headers with which to ask whether it has changed
    document: bytes = b""  # from `packed`
    notes: list[str] = []  # what the reader left out of the document, or chose for it

    @property
    def final_url(self) -> str:
        return self.redirects[-1] if self.redirects else self.url


class Traffic(Struct, kw_only=True, omit_defaults=True):
    """A batch of a run's record."""

    searches: list[Search] = []
    visits: list[Visit] = []
    given: list[str] = []  # the URLs that the caller wrote
    inherited: bool = False  # from the run that this one follows up


class WebAccess(Struct, omit_defaults=True):
    """What a sandbox is told. It reaches no network, so the record comes with each invocation."""

    on: bool = False
    traffic: list[bytes] = []  # each a `Traffic`, decoded only if it is needed


def packed(document: Record) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(document), 1)


def unpacked(data: bytes) -> Record:
    return msgspec.msgpack.decode(zlib.decompress(data), type=Record)


def now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def page_of(url: str) -> str:
    """A fragment is never sent, so URLs that differ only in that are one page."""
    return url.strip().partition("#")[0]


def is_on(host: str | None, sites: Iterable[str]) -> bool:
    return any(f".{host}".endswith(f".{site}") for site in sites)


def urls_in(text: str) -> set[str]:
    """Each URL, with and without the punctuation that may end its sentence."""
    found = set()
    for written in URL.findall(text.replace("](", "] (")):
        url = page_of(written)
        bare = len(url.rstrip(CLOSING))
        found |= {url[:end] for end in range(bare, min(len(url), bare + 3) + 1)} | {url}
    return found
