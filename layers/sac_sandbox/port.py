"""What the agent asks of a sandbox, and what comes back. All of it crosses as MessagePack."""

from collections.abc import Callable
from typing import Any, Protocol

from msgspec import Struct, field

from sac_sdk.filters import View
from sac_sdk.messages.mapping import Assignment, Mapped, PagesKept
from sac_sdk.messages.web import WebAccess
from sac_sdk.rows import Emission
from sac_sdk.shortfall import Shortfall


class Setting(Struct, kw_only=True):
    """Where a program runs, and what it may use up."""

    view: View
    seconds: float  # of wall time, for this invocation
    index_calls: int
    run: str = ""  # names the folder of the store through which large payloads travel
    in_branch: bool = False  # then `parallel` runs in series, and `delegate` is refused
    web: WebAccess = field(default_factory=WebAccess)
    read: frozenset[int] = frozenset()  # the checksums of the sources that the run has read whole
    assignment: Assignment | None = None  # in a branch of `map_docs`


class Start(Struct, tag="Start"):
    """Run a program, with the variables of an earlier step if there is a dump."""

    code: str
    dump: bytes | None = None
    params: dict[str, Any] = {}


class Resume(Struct, tag="Resume"):
    """Give a paused program the result of its call, or raise `error` in it."""

    dump: bytes
    value: Any = None
    error: str | None = None


class Finished(Struct, tag="Finished"):
    """The step commits, even if it raised `error`. Without a dump, variables are as before."""

    dump: bytes | None
    error: str | None = None


class RolledBack(Struct, tag="RolledBack"):
    """A time-out, a memory error or a crash: the step's variables and rows are void."""

    error: str


class Paused(Struct, tag="Paused"):
    """The program waits for the agent to serve a call of an SDK function."""

    dump: bytes
    arguments: dict[str, Any] = field(name="call")
    function: str = ""

    def __post_init__(self) -> None:
        # A run of format 1 has the function's name among the arguments.
        self.function = self.function or self.arguments["type"].lower()


class Returned(Struct, tag="Returned"):
    """A branch of `parallel` has ended, with its value or its error."""

    value: bytes | None = None  # opaque outside the sandbox, so that tuples and sets survive
    error: str | None = None


class Outcome(Struct, kw_only=True):
    """What one invocation did, and how it ended."""

    end: Finished | RolledBack | Paused | Returned
    output: str = ""  # prints, the last expression and the SDK's notes; start and end if long
    emissions: list[Emission] = []
    rejected: int = 0  # rows that `emit` refused
    retrieved: dict[str, str] = {}  # the title of each hit or document, by its `source`
    read: list[str] = []  # the sources whose whole text the program was given
    answer: str | None = None  # from `finish`
    # Work that failed though the program went on, and the subjects of work that succeeded.
    shortfalls: list[Shortfall] = field(default_factory=list, name="shortfalls_2")
    succeeded: list[str] = []
    index_calls: int = 0
    mapped: Mapped | None = None  # in a branch of `map_docs`
    pages: list[PagesKept] = []  # what `map_docs` read for a saved program; the agent fills it
    format_1_shortfalls: list[str] = field(default_factory=list, name="shortfalls")

    def __post_init__(self) -> None:
        self.shortfalls += [Shortfall("other", message) for message in self.format_1_shortfalls]
        self.format_1_shortfalls = []


IsStopped = Callable[[], bool] | None


class Sandbox(Protocol):
    """Raises `Unavailable` when it, or its index, could not work: the step is tried again.

    A sandbox that can do so ends its program, as `RolledBack`, once `is_stopped` says yes.
    """

    def run(
        self, setting: Setting, job: Start | Resume, is_stopped: IsStopped = None
    ) -> Outcome: ...

    def fork(
        self, setting: Setting, dump: bytes, items: list[int], is_stopped: IsStopped = None
    ) -> list[Outcome]:
        """Resume a dump paused in `parallel` once for each of these items, in order.

        Stops early, after one at least, when a branch pauses or time runs short.
        """

    def query(self, view: View, name: str, arguments: dict[str, Any]) -> Any:
        """Answer one of `sac_sdk.host.queries`, with no program: a search, a document, the card."""
