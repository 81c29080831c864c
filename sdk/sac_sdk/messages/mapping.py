"""What passes between a branch of `map_docs` and the sandbox that works on its slice."""

from msgspec import Struct
from msgspec.structs import replace

from sac_sdk.documents import Record
from sac_sdk.filters import Filters
from sac_sdk.index.port import Slice
from sac_sdk.rows import Emission, since_last_replace

AS_A_SLICE = "slice"  # what a program that is paused in `map_docs` is told, to become a branch


class Assignment(Struct, kw_only=True):
    """What is left of one slice. Each invocation goes on after the last document that was done."""

    query: str | None
    filters: Filters
    slice: Slice
    careful: bool = False  # the last invocation died, so documents go singly to find the cause
    paused_on: Record | None = None  # the id, URL and title of the document whose call waits
    surveyed: bool = False  # the run is a saved program's, which needs to know what was read
    wanted: list[str] = []  # the subjects of the run's shortfalls, which success here closes


class Failed(Struct):
    document: Record  # its id, URL and title
    error: str


class Pages(Struct):
    """The documents that one invocation read, for the check of drift. The lists are parallel."""

    sources: list[str] = []
    digests: list[str] = []
    layout_numbers: list[int] = []
    layouts: list[list[str]] = []  # the distinct ones


class Mapped(Struct, kw_only=True):
    """How far one invocation got. Its outcome has the rows of those documents, and no others."""

    done: int = 0
    first: str = ""  # the ids of the first and the last of them
    last: str = ""
    values: list[str] = []  # the results that are not None, each as JSON
    failed: list[Failed] = []
    in_hand: Record | None = None  # the id, URL and title of the first that is not done
    exhausted: bool = False
    pages: Pages | None = None


class PagesKept(Struct, frozen=True):
    """Where a run has stored one invocation's `Pages`, and the ids between which they lie."""

    key: str
    first: str
    last: str


class Progress(Struct):
    """Of a `map_docs` that is under way, or was when its run stopped."""

    done: int
    documents: int  # that matched when it began


def own_rows(emissions: list[Emission]) -> list[Emission]:
    """One document's emissions. `replace` reaches no further than its own rows."""
    return [replace(one, replace=False) for one in since_last_replace(emissions)]
