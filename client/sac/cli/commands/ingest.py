"""`sac ingest`."""

import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from sac import terminal
from sac.cli import options
from sac.client import Client

if TYPE_CHECKING:
    from sac_ingest.sources.refresh import Progress
    from sac_ingest.summary import Remark, Summary

USES = ("id", "url", "title", "text", "published", "keyword", "number", "date")
NAMES_SHOWN = 5  # of the files that share a reason; --json has them all
LINE_SECONDS = 10  # between lines of progress, where there is no terminal for a bar
# At Python's own 5 ms, the threads that read and analyse lose a tenth of their time to cold caches.
SWITCH_SECONDS = 0.03


def _columns(context: click.Context, option: click.Parameter, pairs: Sequence[str]) -> Any:
    split = [pair.rpartition("=") for pair in pairs]
    if not all(name and use in USES for name, _, use in split):
        raise click.BadParameter(f"Write NAME=USE, where USE is one of {', '.join(USES)}.")
    return {name: use for name, _, use in split} or None


@click.command()
@click.argument("sources", nargs=-1, metavar="[PATH_OR_URL]...")
@click.option("--prune", is_flag=True, help="Remove the documents whose source has gone.")
@click.option("--forget", is_flag=True, help="Remove these sources, and their documents.")
@click.option("--reread", is_flag=True, help="Read every file again, with the present readers.")
@click.option("--language", metavar="NAME", help="Of a new collection, such as german.")
@click.option("--semantic", is_flag=True, help="Embed the documents, for search by meaning.")
@click.option("--embedder", metavar="MODEL", help="Embed with this hub model or folder.")
@click.option("--include", multiple=True, metavar="GLOB", help="Read unknown kinds as text.")
@click.option("--exclude", multiple=True, metavar="GLOB", help="Leave out what matches.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME=USE",
    callback=_columns,
    help=f"Read a column as {', '.join(USES)}.",
)
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 03/04/2024.")
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="How to read 1,234.")
@click.option("--encoding", metavar="NAME", help="Of text files that are not UTF-8.")
@click.option("--header/--no-header", default=None, help="Whether a table's first row is names.")
@click.option("--ocr-language", metavar="CODE", help="Of scans, such as deu or deu+eng.")
@click.option("--follow/--no-follow", default=None, help="Crawl within the site.")
@click.option("--max-pages", type=click.IntRange(min=1), metavar="N", help="Fetch at most N.")
@click.option("--delay", type=click.FloatRange(0, 3600), metavar="SECONDS", help="Between pages.")
@options.collection
@options.as_json
def command(
    sources: tuple[str, ...], forget: bool, collection: str, as_json: bool, **given: Any
) -> None:
    """Add files, folders or sites to a collection. With none, refresh those added before."""
    from sac import ingesting

    if forget and not sources:
        raise click.UsageError("--forget needs the sources to forget.")
    sys.setswitchinterval(SWITCH_SECONDS)
    client = options.connect(collection)
    if forget:
        summary = ingesting.forget_sources(client, sources, collection)
    else:
        given = {name: value for name, value in given.items() if value not in (None, ())}
        summary = _ingest(client, sources, collection, given)
    _remarks(summary)
    terminal.print_json(summary) if as_json else terminal.say(_totals(summary))
    sys.exit(1 if summary.failed else 0)


def ingest_showing_progress(client: Client, sources: Sequence[str], collection: str) -> "Summary":
    """For commands that ingest on the way to something else. Prints to stderr alone."""
    from sac import ingesting

    # A collection that was made for these sources should answer from what they hold now.
    mirror = collection == ingesting.collection_for(sources)
    summary = _ingest(client, sources, collection, {"prune": mirror})
    _remarks(summary)
    terminal.note(_totals(summary))
    return summary


def _ingest(
    client: Client, sources: Sequence[str], collection: str, given: dict[str, Any]
) -> "Summary":
    said = time.monotonic()

    def watch(now: "Progress") -> None:
        nonlocal said
        stored = now.summary.added + now.summary.changed + now.summary.unchanged
        text = (
            f"{_some(stored, 'document')}; reading {terminal.brief(now.file[-50:])}"
            if now.file
            else f"Embedded {now.done:,} of {_some(now.total or 0, 'document')}"
        )
        bar.update(task, description=text, completed=now.done, total=now.total)
        if bar.disable and time.monotonic() - said > LINE_SECONDS:
            said = time.monotonic()
            terminal.note(text)

    with terminal.progress() as bar:
        task = bar.add_task("Starting", total=None)
        return client.ingest(*sources, collection=collection, watch=watch, **given)


def _remarks(summary: "Summary") -> None:
    _grouped("skipped", summary.skipped)
    _grouped("note", summary.notes)
    for remark in summary.failed:
        terminal.note(f"failed: {terminal.brief(remark.file, 1000)}: {remark.reason}", "red")


def _grouped(label: str, remarks: list["Remark"]) -> None:
    files = defaultdict(list)
    for remark in remarks:
        files[remark.reason].append(terminal.brief(remark.file, 1000))
    for reason, names in files.items():
        rest = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
        terminal.note(f"{label}: {', '.join(names[:NAMES_SHOWN])}{rest}: {reason}")


def _totals(summary: "Summary") -> str:
    def listed(**counts: int) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "none"

    files = listed(
        read=summary.files_read,
        unchanged=summary.files_unchanged,
        skipped=len(summary.skipped),
        failed=len(summary.failed),
    )
    changes = listed(added=summary.added, changed=summary.changed, removed=summary.removed)
    gone = f" {summary.gone:,} no longer in any source; --prune removes those." * (summary.gone > 0)
    return (
        f"Files: {files}. Changes: {changes}. "
        f'Collection "{summary.collection}" has {_some(summary.documents, "document")}.{gone}'
    )


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
