import sys
from pathlib import Path

import click

from sac import terminal
from sac.cli import options, program_report, run_report
from sac.client import Client
from sac_agent.programs.store import checked
from sac_agent.run import StrategyName
from sac_api.schemas import Run
from sac_sdk.errors import Invalid, NotFound, SacError

RECENT = 20  # runs among which --continue looks
KEPT = (
    "Your program will be run again on new documents, so find them by filter, not by id, "
    "compute all that you emit or finish with, and give emit a key."
)


@click.command("ask")
@click.argument("question")
@click.option(
    "--docs",
    multiple=True,
    type=click.Path(exists=True),
    help="Ingest this file or folder first, and ask about it alone.",
)
@click.option("--continue", "follow", is_flag=True, help="Follow up the latest run.")
@click.option("--previous", metavar="RUN", help="Follow up this run.")
@click.option(
    "--strategy",
    type=click.Choice(["code", "tools", "single"]),
    default="code",
    help="code writes programs; tools searches and fetches; single searches once.",
)
@click.option("--save", metavar="NAME", help="Keep the program, to run it again with no model.")
@click.option("--from", "from_program", metavar="NAME", help="Start from this saved program.")
@options.max_tokens
@options.max_steps
@options.max_seconds
@options.max_searches
@options.max_fetches
@options.out
@options.collections
@options.web
@options.as_json
def command(
    question: str,
    docs: tuple[str, ...],
    follow: bool,
    previous: str | None,
    strategy: StrategyName,
    save: str | None,
    from_program: str | None,
    max_tokens: int | None,
    max_steps: int | None,
    max_seconds: int | None,
    max_searches: int | None,
    max_fetches: int | None,
    out: Path | None,
    collections: tuple[str, ...],
    web: bool | None,
    as_json: bool,
) -> None:
    """Have a model answer a question from your documents, the web, or both."""
    if save is not None:
        checked(save)
        if strategy != "code":
            raise Invalid("Only the strategy `code` writes a program to save.")
    client = options.connect(*collections)
    if docs and client.collections[1:]:
        raise Invalid("--docs go into one collection. Ingest them first, and then name them all.")
    ingested, whole = _ingest(client, docs) if docs else (None, True)
    if follow and not previous:
        previous = _latest(client, ingested)
    with run_report.watching() as watch:
        run = client.ask(
            question,
            collection=ingested,
            web=web,
            strategy=strategy,
            instructions=KEPT if save else None,
            previous=previous,
            from_program=from_program,
            max_tokens=max_tokens,
            max_steps=max_steps,
            max_seconds=max_seconds,
            max_searches=max_searches,
            max_fetches=max_fetches,
            watch=watch,
        )
    run_report.show(run, as_json=as_json, out=out)
    kept = save is None or _save(client, save, run)
    if not whole:
        terminal.note("Some files were not read, so the answer may lack what they say.", "yellow")
    sys.exit(0 if whole and kept and run.status == "completed" else 1)


def _save(client: Client, name: str, run: Run) -> bool:
    try:
        with terminal.progress() as bars:
            bars.add_task("Replaying the program", total=None)
            saved = client.programs.save(name, run.id)
    except SacError as error:
        terminal.note(error, "red")
        return False
    program_report.show_saved(saved)
    return True


def _ingest(client: Client, docs: tuple[str, ...]) -> tuple[str, bool]:
    """The collection that now holds `docs`, and whether all of them went in."""
    from sac import ingesting
    from sac.cli.commands.ingest import ingest_showing_progress
    from sac_agent.models.settings import SET_UP

    if client.services and client.services.engine.model is None:
        raise Invalid(SET_UP)
    name = client.collection if client.collection != "default" else ingesting.collection_for(docs)
    summary = ingest_showing_progress(client, list(docs), name)
    return name, not summary.failed


def _latest(client: Client, collection: str | None) -> str:
    """A follow-up stays in its run's collections, so one that had others too will not do."""
    wanted = [collection] if collection else client.collections
    for run in client.runs(RECENT if wanted else 1, collection=collection):
        if not wanted or run.collections == wanted:
            return run.id
    raise NotFound("There is no run to follow up. Ask without --continue first.")
