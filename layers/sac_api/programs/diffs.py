"""A run's diff, in pages."""

from functools import partial
from itertools import zip_longest
from typing import Any

from msgspec.structs import replace

from sac_agent.programs.changes import Diff
from sac_agent.programs.tracking import Tracking, report_of
from sac_agent.run import Run
from sac_api import limits
from sac_api.caller import Caller
from sac_api.http import paging
from sac_api.http.routing import ApiCall
from sac_api.programs.access import visible_evidence
from sac_sdk.rows import with_collection


def of_run(call: ApiCall, run: Run) -> Diff:
    """With its rows as users get them."""
    diff = report_of(call.services.store, run).diff
    shown = partial(with_collection, view=run.request.view)
    if not run.request.view.others:
        return diff
    for one in diff.changed:
        one.before, one.after = shown(one.before), shown(one.after)
        names = dict.fromkeys([*one.columns, "collection"])
        one.columns = [
            n for n in names if one.before.get(n, ...) != one.after.get(n, ...)
        ] or one.columns
    return replace(diff, added=list(map(shown, diff.added)), removed=list(map(shown, diff.removed)))


def page(caller: Caller, diff: Diff, cursor: str | None = None) -> Diff:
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
    end = start + len(shown)
    return replace(
        diff,
        added=[row for row, _ in lists["added"]],
        added_evidence=[visible_evidence(caller, evidence) for _, evidence in lists["added"]],
        changed=[
            replace(one, evidence=visible_evidence(caller, one.evidence))
            for one in lists["changed"]
        ],
        removed=lists["removed"],
        cursor=str(end) if end < len(every) else None,
    )


def findings(call: ApiCall, run: Run) -> dict[str, Any]:
    tracking = Tracking.of(run)
    if tracking and tracking.diff and run.ended:
        return {**run.findings, "diff": page(call.caller, of_run(call, run))}
    return run.findings
