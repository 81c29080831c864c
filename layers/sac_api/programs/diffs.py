"""A run's diff, in pages."""

from itertools import zip_longest
from typing import Any

from msgspec.structs import replace

from sac_agent.programs.changes import Diff
from sac_agent.programs.tracking import Tracking, report_of
from sac_agent.run import Run
from sac_agent.stores.port import Store
from sac_api import limits
from sac_api.http import paging


def page(diff: Diff, cursor: str | None = None) -> Diff:
    """The cursor counts through the added rows, then the changed, then the removed."""
    every = [
        *(("added", pair) for pair in zip_longest(diff.added, diff.added_evidence)),
        *(("changed", change) for change in diff.changed),
        *(("removed", row) for row in diff.removed),
    ]
    start = int(cursor or 0)
    shown = paging.fitting(every[start : start + limits.PAGE_ROWS])
    lists: dict[str, Any] = {"added": [], "changed": [], "removed": []}
    for kind, item in shown:
        lists[kind].append(item)
    added, end = lists["added"], start + len(shown)
    lists |= {"added": [row for row, _ in added], "added_evidence": [each for _, each in added]}
    return replace(diff, **lists, cursor=str(end) if end < len(every) else None)


def findings(store: Store, run: Run) -> dict[str, Any]:
    tracking = Tracking.of(run)
    if tracking and tracking.diff and run.ended:
        return {**run.findings, "diff": page(report_of(store, run).diff)}
    return run.findings
