import sys
from typing import Any

import click

from sac import terminal
from sac.cli import options
from sac.transports.port import segment
from sac_api.schemas import Collection, Collections
from sac_sdk.index.languages import ENGLISH
from sac_sdk.index.port import Attachment


@click.group("collections", cls=options.ListByDefault)
def command() -> None:
    """List, show, make, attach and delete collections."""


@command.command("list")
@options.as_json
def list_collections(as_json: bool) -> None:
    """List the collections."""
    found = options.connect().api.call("GET", "/v1/collections", kind=Collections)
    if as_json:
        terminal.print_json(found)
    elif not found.collections:
        terminal.note("No collections yet. `sac ingest PATH` makes one.")
    else:
        rows = (
            [each.name, "" if each.error else f"{each.documents:,}", _notes(each)]
            for each in found.collections
        )
        terminal.print_table(["name", "documents", "notes"], rows)


def _notes(collection: Collection) -> str:
    notes = [
        collection.error,
        collection.attached and f"attached to {collection.attached}",
        collection.language != ENGLISH and f"in {collection.language.title()}",
        collection.embedder and "semantic",
        collection.fields and f"fields: {', '.join(collection.fields)}",
    ]
    return "; ".join(note for note in notes if isinstance(note, str) and note)


@command.command()
@click.argument("name", default="default")
@options.as_json
def show(name: str, as_json: bool) -> None:
    """Show a collection's card, as the model sees it."""
    found = options.connect().api.call("GET", f"/v1/collections/{segment(name)}", kind=Collection)
    terminal.print_json(found) if as_json else terminal.say(found.card)


@command.command()
@click.argument("name")
@click.option("--language", default=ENGLISH, metavar="NAME", help="Such as german.")
@options.as_json
def create(name: str, language: str, as_json: bool) -> None:
    """Make an empty collection."""
    body = {"name": name, "language": language.lower()}
    made = options.connect().api.call("POST", "/v1/collections", body)
    terminal.print_json(made) if as_json else terminal.say(f'Made collection "{name}".')


@command.command()
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@options.as_json
def delete(name: str, yes: bool, as_json: bool) -> None:
    """Delete a collection's documents. An attached index is only detached."""
    from sac import ingesting

    client = options.connect()
    path = f"/v1/collections/{segment(name)}"
    if not yes and sys.stdin.isatty():
        click.confirm(terminal.plain(f'Delete collection "{name}"?'), abort=True, err=True)
    deleted = client.api.call("DELETE", path)
    ingesting.forget(client, name)
    terminal.print_json(deleted) if as_json else terminal.say(f'Deleted collection "{name}".')


@command.command()
@click.argument("name")
@click.option("--index", required=True, metavar="PATTERN", help="An index, alias or pattern.")
@click.option("--text", multiple=True, metavar="FIELD", help="A field that holds the text.")
@click.option("--title", metavar="FIELD", help='The title\'s field, or "" for none.')
@click.option("--url", metavar="FIELD", help='The URL\'s field, or "" for none.')
@click.option("--date", metavar="FIELD", help='The date\'s field, or "" for none.')
@click.option(
    "--field", "fields", multiple=True, metavar="FIELD", help="Hide all but those that flags name."
)
@click.option("--template", metavar="ID", help="Rank with this stored search template.")
@click.option("--dry-run", is_flag=True, help="Only show how the index would be read.")
@options.as_json
def attach(name: str, fields: tuple[str, ...], dry_run: bool, as_json: bool, **given: Any) -> None:
    """Search your own OpenSearch index in place, read-only. Fields left unnamed are proposed."""
    asked = Attachment(fields=list(fields) or None, **given)
    path, query = f"/v1/collections/{segment(name)}/attach", {"dry_run": str(dry_run).lower()}
    found = options.connect().api.call("POST", path, asked, query=query, kind=Attachment)
    if as_json:
        terminal.print_json(found)
        return
    verb = "Would attach" if dry_run else "Attached"
    terminal.say(f'{verb} {found.index} as "{name}". Each flag overrides its line:')
    for flag in ("text", "title", "url", "date", "template"):
        terminal.say(f"  --{flag:9}{terminal.brief(getattr(found, flag)) or '(none)'}")
    terminal.say(f"  --field    {'(all)' if found.fields is None else ', '.join(found.fields)}")
