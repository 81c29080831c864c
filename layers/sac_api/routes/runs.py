"""Starting, reading, stopping and resuming runs."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from sac_agent.run import Budget, Further, Request, Run, Status, StrategyName
from sac_api import limits, schemas
from sac_api.caller import named
from sac_api.http import paging
from sac_api.http.messages import XLSX, HttpReply
from sac_api.http.routing import ApiCall, route
from sac_api.programs import access
from sac_api.runs import admission, cells, export, titles, verdicts, views, workbook_parts
from sac_sdk.errors import Invalid
from sac_sdk.filters import Filters
from sac_sdk.rows import Row

Text = Annotated[str, Meta(pattern=r"\S")]


class RunRequest(Struct, kw_only=True, forbid_unknown_fields=True):
    """Give one of `question`, `code` and `program`. `previous` makes it a follow-up of that run.

    `version`, `diff` and `accept` go with `program`, and `from_program` with `question`.
    `collections` names several, in place of `collection`.
    `web` lets the run reach the web, and then it sees a collection only if one is named. A
    follow-up has it as the earlier run did, unless it says otherwise.
    `keep_result` keeps what the program's last pausing call returns, for `GET .../result`.
    `accept` is the id of the run whose drift is accepted, or true for the latest that had any.
    """

    question: Text | None = None
    code: Text | None = None
    program: Text | None = None
    version: Annotated[int, Meta(ge=1)] | None = None
    diff: bool = False
    accept: bool | Text = False
    from_program: Text | None = None
    collection: str | None = None
    collections: list[str] | None = None
    web: bool | None = None
    params: dict[str, Any] = {}
    strategy: StrategyName = "code"
    instructions: str | None = None
    previous: str | None = None
    scope: Filters | None = None
    budget: Budget = field(default_factory=Budget)
    background: bool = False
    keep_result: bool = False


@route("POST", "/v1/runs", "any", replies={200: schemas.Run, 202: schemas.Run})
def start_run(call: ApiCall, body: RunRequest) -> HttpReply:
    """Ask a question, or run a program: 200 with a run that has ended, or 202 with one to poll.

    Send an `Idempotency-Key` header to make a retry safe.
    """
    from sac_api.programs import run_requests

    if sum(given is not None for given in (body.question, body.code, body.program)) != 1:
        raise Invalid("Give exactly one of `question`, `code` and `program`.")
    if (body.version or body.diff or body.accept) and not body.program:
        raise Invalid("`version`, `diff` and `accept` need a saved program. Save or import it.")
    if body.from_program and not body.question:
        raise Invalid("`from_program` needs a `question`.")
    call = ApiCall(call.services, call.caller.narrowed(body.scope), call.request)
    names, web = named(body.collection, body.collections), body.web
    # A saved program has collections of its own.
    unnamed = [] if web or body.program or body.from_program else [call.caller.home]
    if body.previous:
        earlier = admission.visible_run(call, body.previous).request
        unnamed, web = earlier.view.collections, earlier.web if web is None else web
    request = Request(
        view=call.caller.view(*(names or unnamed)),
        web=bool(web),
        question=body.question,
        code=body.code,
        program=body.program,
        params=body.params,
        strategy=body.strategy,
        instructions=body.instructions,
        previous=body.previous,
        budget=body.budget,
        keep_result=body.keep_result,
    )
    if body.program:
        request = run_requests.for_saved_program(
            call, request, names, body.version, diff=body.diff, accept=body.accept
        )
    elif body.code:
        request = run_requests.for_code(request)
    elif body.from_program:
        request = run_requests.for_question(call, request, body.from_program, names)
    return views.reply(call, admission.admit(call, request, background=body.background))


class RunsQuery(Struct, kw_only=True, forbid_unknown_fields=True):
    collection: str | None = None
    status: Status | None = None
    q: str = ""  # words that its question, name or programs must all hold
    limit: paging.Items = 20
    cursor: paging.Token | None = None


class RunQuery(Struct, forbid_unknown_fields=True):
    wait: Annotated[float, Meta(ge=0, le=limits.WAIT_SECONDS)] = 0


class RowsQuery(Struct, kw_only=True, forbid_unknown_fields=True):
    limit: Annotated[int, Meta(ge=1, le=limits.PAGE_ROWS)] | None = None
    cursor: paging.Offset | None = None
    format: export.Format | None = None
    cells: bool = False


class ResumeRequest(Struct, forbid_unknown_fields=True):
    """A new budget is the run's total: it counts what has been spent.

    `read` has the run's `find` and `review` read `more`, or read `all`, and go on from there.
    """

    budget: Budget = field(default_factory=Budget)
    read: Further | None = None


@route("GET", "/v1/runs", "any")
def list_runs(call: ApiCall, query: RunsQuery) -> schemas.RunPage:
    """List the caller's runs, newest first. A page may be short: go on until `cursor` is null."""

    def shown(run: Run) -> schemas.RunSummary | None:
        view = run.request.view
        wanted = query.collection in (None, view.collection, *view.others)
        wanted &= query.status in (None, run.status)
        visible = call.caller.may_open(view, run.request.owner)
        run = access.redacted(call.caller, run)
        return views.summary(run) if wanted and visible and titles.has_words(run, query.q) else None

    runs = call.services.engine.runs(after=query.cursor)
    return schemas.RunPage(*paging.listing(((run.id, shown(run)) for run in runs), query.limit))


