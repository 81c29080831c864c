"""What a paused program waits for: one module, of the same name, for each function that pauses.

A module has `serve`. If that returns `Branches`, it has `start_branch` and `collect` too.
"""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple, Protocol, cast

from sac_agent.context import Context
from sac_agent.runs.claim import Claim
from sac_agent.runs.state import FannedOut, Waiting
from sac_sandbox.port import Outcome, Paused
from sac_sdk.registry import FUNCTIONS
from sac_sdk.shortfall import Shortfall

Arguments = dict[str, Any]


class Served(NamedTuple):
    """The program's call returns `value`, which is plain data, or raises `error`."""

    value: Any = None
    error: str | None = None
    shortfalls: Sequence[Shortfall] = ()  # parts of the work that failed
    succeeded: Sequence[str] = ()  # the subjects of the rest, which close earlier shortfalls
    output: str = ""  # a note for the step's output
    retrieved: Mapping[str, str] = {}  # titles by source, of what the call brought from outside
    read: Sequence[str] = ()  # those of which it brought the whole text


class Branches(NamedTuple):
    """The call's items are to be divided among this many branches."""

    items: int
    branches: int
    documents: int = 0  # how many they go through, if they report progress


class CallModule(Protocol):
    def serve(self, context: Context, waiting: Waiting, arguments: Arguments) -> Served | Branches:
        """Is called again after a crash. Work that costs is saved, as in `waiting.progress`."""

    def start_branch(self, branch: Claim, arguments: Arguments, fan: FannedOut, n: int) -> None:
        """Give the nth branch its work."""

    def collect(
        self, branch: Claim, arguments: Arguments, fan: FannedOut, n: int
    ) -> list[tuple[Outcome, Any]]:
        """For each item of the nth branch, what it did and its result for the program."""


def module_for(paused: Paused) -> CallModule:
    return cast(CallModule, import_module(f"{__name__}.{FUNCTIONS[paused.function].name}"))
