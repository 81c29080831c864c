"""A stored run, as callers see it."""

from datetime import UTC, datetime
from functools import lru_cache

import msgspec

from sac_agent.engine import Engine
from sac_agent.programs.tracking import Tracking
from sac_agent.run import Run
from sac_api import schemas
from sac_api.http import paging
from sac_api.http.messages import HttpReply
from sac_api.http.routing import ApiCall
from sac_api.programs import access, diffs
from sac_api.runs.titles import title
from sac_sdk.rows import Backed, with_collection

FIRST_ROWS = 1_000


def summary(run: Run) -> schemas.RunSummary:
    request = run.request
    return schemas.RunSummary(
        id=run.id,
        status=run.status,
        collection=request.view.collection,
        collections=request.view.collections,
        question=request.question,
        program=request.program,
        strategy=request.strategy,
        web=request.web,
        previous=request.previous,
        created=datetime.fromtimestamp(run.created, UTC),
        ended=None if run.ended is None else datetime.fromtimestamp(run.ended, UTC),
        row_count=run.row_count,
        usage=run.usage,
        error=run.error,
        title=title(run),
    )


def present(call: ApiCall, run: Run) -> schemas.Run:
    """A run with its first page of rows; while it is running, with none, to keep polls cheap."""
    run = access.redacted(call.caller, run)
    if run.status == "running":
        page = schemas.RowPage([], run.row_count, "0" if run.row_count else None)
    else:
        page = row_page(call, run)
    return schemas.Run(
        **msgspec.structs.asdict(summary(run)),
        answer=run.answer,
        citations=run.citations,
        coverage=run.coverage,
        steps=run.steps,
        shortfalls=run.shortfalls,
        params=run.request.params,
        version=tracking.version if (tracking := Tracking.of(run)) else None,
        budget=run.request.budget,
        resumable=run.ended is not None and not run.reached_end,
        rows=page.rows,
        evidence=page.evidence,
        cursor=page.cursor,
        waiting_for=run.waiting_for if run.status == "running" else None,
        progress=call.services.engine.progress(run),
        findings=diffs.findings(call, run),
    )


def reply(call: ApiCall, run: Run) -> HttpReply:
    """200 with a run that has ended, or 202 with where to poll."""
    if run.status != "running":
        return HttpReply.json(present(call, run))
    return HttpReply.json(
        present(call, run), 202, {"Location": f"{call.request.root}/v1/runs/{run.id}"}
    )


def row_page(
    call: ApiCall, run: Run, cursor: str | None = None, limit: int | None = None
) -> schemas.RowPage:
    every, start = backed(call, run), int(cursor or 0)
    page = paging.fitting(every[start : start + (limit or FIRST_ROWS)])
    end = start + len(page)
    return schemas.RowPage(
        rows=[row for row, _ in page],
        evidence=[evidence for _, evidence in page],
        row_count=len(every),
        cursor=str(end) if end < len(every) else None,
    )


def backed(call: ApiCall, run: Run) -> list[Backed]:
    engine = call.services.engine
    if run.ended is None or run.row_count <= FIRST_ROWS:
        rows = _shown_rows(engine, run)
    else:
        rows = _final_rows(engine, run.id, run.ended)
    if call.caller.programs_only:
        return [(row, access.visible_evidence(call.caller, evidence)) for row, evidence in rows]
    return rows


@lru_cache(maxsize=2)
def _final_rows(engine: Engine, run_id: str, ended: float) -> list[Backed]:
    """Kept, or each page of a large result would read all of it again."""
    return _shown_rows(engine, engine.get(run_id))


def _shown_rows(engine: Engine, run: Run) -> list[Backed]:
    view = run.request.view
    return [(with_collection(row, view), evidence) for row, evidence in engine.ledger(run).backed]
