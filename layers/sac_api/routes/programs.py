"""Saved programs, and what changed between their runs."""

from functools import partial
from typing import Annotated

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from sac_agent.programs import baselines
from sac_agent.programs.changes import Diff
from sac_agent.programs.store import ProgramStore
from sac_agent.programs.tracking import Tracking
from sac_agent.run import Budget
from sac_api import limits, schemas
from sac_api.caller import named
from sac_api.http import paging
from sac_api.http.messages import HttpReply
from sac_api.http.routing import ApiCall, route
from sac_api.programs import access, diffs
from sac_api.programs.schemas import Deleted, Program, ProgramPage, Saved
from sac_api.runs import admission, export, views, workbook_parts
from sac_sdk.errors import Conflict, Invalid
from sac_sdk.rows import Row


class PlaceQuery(Struct, kw_only=True, forbid_unknown_fields=True):
    collection: str | None = None
    collections: Annotated[str, Meta(description="Several names, with commas.")] | None = None

    @property
    def names(self) -> list[str]:
        return named(self.collection, self.collections.split(",") if self.collections else None)


class ProgramsQuery(PlaceQuery, kw_only=True, forbid_unknown_fields=True):
    limit: paging.Items = limits.PAGE_ITEMS
    cursor: paging.Token | None = None


class ProgramQuery(PlaceQuery, kw_only=True, forbid_unknown_fields=True):
    version: Annotated[int, Meta(ge=1)] | None = None


class SaveRequest(Struct, kw_only=True, forbid_unknown_fields=True):
    """Give `run` to save its program, or `code` to import one into `collection(s)`."""

    run: str | None = None
    replay: str | None = None
    code: Annotated[str, Meta(pattern=r"\S")] | None = None
    collection: str | None = None
    collections: list[str] | None = None


class RepairRequest(Struct, kw_only=True, forbid_unknown_fields=True):
    run: str
    budget: Budget = field(default_factory=Budget)
    background: bool = False


class DiffQuery(Struct, kw_only=True, forbid_unknown_fields=True):
    cursor: paging.Offset | None = None
    format: export.Format | None = None


@route("GET", "/v1/programs", "any")
def list_programs(call: ApiCall, query: ProgramsQuery) -> ProgramPage:
    """List the saved programs that the caller may run. Go on until `cursor` is null."""
    from sac_api.programs import descriptions

    entries = (
        (cursor, descriptions.summary(call.caller, program))
        for cursor, program in ProgramStore(call.services.store).listed(query.cursor)
        if access.may_run(call.caller, program)
        and set(query.names) <= set(program.view.collections)
    )
    return ProgramPage(*paging.listing(entries, query.limit))


@route("GET", "/v1/programs/{name}", "any")
def get_program(call: ApiCall, name: str, query: ProgramQuery) -> Program:
    """Read a saved program: its latest version, or the one asked for."""
    from sac_api.programs import descriptions

    return descriptions.detail(call.caller, access.find(call, name, query.names), query.version)


@route("PUT", "/v1/programs/{name}", "write", replies={200: Saved, 202: Saved})
def put_program(call: ApiCall, name: str, body: SaveRequest) -> HttpReply:
    """Save a run's program, once a replay has given the run's rows, or import a file's text.

    On 202, wait for the run `replay` to end, and send the request again with `replay` set.
    """
    from sac_api.programs import save

    if body.run and body.code is None:
        saved = save.save_run(call, name, body.run, body.replay)
    elif body.code and body.run is None:
        unnamed = body.collection is None and body.collections is None
        names = None if unnamed else named(body.collection, body.collections)
        saved = save.import_code(call, name, body.code, names)
    else:
        raise Invalid("Give exactly one of `run` and `code`.")
    return HttpReply.json(saved, 200 if saved.program else 202)


@route("DELETE", "/v1/programs/{name}", "write")
def delete_program(call: ApiCall, name: str, query: PlaceQuery) -> Deleted:
    """Delete a saved program, with its versions and its baselines."""
    program = access.find(call, name, query.names)
    access.require_source(call.caller, program)
    baselines.forget(call.services.store, program)
    ProgramStore(call.services.store).delete(program)
    return Deleted(program.name)


@route("POST", "/v1/programs/{name}/repair", "write", replies={200: schemas.Run, 202: schemas.Run})
def repair_program(call: ApiCall, name: str, body: RepairRequest) -> HttpReply:
    """Have the model mend a program whose `run` found drift. Then save the model's run with PUT."""
    from sac_agent.programs import repair

    drifted = admission.visible_run(call, body.run)
    program = access.find(call, name, drifted.request.view.collections, elsewhere=True)
    access.require_source(call.caller, program)
    if not Tracking.of(drifted) or drifted.request.code != program.version().code:
        raise Conflict(f'Run {drifted.id} did not run the latest version of "{program.name}".')
    request = replace(repair.request(call.services.engine, drifted), budget=body.budget)
    return views.reply(call, admission.admit(call, request, background=body.background))


@route("GET", "/v1/runs/{run_id}/diff", "any", replies={200: Diff | list[Row]})
def get_diff(call: ApiCall, run_id: str, query: DiffQuery) -> HttpReply:
    """Page through what a saved program's run changed or, with `format`, export it as one table."""
    run = admission.visible_run(call, run_id)
    diff = diffs.of_run(call, run)
    if query.format is None:
        return HttpReply.json(diffs.page(call.caller, diff, query.cursor))
    headers = {
        "Content-Disposition": f'attachment; filename="{run.id}-diff.{query.format}"',
        "Sac-Run-Status": run.status,
    }
    if query.format == "xlsx":
        from sac_api.runs.workbook import workbook

        changes = diff.flat()
        shown = replace(views.present(call, run), rows=changes, evidence=[], row_count=len(changes))
        write = partial(workbook, shown, ends=call.request.ends)
        body, more = workbook_parts.part(call, run.id, query.cursor, write)
        headers |= more
    else:
        body = export.export(diff.flat(), query.format)
    return HttpReply(body, 200, export.CONTENT_TYPES[query.format], headers)
