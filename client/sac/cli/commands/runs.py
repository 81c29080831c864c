import json
from itertools import zip_longest
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec.structs import replace

from sac import terminal
from sac.cli import options, run_report
from sac.transports.port import segment
from sac_api.runs import cells
from sac_api.schemas import DocumentText

SHOWN_CELLS = 200
run_id = click.argument("run_id", metavar="RUN")


@click.group("runs", cls=options.ListByDefault)
def command() -> None:
    """List, show, cancel, resume and delete runs."""


@command.command("list")
@click.option("--limit", type=click.IntRange(min=1), default=20, metavar="N", help="How many.")
@click.option(
    "--collection",
    "collections",
    multiple=True,
    metavar="NAME",
    help="Only the runs that covered this collection. It may be repeated.",
)
@options.as_json
def list_runs(limit: int, collections: tuple[str, ...], as_json: bool) -> None:
    """List the latest runs."""
    runs = options.connect(*collections).runs(limit)
    if as_json:
        terminal.print_json({"runs": runs})
    elif not runs:
        terminal.note('No runs yet. Try `sac ask "..."` or `sac demo`.')
    else:
        terminal.print_table(
            ["id", "began", "status", "rows", "tokens", "asked"],
            (
                [
                    run.id,
                    f"{run.created.astimezone():%m-%d %H:%M}",
                    run.status,
                    f"{run.row_count:,}",
                    f"{run.usage.total_tokens:,}",
                    terminal.brief(run.program or run.question or "(code)", 60),
                ]
                for run in runs
            ),
        )


@command.command()
@run_id
@options.out
@options.as_json
def show(run_id: str, out: Path | None, as_json: bool) -> None:
    """Show a run's programs and result, or export its rows."""
    run = options.connect().get(run_id)
    if run.question and not (as_json or out):
        terminal.note(run.question, "bold")
        run_report.show_steps(run)
    run_report.show(run, as_json=as_json, out=out)


@command.command("cells")
@run_id
@options.out
@options.as_json
def show_cells(run_id: str, out: Path | None, as_json: bool) -> None:
    """Show or export the evidence: each cell's state, and its quotes in their context."""
    run = options.connect().get(run_id)
    lines = cells.table(zip_longest(run.rows, run.evidence))
    if out and (lines or run.status == "completed"):
        has_both = out.suffix.lower() == ".xlsx"
        run_report.write_rows(run if has_both else replace(run, rows=lines), out, cells.COLUMNS)
        terminal.note(f"Wrote {run_report.counted(len(lines), 'line')} to {out}")
    if as_json:
        terminal.print_json({"cells": lines})
    elif not out:
        names = ["row", "column", "value", "state", "page", "quote"]
        terminal.print_table(
            names, ([line[name] for name in names] for line in lines[:SHOWN_CELLS])
        )
        terminal.note(
            f"Shown: {min(len(lines), SHOWN_CELLS):,} of {run_report.counted(len(lines), 'line')}. "
            f"For all, with sources and context: sac runs cells {run.id} --out cells.csv"
        )


@command.command()
@run_id
@click.argument("url", required=False)
@options.as_json
def web(run_id: str, url: str | None, as_json: bool) -> None:
    """List what a run asked of the web or, with a URL, print that page as the run had it."""
    client = options.connect()
    if url:
        path, body = f"/v1/runs/{segment(run_id)}/web/locate", {"source": url, "quotes": []}
        page = client.api.call("POST", path, body, kind=DocumentText)
        terminal.print_json(page) if as_json else terminal.say(page.text)
        if len(page.text) < page.length:
            terminal.note(f"Cut at {len(page.text):,} of {page.length:,} characters.", "yellow")
    elif as_json:
        terminal.print_json({"requests": client.web_requests(run_id)})
    else:
        for one in client.web_requests(run_id):
            asked = " -> ".join([one.url, *one.redirects]) if one.url else repr(one.query)
            filters = json.dumps(msgspec.to_builtins(one.filters)) if one.filters else ""
            parts = [one.time, f"{one.result:9}", asked, filters.removeprefix("{}"), one.error]
            terminal.say("  ".join(filter(None, parts)))


@command.command()
@run_id
@options.as_json
def cancel(run_id: str, as_json: bool) -> None:
    """Stop a run, keeping its rows so far."""
    run = options.connect().cancel(run_id)
    terminal.print_json(run) if as_json else terminal.say(f"Run {run.id} is {run.status}.")


@command.command()
@run_id
@options.max_tokens
@options.max_steps
@options.max_seconds
@options.max_searches
@options.max_fetches
@click.option(
    "--read",
    type=click.Choice(["more", "all"]),
    help="Have find and review read on, or read everything.",
)
@options.out
@options.as_json
def resume(run_id: str, read: Any, out: Path | None, as_json: bool, **budget: Any) -> None:
    """Go on with a run that stopped short, or read further. A budget counts what is spent."""
    client = options.connect()
    with run_report.watching() as watch:
        run = client.resume(run_id, read=read, watch=watch, **budget)
    run_report.finish(run, as_json=as_json, out=out)


@command.command()
@run_id
@options.as_json
def delete(run_id: str, as_json: bool) -> None:
    """Delete a run and its rows."""
    deleted = options.connect().api.call("DELETE", f"/v1/runs/{segment(run_id)}")
    terminal.print_json(deleted) if as_json else terminal.say(f"Deleted run {run_id}.")
