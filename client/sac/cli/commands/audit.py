from itertools import islice

import click

from sac import terminal
from sac.cli import options
from sac_api import limits
from sac_api.schemas import AuditPage


@click.command("audit")
@click.option("--key", "key_id", metavar="ID", help="Only the runs of this key.")
@click.option("--limit", type=click.IntRange(min=1), default=20, metavar="N", help="How many.")
@options.as_json
def command(key_id: str | None, limit: int, as_json: bool) -> None:
    """Show which key ran what. --json lists the documents that each run cited."""
    api = options.connect().api
    query = {"key_id": key_id, "limit": min(limit, limits.PAGE_ITEMS)}
    pages = api.pages("/v1/audit", AuditPage, query)
    records = list(islice((record for page in pages for record in page.records), limit))
    if as_json:
        terminal.print_json({"records": records})
    elif not records:
        terminal.note("No run has ended yet.")
    else:
        terminal.print_table(
            ["began", "key", "run", "collection", "tokens", "cited", "ran"],
            (
                [
                    f"{each.created.astimezone():%m-%d %H:%M}",
                    each.key_id,
                    each.run,
                    ", ".join(each.collections),
                    f"{each.total_tokens:,}",
                    f"{each.cited_count:,}",
                    terminal.brief(each.program or each.question or each.code, 60),
                ]
                for each in records
            ),
        )
