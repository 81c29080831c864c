"""What the user says about how to read a source."""

from fnmatch import fnmatch
from typing import Literal

from msgspec import Struct

Role = Literal["id", "url", "title", "text", "published"]
Kind = Literal["keyword", "number", "date"]


class Options(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """How to read a source. A collection remembers them with it."""

    date_order: Literal["dmy", "mdy"] | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None
    header: bool | None = None  # whether a table's first row names its columns
    columns: dict[str, Role | Kind] = {}
    ocr_language: str | None = None
    include: list[str] = []
    exclude: list[str] = []
    follow: bool = False
    max_pages: int | None = None
    delay: float | None = None

    def includes(self, path: str) -> bool:
        return _matches(path, self.include)

    def excludes(self, path: str) -> bool:
        return _matches(path, self.exclude)


def _matches(path: str, globs: list[str]) -> bool:
    names = (path, path.rpartition("/")[2])
    return any(fnmatch(name, glob.rstrip("/")) for glob in globs for name in names)
