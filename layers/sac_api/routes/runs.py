"""Reading, stopping and resuming runs."""

from typing import Annotated

from msgspec import Meta, Struct, field

from sac_agent.run import Budget, Run, Status
from sac_api import limits, schemas
from sac_api.http import paging
from sac_api.http.messages import Reply
from sac_api.http.routing import Call, route
from sac_api.programs import access
from sac_api.runs import admission, export, views
from sac_sdk.rows import Row


class RunsQuery(Struct, kw_only=True, forbid_unknown_fields=True):
    collection: str | None = None
    status: Status | None = None
    limit: paging.Items = 20
    cursor: paging.Token | None = None


class RunQuery(Struct, forbid_unknown_fields=True):
    wait: Annotated[float, Meta(ge=0, le=limits.WAIT_SECONDS)] = 0


class RowsQuery(Struct, kw_only=True, forbid_unknown_fields=True):
    limit: Annotated[int, Meta(ge=1, le=limits.PAGE_ROWS)] | None = None
    cursor: paging.Offset | None = None
    format: export.Format | None = None


class ResumeRequest(Struct, forbid_unknown_fields=True):
    """A new budget is the run's total: it counts what has been spent."""

    budget: Budget = field(default_factory=Budget)


@route("GET", "/v1/runs", "any")
def list_runs(call: Call, query: RunsQuery) -> schemas.RunPage:
    """List the caller's runs, newest first. A page may be short: go on until `cursor` is null."""

    def shown(run: Run) -> schemas.RunSummary | None:
        view = run.request.view
        wanted = query.collection in (None, view.collection) and query.status in (None, run.status)
        visible = call.caller.may_open(view, run.request.owner)
        return views.summary(access.veiled(call.caller, run)) if wanted and visible else None

    runs = call.services.engine.runs(after=query.cursor)
    return schemas.RunPage(*paging.listing(((run.id, shown(run)) for run in runs), query.limit))


@route("GET", "/v1/runs/{run_id}", "any")
def get_run(call: Call, run_id: str, query: RunQuery) -> schemas.Run:
    """Read a run. With `wait`, first wait up to that many seconds for it to end."""
    return views.present(call, admission.awaited(call, admission.opened(call, run_id), query.wait))


@route("GET", "/v1/runs/{run_id}/rows", "any", replies={200: schemas.RowPage | list[Row]})
def get_rows(call: Call, run_id: str, query: RowsQuery) -> Reply:
    """Page through a run's rows or, with `format`, export them all as a file.

    An export with `limit` or `cursor` is one page, and its `Sac-Cursor` header leads to the next.
    """
    run = admission.opened(call, run_id)
    if query.format is None:
        return Reply.json(views.row_page(call, run, query.cursor, query.limit))
    rows = views.rows(call, run)
    names = export.columns(rows)
    headers = {
        "Content-Disposition": f'attachment; filename="{run.id}.{query.format}"',
        "Sac-Run-Status": run.status,
    }
    if query.limit or query.cursor:
        page = views.row_page(call, run, query.cursor, query.limit)
        rows = page.rows
        headers |= {"Sac-Cursor": page.cursor} if page.cursor else {}
    body = export.export(rows, query.format, names)
    return Reply(body, 200, export.CONTENT_TYPES[query.format], headers)


@route("POST", "/v1/runs/{run_id}/cancel", "any")
def cancel_run(call: Call, run_id: str) -> schemas.Run:
    """Stop a run, keeping its rows so far. A run that has ended stays as it is."""
    return views.present(call, call.services.engine.cancel(admission.opened(call, run_id).id))


@route("POST", "/v1/runs/{run_id}/resume", "any", replies={200: schemas.Run, 202: schemas.Run})
def resume_run(call: Call, run_id: str, body: ResumeRequest) -> Reply:
    """Take on a run that stopped short, from its last saved step."""
    return views.reply(call, admission.resume(call, admission.opened(call, run_id), body.budget))


@route("DELETE", "/v1/runs/{run_id}", "any")
def delete_run(call: Call, run_id: str) -> schemas.Deleted:
    """Delete a run that has ended, with its rows. Its audit record stays."""
    call.services.engine.delete(admission.opened(call, run_id).id)
    return schemas.Deleted(run_id)
