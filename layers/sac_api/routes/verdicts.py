"""Confirming and correcting the cells of a run."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from sac_api import limits
from sac_api.http import paging
from sac_api.http.routing import ApiCall, route
from sac_api.runs import admission, verdicts
from sac_api.schemas import Deleted, Verdict, VerdictPage
from sac_sdk.errors import Invalid

Correction = Annotated[str, Meta(max_length=limits.CORRECTION_CHARACTERS)] | int | float | bool


class CellOfRun(Struct, forbid_unknown_fields=True):
    row: Annotated[int, Meta(ge=0)]
    column: str


class NewVerdict(CellOfRun):
    """`row` counts from 0. A correction has the right `value`, which is null for "not stated"."""

    verdict: Literal["confirmed", "corrected"]
    value: Correction | None = None


class VerdictsQuery(Struct, forbid_unknown_fields=True):
    cursor: paging.Offset | None = None


@route("GET", "/v1/runs/{run_id}/verdicts", "any")
def list_verdicts(call: ApiCall, run_id: str, query: VerdictsQuery) -> VerdictPage:
    """List the verdicts that hold for a run's cells, in whichever run they were given."""
    every = verdicts.of_run(call, admission.visible_run(call, run_id))
    start = int(query.cursor or 0)
    page = paging.fitting(every[start:])
    return VerdictPage(page, str(end) if (end := start + len(page)) < len(every) else None)


@route("PUT", "/v1/runs/{run_id}/verdicts", "write")
def give_verdict(call: ApiCall, run_id: str, body: NewVerdict) -> Verdict:
    """Confirm or correct a cell. The run itself does not change."""
    if body.verdict == "confirmed" and body.value is not None:
        raise Invalid('A `value` goes with the verdict "corrected".')
    run = admission.visible_run(call, run_id)
    return verdicts.give(call, run, body.row, body.column, body.verdict, body.value)


@route("DELETE", "/v1/runs/{run_id}/verdicts", "write")
def withdraw_verdict(call: ApiCall, run_id: str, query: CellOfRun) -> Deleted:
    """Take back the verdict on a cell."""
    verdicts.withdraw(call, admission.visible_run(call, run_id), query.row, query.column)
    return Deleted(query.column)
