"""Something that a run is known to lack. A run with none is `completed`."""

from typing import Literal

from msgspec import Struct

Kind = Literal[
    "rejected_rows",  # `emit` refused them
    "step_raised",  # before it had emitted all its rows
    "item_failed",  # one of a fan-out
    "limit_met",  # and the program went on
    "unread",  # documents that were to be read
    "answer",  # it cites or quotes what the run cannot confirm
    "drift",  # a saved program no longer reads a source
    "stopped",  # before its end: by its budget, an error or its caller
    "other",
]


class Shortfall(Struct):
    """It closes when later steps succeed on its `subjects`, which are sources, items or calls.

    The subjects of a failed item are all names for that item, so one of them will do.
    """

    kind: Kind
    message: str
    subjects: list[str] = []
    count: int = 1


CAUGHT = "The program met a limit, and went on: "


def limit_met(function: str, error: str) -> Shortfall:
    return Shortfall("limit_met", CAUGHT + error, [f"{function}()"])


def is_uncaught(shortfall: Shortfall, error: str | None) -> bool:
    """Whether this limit is the very error in which its step or item ended."""
    return shortfall.kind == "limit_met" and shortfall.message[len(CAUGHT) :][:200] in (error or "")
