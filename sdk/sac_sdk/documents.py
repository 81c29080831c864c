"""A document as it is written, and as programs see it."""

import hashlib
import zlib
from collections.abc import Container
from typing import Any

import msgspec
from msgspec import Struct

Scalar = str | int | float | bool
Value = Scalar | list[Scalar]

# What a program sees: id, url, site, title, published, first_seen, changed and the user's own
# fields, side by side; then `text` in a whole document, or `score` and `snippet` in a hit.
Record = dict[str, Any]

# Separates the pages of a paged document. It is white space, so a quote may cross it.
PAGE_BREAK = "\f"
# The field that lists the pages, counted from 1, whose text came from OCR.
OCR_PAGES = "ocr_pages"
# In a run over several collections, the key of a record's `qualified` URL or, with none, id.
CITE_AS = "cite_as"


class Document(Struct, kw_only=True, omit_defaults=True):
    id: str
    text: str
    url: str | None = None
    title: str = ""
    published: str | None = None  # YYYY-MM-DD
    fields: dict[str, Value] = {}  # dates among them are ISO 8601 strings
    origin: str | None = None  # the file or address that it was read from; programs never see it


def digest_of(document: Record) -> str:
    """What tells whether a document has changed."""
    parts = [document["text"], document["title"], document["published"]]
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:16]


def qualified(collection: str | None, reference: str) -> str:
    """An id or URL in a run over several collections, where it alone may name two documents."""
    return f"{collection}:{reference}" if collection else reference


def unqualified(reference: str, collections: Container[str]) -> tuple[str | None, str]:
    """The collection that it names, if one of these, and the rest."""
    name, _, rest = reference.partition(":")
    # A collection may be called "file" or "s3".
    is_named = rest and name in collections and not rest.startswith("//")
    return (name, rest) if is_named else (None, reference)


def checksum(source: str) -> int:
    """Stands for a URL or id where a great many of them must be sent."""
    return zlib.crc32(source.encode(errors="surrogatepass"))
