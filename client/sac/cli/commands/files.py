"""`sac files`."""

import click

from sac import terminal
from sac.cli import options


@click.command()
@click.option("--failed", is_flag=True, help="Only those that did not go in whole.")
@options.collection
@options.as_json
def command(failed: bool, collection: str, as_json: bool) -> None:
    """List a collection's files and pages, and say why any failed."""
    from sac import ingesting

    files = list(ingesting.files(options.connect(collection), collection, failed=failed))
    if as_json:
        terminal.print_json({"files": files})
        return
    if not files:
        terminal.note("No file has failed." if failed else "No files yet. Try `sac ingest PATH`.")
    for file in files:
        terminal.say(f"{file.status:8} {file.documents:9,}  {terminal.brief(file.file, 2000)}")
        for remark in filter(None, [file.error, *file.notes]):
            terminal.say(f"{'':20}{remark}", "dim")
