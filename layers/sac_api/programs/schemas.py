"""What the routes for saved programs send."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from sac_agent.programs.store import How
from sac_sdk.filters import View


class Version(Struct, kw_only=True):
    version: int
    saved: datetime
    how: How
    run: str | None


class ProgramSummary(Struct, kw_only=True):
    """A key with a narrower scope than the program's gets no question, and no defaults."""

    name: str
    collection: str  # of several, the first
    collections: list[str] = []
    scoped: bool
    version: int
    saved: datetime
    question: str | None
    params: dict[str, Any]
    costs_tokens: bool

    def __post_init__(self) -> None:
        self.collections = self.collections or View(self.collection).collections


class Program(ProgramSummary, kw_only=True):
    code: str | None
    versions: list[Version]


class ProgramPage(Struct):
    programs: list[ProgramSummary]
    cursor: str | None


class Saved(Struct, kw_only=True):
    """With no `program`, wait for the run `replay`, and send the request again with its id."""

    program: Program | None = None
    replay: str | None = None
    notes: list[str] = []
    patch: str | None = None  # from the version before, as a unified diff


class Deleted(Struct):
    deleted: str


# The OpenAPI schema names this class by its module, and was released under this name.
Deleted.__module__ = "sac_api.standing.schemas"
