"""What a reader gives back."""

from msgspec import Struct

from sac_sdk.documents import Document
from sac_sdk.errors import Invalid


class Row(Struct):
    """A record whose id, if it has one, may mean something only within its own file."""

    document: Document  # its id is empty if it has none
    key: str  # tells it from the file's other rows, as far as anything does


class Failure(Struct):
    """A part of a file that is left out, and should not have been."""

    reason: str


class Note(Struct):
    """A choice made for the user, who should know of it."""

    message: str


class Textless(Invalid):
    """A picture or an archive with no words. Unless it was named, it is skipped, not failed."""


Item = Document | Row | Failure | Note
