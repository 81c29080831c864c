"""A document made ready for an index: checked, cut into parts, analysed and embedded."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice, zip_longest

import msgspec
from msgspec import Struct

from sac_sdk.documents import Document, Record, Value
from sac_sdk.errors import Conflict, Invalid
from sac_sdk.filters import period, shown, site_of
from sac_sdk.index import analysis, limits, vectors
from sac_sdk.index.port import Embedder, Written
from sac_sdk.index.reader import Settings
from sac_sdk.index.slots import BUILT_IN, RESERVED

FORMAT = 2  # a collection of format 1 has no language, and is in English
PART = 50_000  # characters
BATCH_DOCUMENTS = 1_000
BATCH_CHARACTERS = 1_500_000
EMBEDDED_BATCH = 64  # documents; embedding is slow, and an interruption loses one batch
_GAP = " | "  # a term that no query has, so that no phrase runs from the title into the text


class Draft(Struct):
    """A document that passed its checks."""

    record: Record
    text: str
    origin: str | None
    digest: str


class Previous(Struct):
    """What the index holds under a draft's id."""

    digest: str
    first_seen: str
    changed: str
    origin: str | None
    embedded: bool


class Part(Struct):
    text: str
    terms: str
    length: int
    vectors: bytes | None = None


class Entry(Struct):
    draft: Draft
    record: Record
    parts: list[Part]

    @property
    def stamp(self) -> int:
        """Summed over a view, these make its revision."""
        facts = f"{self.draft.digest}{self.record['changed']}{bool(self.parts[0].vectors)}"
        return int.from_bytes(hashlib.sha256(facts.encode()).digest()[:3])


def storable(text: str) -> bool:
    return text.isascii() or text.encode(errors="replace").decode() == text


def draft_of(document: Document) -> Draft:
    if not document.id.strip() or len(document.id) > limits.MAX_ID:
        raise Invalid(f"An id has 1 to {limits.MAX_ID:,} characters.")
    if len(document.text) > limits.MAX_DOCUMENT:
        raise Invalid(f"Its text is over {limits.MAX_DOCUMENT:,} characters. Split it.")
    record = {
        "id": document.id,
        "url": document.url or None,
        "site": site_of(document.url),
        "title": document.title,
        "published": _day(document.published) if document.published else None,
        **_own_fields(document.fields),
    }
    try:
        encoded = msgspec.json.encode(record, order="sorted")
        digest = hashlib.sha256(encoded + document.text.encode()).hexdigest()[:32]
        origin = (document.origin or "").encode()
    except UnicodeEncodeError:
        raise Invalid("It holds half of a surrogate pair, which is not text.") from None
    if len(encoded) + len(origin) > limits.MAX_RECORD:
        raise Invalid(f"Its title and fields are over {limits.MAX_RECORD:,} bytes. Use its text.")
    return Draft(record, document.text, document.origin, digest)


@lru_cache(maxsize=4096)
def _day(published: str) -> str:
    moment = period(published[:10])
    if not moment:
        raise Invalid(f"published must be a date such as 2024-03-31, not {shown(published)}.")
    return moment[0][:10]


def _own_fields(fields: dict[str, Value]) -> dict[str, Value]:
    def present(value: object) -> bool:
        if value is not None and not isinstance(value, str | int | float):
            raise Invalid("A field holds a string, a number, a boolean or a list of those.")
        return math.isfinite(value) if isinstance(value, float) else value is not None

    own: dict[str, Value] = {}
    for name, value in fields.items():
        if not 0 < len(name) <= limits.MAX_FIELD_NAME:
            raise Invalid(f"A field's name has 1 to {limits.MAX_FIELD_NAME} characters.")
        if name in RESERVED:
            while name in fields:
                name += "_"
        if isinstance(value, list):
            own[name] = [item for item in value if present(item)]
        elif present(value):
            own[name] = value
    return own


def document_of(record: Record, text: str, origin: str | None) -> Document:
    """What would be stored as this record."""
    given = {name: record[name] for name in ("id", "url", "title", "published")}
    fields = {name: value for name, value in record.items() if name not in BUILT_IN}
    return Document(**given, text=text, fields=fields, origin=origin)


