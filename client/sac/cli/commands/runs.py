from pathlib import Path
from typing import Any

import click

from sac import terminal
from sac.cli import options, run_report
from sac.transports.port import segment

run_id = click.argument("run_id", metavar="RUN")


@click.group("runs", cls=options.ListByDefault)
def command() -> None:
    """List, show, cancel, resume and delete runs."""


@command.command("list")
@click.option("--limit", type=click.IntRange(min=1), default=20, metavar="N", help="How many.")
@click.option("--collection", metavar="NAME", help="Only the runs in this collection.")
@options.as_json
def list_runs(limit: int, collection: str | None, as_json: bool) -> None:
    """List the latest runs."""
    runs = options.connect(collection).runs(limit)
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
@options.out
@options.as_json
def resume(run_id: str, out: Path | None, as_json: bool, **budget: Any) -> None:
    """Go on with a run that stopped short. A new budget counts what has been spent."""
    client = options.connect()
    with run_report.watching() as watch:
        run = client.resume(run_id, watch=watch, **budget)
    run_report.finish(run, as_json=as_json, out=out)


@command.command()
@run_id
@options.as_json
def delete(run_id: str, as_json: bool) -> None:
    """Delete a run and its rows."""
    deleted = options.connect().api.call("DELETE", f"/v1/runs/{segment(run_id)}")
    terminal.print_json(deleted) if as_json else terminal.say(f"Deleted run {run_id}.")
