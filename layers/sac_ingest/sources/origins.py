"""What a look through a folder or a site turns up. An origin is the URL of a file or a page."""

from collections.abc import Callable

from msgspec import Struct

from sac_ingest.file import File

# The memo with which an origin was last read in full, if it still counts.
Recall = Callable[[str], str | None]


class Found(Struct):
    origin: str
    memo: str  # stays the same for as long as the content does
    file: File | None = None  # None if there is nothing to read: it is unchanged, or only a list


class Failed(Struct):
    origin: str
    reason: str


class Skipped(Struct):
    origin: str
    reason: str


class Unseen(Struct):
    """Origins with this prefix were out of sight, so their absence proves nothing."""

    prefix: str = ""


Finding = Found | Failed | Skipped | Unseen
