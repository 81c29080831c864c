import warnings
from typing import Any

import click

from sac import terminal
from sac.cli import options
from sac_sdk.documents import CITE_AS


@click.command("search")
@click.argument("query")
@click.option("-k", type=click.IntRange(min=1), default=10, metavar="N", help="How many hits.")
@click.option("--mode", type=click.Choice(["keyword", "semantic", "hybrid"]), help="How to rank.")
@click.option("--site", multiple=True, metavar="HOST", help="Only this site and its subdomains.")
@click.option("--after", metavar="DATE", help="Published on or after this day.")
@click.option("--before", metavar="DATE", help="Published before this day.")
@options.where
@options.collections
@options.as_json
def command(
    query: str, k: int, collections: tuple[str, ...], as_json: bool, **filters: Any
) -> None:
    """Search for ranked hits, with no model."""
    given = {name: value for name, value in filters.items() if value}
    client = options.connect(*collections)
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", UserWarning)
        hits = client.search(query, k, **given)
    for note in notes:
        terminal.note(str(note.message), "yellow")
    if as_json:
        terminal.print_json({"results": hits})
        return
    if not hits:
        terminal.note("No document matches.")
    for number, hit in enumerate(hits, 1):
        terminal.say(f"{number}. {terminal.brief(hit.get('title') or hit['id'])}", "bold")
        place = terminal.brief(hit.get("url") or hit["id"], 2000)
        collection = f"in {hit[CITE_AS].partition(':')[0]}" if CITE_AS in hit else None
        about = filter(None, [place, hit.get("published"), collection])
        terminal.say(f"   {'  '.join(about)}", "cyan")
        terminal.say(f"   {terminal.brief(hit.get('snippet'), 400)}\n")
