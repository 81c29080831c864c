"""What the API sends and the client reads. Readers ignore fields that they do not know."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from sac_agent.run import Budget, Citation, ModelWait, Status, Step, StrategyName, Usage
from sac_sdk.documents import Record, Scalar
from sac_sdk.filters import Filters, View
from sac_sdk.index.languages import ENGLISH
from sac_sdk.messages.mapping import Progress
from sac_sdk.messages.reading import Coverage
from sac_sdk.messages.web import Traffic
from sac_sdk.rows import Evidence, Row
from sac_sdk.shortfall import Shortfall


class Error(Struct):
    code: str
    message: str


class Problem(Struct):
    error: Error


class Deleted(Struct):
    deleted: str


class Hits(Struct, omit_defaults=True):
    results: list[Record]
    notes: list[str] = []  # what a program's output would say, as of documents that were left out


class HitLists(Struct):
    results: list[list[Record]]
    notes: list[str] = []


class Count(Struct):
    count: int
    notes: list[str] = []


class Facet(Struct):
    value: Scalar | None
    count: int


class Facets(Struct):
    facets: list[Facet]
    notes: list[str] = []


class Ids(Struct):
    ids: list[str]


class TextPage(Struct):
    """Whole documents. With `length` there is one, and its text of that length has been cut."""

    documents: list[Record | None]
    cursor: str | None = None
    length: int | None = None
    notes: list[str] = []


class RunSummary(Struct, kw_only=True):
    """A run, without its steps and rows."""

    id: str
    status: Status
    collection: str  # of several, the first
    collections: list[str] = []
    question: str | None
    program: str | None
    strategy: StrategyName
    web: bool = False
    previous: str | None
    created: datetime
    ended: datetime | None
    row_count: int
    usage: Usage
    error: str | None
    title: str = ""  # its question or name, or the start of its program

    def __post_init__(self) -> None:
        self.collections = self.collections or View(self.collection).collections


class Run(RunSummary, kw_only=True):
    """One question or program, from request to result. `cursor` leads to the rest of its rows."""

    answer: str | None
    citations: list[Citation]
    coverage: list[Coverage] = []
    steps: list[Step]
    shortfalls: list[Shortfall] = []  # what the run is known to lack
    params: dict[str, Any]
    version: int | None = None  # of the saved program
    budget: Budget | None = None  # as it was granted
    resumable: bool = False
    rows: list[Row]
    evidence: list[Evidence | None] = []  # for each row, in the same order
    cursor: str | None
    findings: dict[str, Any]
    waiting_for: ModelWait | None = None
    progress: Progress | None = None

    def to_pandas(self) -> Any:
        """The rows as a data frame. It warns if rows may be missing."""
        from sac_api.runs import notebook

        return notebook.frame(self, "pandas")

    def to_polars(self) -> Any:
        """As `to_pandas`. A column of dicts, or of mixed types, becomes text."""
        from sac_api.runs import notebook

        return notebook.frame(self, "polars")

    def _repr_html_(self) -> str:
        from sac_api.runs import notebook

        return notebook.html(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook saves this beside the table. In its place, `repr` would have every row."""
        from sac_api.runs import notebook

        printer.text(notebook.plain(self))


class CallResult(Struct):
    value: Any
    web: list[Traffic]


class ResultPart(Struct):
    data: bytes
    cursor: str | None


class RunPage(Struct):
    runs: list[RunSummary]
    cursor: str | None


class RowPage(Struct):
    rows: list[Row]
    row_count: int
    cursor: str | None
    evidence: list[Evidence | None] = []  # for each row, in the same order


class WebRequest(Struct, kw_only=True, omit_defaults=True):
    """A search, which has a `query`, or a page, which has a `url`."""

    time: str
    result: Literal["searched", "fetched", "unchanged", "gone", "refused", "failed"]
    error: str | None = None
    query: str | None = None
    filters: Filters | None = None
    hits: int | None = None
    url: str | None = None
    redirects: list[str] = []


class WebRequestPage(Struct):
    requests: list[WebRequest]
    cursor: str | None


class Verdict(Struct):
    """What a person made of one cell. `row` counts from 0, and `value` is their correction."""

    row: int
    column: str
    verdict: Literal["confirmed", "corrected"]
    value: Any
    by: str
    at: datetime


class VerdictPage(Struct):
    verdicts: list[Verdict]
    cursor: str | None


class Grant(Struct, kw_only=True, forbid_unknown_fields=True):
    """What a key may do. With no restriction it may do anything, and manage keys."""

    name: Annotated[str, Meta(max_length=200)] = ""
    collections: Annotated[list[str], Meta(min_length=1, max_length=100)] | None = None
    scope: Filters | None = None
    expires: Annotated[datetime, Meta(tz=True)] | None = None
    read_only: bool = False
    programs_only: bool = False
    daily_tokens: Annotated[int, Meta(ge=0)] | None = None
    web: bool = False  # lets a restricted key reach the web, as one with no restriction may

    @property
    def restricted(self) -> bool:
        limited = self.collections or self.scope or self.expires or self.daily_tokens is not None
        return bool(limited or self.read_only or self.programs_only)


class Key(Grant, kw_only=True, forbid_unknown_fields=False):
    id: str
    created: datetime
    revoked: bool = False


class NewKey(Key, kw_only=True):
    """`key` is the secret. It is shown this once."""

    key: str


class Keys(Struct):
    keys: list[Key]


class Check(Struct):
    """One finding of `sac doctor`. Where something is wrong, `detail` says how to mend it."""

    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str


class Checks(Struct):
    checks: list[Check]


class AuditRecord(Struct, kw_only=True):
    """`cited` has the sources of the answer and the rows; `cited_count` says if it was cut."""

    run: str
    key_id: str | None
    created: datetime
    collection: str  # of several, the first
    collections: list[str] = []
    scope: list[Filters]
    question: str | None
    program: str | None
    code: str | None
    status: Status
    total_tokens: int
    cited: list[str]
    cited_count: int

    def __post_init__(self) -> None:
        self.collections = (
            self.collections or View(self.collection).collections
        )  # older records lack it


class AuditPage(Struct):
    records: list[AuditRecord]
    cursor: str | None


class Collection(Struct, kw_only=True):
    """A collection as the caller's scope shows it. Only a single one has its `card`."""

    name: str
    documents: int | None  # None with `error`, in a listing
    fields: dict[str, str] = {}
    language: str = ENGLISH
    embedder: str | None = None
    attached: str | None = None
    card: str | None = None
    error: str | None = None


class Collections(Struct):
    collections: list[Collection]


class DocumentPage(Struct):
    documents: list[Record]
    total: int
    cursor: str | None


class DocumentText(Struct, kw_only=True):
    """A document's fields, and its text from `offset` on. Places count Unicode code points."""

    document: Record
    text: str
    offset: int
    length: int  # of the whole text
    page: int = 1  # on which `text` begins
    spans: list[tuple[int, int] | None] = []  # of each quote that was asked for, in the whole text
    title_spans: list[tuple[int, int] | None] = []  # of those that are in the title instead
