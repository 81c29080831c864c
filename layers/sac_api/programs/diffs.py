"""A run's diff, in pages."""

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
        *(("added", row) for row in diff.added),
        *(("changed", change) for change in diff.changed),
        *(("removed", row) for row in diff.removed),
    ]
    start = int(cursor or 0)
    shown = paging.fitting(every[start : start + limits.PAGE_ROWS])
    lists: dict[str, Any] = {"added": [], "changed": [], "removed": []}
    for kind, item in shown:
        lists[kind].append(item)
    end = start + len(shown)
    return replace(diff, **lists, cursor=str(end) if end < len(every) else None)


def findings(store: Store, run: Run) -> dict[str, Any]:
    tracking = Tracking.of(run)
    if tracking and tracking.diff and run.ended:
        return {**run.findings, "diff": page(report_of(store, run).diff)}
    return run.findings
