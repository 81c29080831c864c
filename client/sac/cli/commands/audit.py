import click

from sac import terminal
from sac.cli import options
from sac_api import limits
from sac_api.schemas import AuditPage, AuditRecord


@click.command("audit")
@click.option("--key", "key_id", metavar="ID", help="Only the runs of this key.")
@click.option("--limit", type=click.IntRange(min=1), default=20, metavar="N", help="How many.")
@options.as_json
def command(key_id: str | None, limit: int, as_json: bool) -> None:
    """Show which key ran what. --json lists the documents that each run cited."""
    api = options.connect().api
    records: list[AuditRecord] = []
    cursor = None
    while len(records) < limit:
        size = min(limit - len(records), limits.PAGE_ITEMS)
        query = {"key_id": key_id, "limit": size, "cursor": cursor}
        page = api.call("GET", "/v1/audit", query=query, kind=AuditPage)
        records += page.records
        if not (cursor := page.cursor):
            break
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