@route("GET", "/v1/runs/{run_id}", "any")
def get_run(call: ApiCall, run_id: str, query: RunQuery) -> schemas.Run:
    """Read a run. With `wait`, first wait up to that many seconds for it to end."""
    return views.present(
        call, admission.wait_for(call, admission.visible_run(call, run_id), query.wait)
    )


@route("GET", "/v1/runs/{run_id}/rows", "any", replies={200: schemas.RowPage | list[Row]})
def get_rows(call: ApiCall, run_id: str, query: RowsQuery) -> HttpReply:
    """Page through a run's rows or, with `format`, export them all as a file.

    An export with `limit` or `cursor` is one page, and its `Sac-Cursor` header leads to the next.
    With `cells` it has the evidence: a line for each cell and each of its quotes. A workbook
    always has both, and all the rows; from `cursor=0` its bytes come in parts, to be joined.
    """
    run = admission.visible_run(call, run_id)
    if query.cells and query.format is None:
        raise Invalid("`cells` needs a `format`. Without one, each page has its rows' `evidence`.")
    if query.format is None:
        return HttpReply.json(views.row_page(call, run, query.cursor, query.limit))
    headers = {
        "Content-Disposition": f'attachment; filename="{run.id}.{query.format}"',
        "Sac-Run-Status": run.status,
    }
    if query.format == "xlsx":
        if query.limit:
            raise Invalid("A workbook has every row. To have its bytes in parts, send `cursor=0`.")
        body, more = workbook_parts.part(call, run.id, query.cursor, lambda: _workbook(call, run))
        return HttpReply(body, 200, XLSX, headers | more)
    backed = views.backed(call, run)
    names = cells.COLUMNS if query.cells else export.columns([row for row, _ in backed])
    if query.limit or query.cursor:
        page = views.row_page(call, run, query.cursor, query.limit)
        backed = list(zip(page.rows, page.evidence, strict=True))
        headers |= {"Sac-Cursor": page.cursor} if page.cursor else {}
    first = int(query.cursor or 0) + 1
    rows = cells.table(backed, first) if query.cells else [row for row, _ in backed]
    body = export.export(rows, query.format, names)
    return HttpReply(body, 200, export.CONTENT_TYPES[query.format], headers)


@route("POST", "/v1/runs/{run_id}/cancel", "any")
def cancel_run(call: ApiCall, run_id: str) -> schemas.Run:
    """Stop a run, keeping its rows so far. A run that has ended stays as it is."""
    return views.present(call, call.services.engine.cancel(admission.visible_run(call, run_id).id))


@route("POST", "/v1/runs/{run_id}/resume", "any", replies={200: schemas.Run, 202: schemas.Run})
def resume_run(call: ApiCall, run_id: str, body: ResumeRequest) -> HttpReply:
    """Take on a run that stopped short, from its last saved step, or have it read further."""
    return views.reply(
        call, admission.resume(call, admission.visible_run(call, run_id), body.budget, body.read)
    )


@route("DELETE", "/v1/runs/{run_id}", "any")
def delete_run(call: ApiCall, run_id: str) -> schemas.Deleted:
    """Delete a run that has ended, with its rows. Its audit record stays."""
    call.services.engine.delete(admission.visible_run(call, run_id).id)
    return schemas.Deleted(run_id)


def _workbook(call: ApiCall, run: Run) -> bytes:
    from sac_api.runs.workbook import workbook

    shown, backed = views.present(call, run), views.backed(call, run)
    shown.rows, shown.evidence = [row for row, _ in backed], [evidence for _, evidence in backed]
    return workbook(shown, verdicts.of_run(call, run), call.request.ends)