class Indexing:
    """One call of `put`: what is the same for every index."""

    def __init__(
        self,
        collection: str,
        settings: Settings,
        embedder: Embedder | None,
        known_fields: Callable[[], Iterable[str]],
    ) -> None:
        self.collection, self.settings, self.embedder = collection, settings, embedder
        self.written = Written()
        self.has_new_fields = False
        self._known_fields = known_fields
        self._fields: set[str] = set()
        if embedder and settings.embedder != embedder.name:
            raise self._wrong_embedder()

    def _wrong_embedder(self) -> Conflict:
        return Conflict(
            f'Collection "{self.collection}" is embedded with {self.settings.embedder}. '
            "Ingest with that model, or into another collection."
        )

    def batches(self, documents: Iterable[Document]) -> Iterator[list[Draft]]:
        """Checked documents, with no id twice in a batch."""
        batch: dict[str, Draft] = {}
        size = 0
        most = EMBEDDED_BATCH if self.embedder else BATCH_DOCUMENTS
        for document in documents:
            try:
                draft = draft_of(document)
                self._admit(draft.record.keys() - BUILT_IN.keys())
            except Invalid as error:
                self.written.failed[document.id.encode(errors="replace").decode()] = str(error)
                continue
            if document.id in batch or len(batch) >= most or size >= BATCH_CHARACTERS:
                yield list(batch.values())
                batch, size = {}, 0
            batch[document.id] = draft
            size += len(draft.text) + len(str(document.fields) if document.fields else "")
        if batch:
            yield list(batch.values())

    def _admit(self, fields: set[str]) -> None:
        if not fields <= self._fields:
            self._fields = self._fields or set(self._known_fields())
            if len(fields | self._fields) > limits.MAX_FIELDS:
                raise Invalid(f"A collection has at most {limits.MAX_FIELDS} different fields.")
            self.has_new_fields |= not fields <= self._fields
            self._fields |= fields

    def is_current(self, draft: Draft, previous: Previous | None) -> bool:
        return (
            previous is not None
            and (previous.digest, previous.origin) == (draft.digest, draft.origin)
            and (previous.embedded or not self.embedder)
        )

    def count(self, draft: Draft, previous: Previous | None) -> None:
        if previous is None:
            self.written.added += 1
        elif previous.digest == draft.digest:
            self.written.unchanged += 1
        else:
            self.written.changed += 1

    def parts(self, drafts: list[Draft]) -> list[list[Part]]:
        if drafts and self.settings.embedder and not self.embedder:
            raise self._wrong_embedder()
        found = [
            _parts(draft.record["title"], draft.text, self.settings.language) for draft in drafts
        ]
        if self.embedder:
            titles = [draft.record["title"][:200] for draft in drafts]
            titled = [(t, part) for t, parts in zip(titles, found, strict=True) for part in parts]
            for start in range(0, len(titled), EMBEDDED_BATCH):
                self._embed(self.embedder, titled[start : start + EMBEDDED_BATCH])
        return found

    def _embed(self, embedder: Embedder, titled: list[tuple[str, Part]]) -> None:
        texts = [[f"{t}\n{p}".strip() for p in vectors.passages(part.text)] for t, part in titled]
        made = embedder.embed([text for some in texts for text in some])
        if {len(vector) for vector in made} != {self.settings.dimensions}:
            raise self._wrong_embedder()
        each = iter(made)
        for (_, part), some in zip(titled, texts, strict=True):
            part.vectors = vectors.pack(list(islice(each, len(some))))


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")[:23] + "Z"


def entry_of(draft: Draft, parts: list[Part], previous: Previous | None, time: str) -> Entry:
    first_seen = previous.first_seen if previous else time
    changed = previous.changed if previous and previous.digest == draft.digest else time
    return Entry(draft, {**draft.record, "first_seen": first_seen, "changed": changed}, parts)


def _parts(title: str, text: str, language: str) -> list[Part]:
    """The title counts twice in every part, and once more in terms that only titles have."""
    said = analysis.spaced_terms(title[: limits.MAX_COMPARED], language)
    heading = [said, said, "^" + said.replace(" ", " ^")] if said else []
    pieces = list(vectors.cut(text, PART))
    analysed = [analysis.spaced_terms(piece, language) for piece in pieces]
    parts = []
    for piece, body, following in zip_longest(pieces, analysed, analysed[1:]):
        if following:  # so that a phrase across the cut is whole in one part
            body = " ".join([body, *following.split()[: limits.MAX_PHRASE_TERMS]])
        terms = _GAP.join([*heading, body, " ".join(analysis.signs(title + piece))])
        parts.append(Part(piece, terms, terms.count(" ") + 1))
    return parts
