"""A run as its caller sees it: the request, and the result so far."""

from datetime import datetime
from operator import add
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import astuple

from sac_sdk.filters import View
from sac_sdk.messages.reading import Coverage
from sac_sdk.shortfall import Shortfall
from sac_sdk.text import lines

FORMAT = 2

Status = Literal["running", "completed", "incomplete", "failed", "cancelled"]
Further = Literal["more", "all"]
StrategyName = Literal["code", "tools", "single"]


class Budget(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a request asks for. A missing figure takes the default."""

    max_tokens: Annotated[int, Meta(ge=1)] | None = None
    max_steps: Annotated[int, Meta(ge=1)] | None = None
    max_seconds: Annotated[float, Meta(gt=0)] | None = None
    max_searches: Annotated[int, Meta(ge=1)] | None = None  # of the web
    max_fetches: Annotated[int, Meta(ge=1)] | None = None


class Request(Struct, kw_only=True, omit_defaults=True):
    """With `code`, that is run and no model plans; otherwise the model answers `question`."""

    view: View
    question: str | None = None
    code: str | None = None
    params: dict[str, Any] = {}
    strategy: StrategyName = "code"
    web: bool = False  # whether it may search and fetch the web
    # If a model wrote `code`, the URLs that may be fetched, in place of those written in it.
    given_urls: list[str] | None = None
    budget: Budget = field(default_factory=Budget)
    instructions: str | None = None  # more for the model to read, after the card
    preview: bool = True  # whether the first message shows the card and the top hits
    previous: str | None = None  # a run whose variables and conversation go on in this one
    owner: str | None = None  # the id of the key that asked
    program: str | None = None  # the name under which `code` is saved
    depth: int = 0  # how often the user has asked `find` and `review` to read on
    read_all: bool = False
    keep_result: bool = False
    labels: dict[str, Any] = {}  # what the layers above keep with the run; the loop ignores it


class ModelUsage(Struct, frozen=True):
    input_tokens: int = 0
    output_tokens: int = 0
    model_calls: int = 0


class Usage(Struct, kw_only=True):
    input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0
    model_calls: int = 0
    index_calls: int = 0
    web_searches: int = 0
    web_fetches: int = 0
    unconfirmed_tokens: int = 0  # the most that calls whose reply has not been seen may have cost
    by_model: dict[str, ModelUsage] = {}

    def add(self, other: "Usage") -> None:
        for name in {*self.__struct_fields__} - {"by_model"}:
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for model, more in other.by_model.items():
            sums = map(add, astuple(self.by_model.get(model, ModelUsage())), astuple(more))
            self.by_model = self.by_model | {model: ModelUsage(*sums)}  # copies share the old one


class Step(Struct, kw_only=True):
    code: str
    output: str = ""
    error: str | None = None
    state: Literal["running", "committed", "rolled_back"] = "running"
    branches: int = 0


class Citation(Struct):
    url: str
    title: str
    passage: str | None = None  # the document's own words that bear on the answer
    # The answer quotes it, a row does, the model was shown some of it, or a program cited it.
    basis: Literal["quotation", "row", "shown", "program"] | None = None
    collection: str | None = None  # in a run over several


class Blob(Struct, frozen=True, omit_defaults=True):
    """Data that never changes: in the record if small, else in an object of that name beside it."""

    name: str = ""
    data: bytes = b""
    size: int = 0


class ModelWait(Struct):
    """A call to a model that has not been answered yet."""

    model: str
    server: str
    since: datetime


class Run(Struct, kw_only=True):
    id: str
    request: Request
    created: float  # seconds since the epoch
    ended: float | None = None
    status: Status = "running"
    reached_end: bool = False  # it was not stopped on the way, so there is nothing to resume
    resumed: int = 0  # times
    answer: str | None = None
    citations: list[Citation] = []
    steps: list[Step] = []
    usage: Usage = field(default_factory=Usage)
    waiting_for: ModelWait | None = None
    error: str | None = None
    shortfalls: list[Shortfall] = []  # what it is known to lack
    undone: Blob | None = None  # the whole record of that, which `sac_agent.shortfalls` keeps
    coverage: list[Coverage] = []  # of each condition or column that was read
    cells_so_far: Blob | None = None  # of its latest `review`; `reading/progress.py` keeps it
    row_count: int = 0
    row_key: list[str] = []
    ledger: list[Blob] = []  # each step's rows and sources; `Engine.ledger` reads them
    draft: Blob | None = None  # the ledger's entry for a step that never ended
    result: Blob | None = None  # what its last pausing call returned, with `keep_result`
    web: list[Blob] = []  # what it asked of the web, and got; `runs/traffic.py` keeps it
    findings: dict[str, Any] = {}  # what end hooks add for the caller, such as a diff

    def fall_short(self, shortfall: Shortfall) -> None:
        """For what is found once the loop has ended."""
        self.shortfalls.append(shortfall)
        self.status = "incomplete" if self.status == "completed" else self.status
        self.error = lines(self.error, shortfall.message)
