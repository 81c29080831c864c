"""A run as it is stored: the request, the result so far and the work that is left."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from sac_agent.models.conversation import Call, Turn
from sac_sdk.filters import View

FORMAT = 1

Status = Literal["running", "completed", "incomplete", "failed", "cancelled"]
Strategy = Literal["code", "tools", "single"]


class Budget(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a request asks for. A missing figure takes the default."""

    max_tokens: Annotated[int, Meta(ge=1)] | None = None
    max_steps: Annotated[int, Meta(ge=1)] | None = None
    max_seconds: Annotated[float, Meta(gt=0)] | None = None


class Request(Struct, kw_only=True, omit_defaults=True):
    """With `code`, that is run and no model plans; otherwise the model answers `question`."""

    view: View
    question: str | None = None
    code: str | None = None
    params: dict[str, Any] = {}
    strategy: Strategy = "code"
    budget: Budget = field(default_factory=Budget)
    instructions: str | None = None  # more for the model to read, after the card
    preview: bool = True  # whether the first message shows the card and the top hits
    previous: str | None = None  # a run whose variables and conversation go on in this one
    owner: str | None = None  # the id of the key that asked
    program: str | None = None  # the name under which `code` is saved
    labels: dict[str, Any] = {}  # what the layers above keep with the run; the loop ignores it


class Usage(Struct, kw_only=True):
    input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0
    model_calls: int = 0
    index_calls: int = 0
    unconfirmed_tokens: int = 0  # the most that calls whose reply has not been seen may have cost

    def add(self, other: "Usage") -> None:
        for name in self.__struct_fields__:
            setattr(self, name, getattr(self, name) + getattr(other, name))


class Step(Struct, kw_only=True):
    code: str
    output: str = ""
    error: str | None = None
    state: Literal["running", "committed", "rolled_back"] = "running"
    branches: int = 0


class Citation(Struct):
    url: str
    title: str


class Lease(Struct, kw_only=True):
    """Who may take the run forward. Each hand-over starts a new epoch."""

    epoch: int = 0
    expires: float = 0
    revivals: int = 0
    nonce: str = ""  # new for each claim, so that no two claims write the same bytes


class Blob(Struct, frozen=True, omit_defaults=True):
    """Data that never changes: in the record if small, else in an object of that name beside it."""

    name: str = ""
    data: bytes = b""
    size: int = 0


class Fan(Struct, kw_only=True):
    """A fan-out under way."""

    number: int
    branches: int
    tokens: int  # each branch's share
    index_calls: int
    usage: Usage  # the parent's own, from before


class Pause(Struct, kw_only=True, omit_defaults=True):
    """A program that waits for the agent."""

    outcome: Blob  # all that the step has done so far, ending in its dump
    extracted: list[Blob] = []
    fan: Fan | None = None
    value: Blob | None = None  # what the program waits for, once branches are merged


class Verdict(Struct):
    status: Status
    error: str | None = None
    final: bool = False  # no work is left to resume


class Run(Struct, kw_only=True):
    format: int = FORMAT
    id: str
    request: Request
    created: float  # seconds since the epoch
    ended: float | None = None
    status: Status = "running"
    answer: str | None = None
    citations: list[Citation] = []
    steps: list[Step] = []
    usage: Usage = field(default_factory=Usage)
    error: str | None = None
    row_count: int = 0
    row_key: list[str] = []
    findings: dict[str, Any] = {}  # what closers add for the caller, such as a diff

    # The rest is the loop's own.
    lease: Lease = field(default_factory=Lease)
    turns: list[Turn] = []
    opened: bool = False  # the question is among the turns
    calls: list[Call] = []  # asked for by the model, and not yet answered
    verdict: Verdict | None = None  # the work is over; only the closers are left
    until: float = 0
    index_calls: int = 0  # allowed
    stumbles: int = 0
    cramped: bool = False  # the model's context has been full
    shortfalls: list[str] = []
    dump: Blob | None = None
    ledger: list[Blob] = []
    draft: Blob | None = None  # the ledger's entry for a step that never ended
    pause: Pause | None = None
    fans: int = 0
    items: list[int] = []  # in a branch of `parallel`, those still to run
    returns: list[Blob] = []  # and the outcomes of the others
