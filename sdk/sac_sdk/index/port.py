"""What the SDK needs of an index. Failures are raised as `SacError`, never as no results."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal, Protocol

from msgspec import Struct, field

from sac_sdk.documents import Document, Record, Scalar
from sac_sdk.filters import Filters, View
from sac_sdk.index.languages import ENGLISH

if TYPE_CHECKING:
    from sac_sdk.index.view import CollectionView

PREFIX = "sac-"  # of our indexes in OpenSearch, by default
TIMEOUT = 20.0  # seconds for a request to OpenSearch, by default

FieldType = Literal["keyword", "number", "date", "boolean"]


class Statistics(Struct):
    """What BM25 needs to know of all the documents that are ranked together."""

    parts: int
    length: int
    holding: dict[tuple[str, ...], int]  # the parts that hold each phrase

    @classmethod
    def sum(cls, every: list["Statistics"]) -> "Statistics":
        holding: Counter[tuple[str, ...]] = Counter()
        for one in every:
            holding.update(one.holding)
        return cls(sum(one.parts for one in every), sum(one.length for one in every), holding)


class Query(Struct, kw_only=True):
    text: str | None = None
    filters: Filters = field(default_factory=Filters)
    limit: int | None = None
    sort: str | None = None  # a field, or "-field" to descend; missing values come last
    vector: list[float] | None = None  # of unit length; ranks by it, in place of `text`
    statistics: Statistics | None = None  # to rank by, in place of the view's own


class Slice(Struct, kw_only=True, frozen=True, omit_defaults=True):
    """Part of a query's matches. Which slice has a document depends on its id alone."""

    collection: str = ""
    after: str | None = None  # an id, exclusive
    until: str | None = None  # an id, inclusive
    number: int = 0  # of the hashes of the ids, where an index cannot compare ids
    of: int = 1

    @property
    def is_whole(self) -> bool:
        return self.after is None and self.until is None and self.of == 1


class CollectionInfo(Struct, kw_only=True):
    name: str
    documents: int
    fields: dict[str, FieldType] = {}  # the user's own
    embedder: str | None = None  # names the model that made its vectors
    attached: str | None = None  # the pattern of a user's own index
    revision: str = ""  # changes when documents do, so that summaries can be cached
    unembedded: int = 0  # documents that an interrupted ingest left without vectors
    language: str = ENGLISH  # by which its words are stemmed
    reread: float = 0  # when its files were last read anew, in seconds since 1970


class Attachment(Struct, kw_only=True, forbid_unknown_fields=True):
    """How a user's own index is read. What is left unset is proposed; "" says there is none."""

    index: str  # a name, an alias or a pattern
    text: list[str] = []
    title: str | None = None
    url: str | None = None
    date: str | None = None
    fields: list[str] | None = None  # an allow-list: beyond those named above, nothing else is seen
    template: str | None = None  # the id of a stored search template, which then ranks


class Collection(Protocol):
    """An open `View`. Nothing that it returns or raises depends on other documents."""

    def info(self) -> CollectionInfo: ...

    def search(self, queries: list[Query]) -> list[list[Record]]:
        """Hits for each query, ranked on any term, in one round trip."""

    def scan(self, query: Query, *, text: bool = True) -> Iterator[Record]:
        """Every document with all the terms, by `sort` and then by id."""

    def slices(self, query: Query, size: int) -> list[Slice]:
        """One or more, each with about `size` of the matches. Every possible id is in just one."""

    def read(self, query: Query, slice_: Slice) -> Iterator[Record]:
        """The slice's whole documents by id, each at most once, whatever is written meanwhile."""

    def fetch(self, references: list[str]) -> list[Record | None]:
        """Whole documents, by id or URL, in order."""

    def count(self, query: Query) -> int: ...

    def facets(self, field: str, query: Query) -> dict[Scalar | None, int]:
        """Exact counts. Dates go by `published:year`, `:month` or `:day`; None is no value."""


class Embedder(Protocol):
    name: str

    def embed(self, texts: list[str]) -> list[list[float]]: ...


class Written(Struct, kw_only=True):
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    failed: dict[str, str] = {}  # the reason, by id


class Index(Protocol):
    def names(self) -> list[str]: ...

    def open(self, view: View) -> "CollectionView":
        """Of one collection. `open_view` opens any view."""

    def create(self, collection: str, language: str) -> None:
        """Make an empty collection. One that `put` makes is in English."""

    def put(
        self,
        collection: str,
        documents: Iterable[Document],
        embedder: Embedder | None = None,
        *,
        more: bool = False,
    ) -> Written:
        """Add or replace by id, making the collection if need be.

        They are searchable on return or, if `more` are to come, by the end of the next plain write.
        """

    def delete(self, collection: str, ids: list[str]) -> int: ...

    def prune(self, collection: str, origin: str, keep: list[str]) -> int:
        """Delete the documents of one origin, but for the ids in `keep`."""

    def mark_reread(self, collection: str) -> None:
        """Record that its documents may differ from before, though their sources do not."""

    def drop(self, collection: str) -> None: ...

    def propose(self, attachment: Attachment) -> Attachment:
        """Fill in what is unset and check the rest, saving nothing."""

    def attach(self, collection: str, attachment: Attachment) -> Attachment:
        """Search a user's own index in place, read-only, as `propose` would have it."""
