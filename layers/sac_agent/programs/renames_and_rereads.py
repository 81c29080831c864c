"""What ingest has done since a baseline that is no change in the sources: renaming, rereading."""

from datetime import UTC, datetime
from urllib.parse import unquote

from msgspec.structs import replace

from sac_agent.programs.baselines import Baseline
from sac_sdk.rows import Backed, Row, sources_of

REREAD = (
    "The collection's documents were read anew on {:%Y-%m-%d}, after the last good run. "
    "Differences from that run may come from the readers, and not from the sources."
)


def reread_note(old: Baseline, reread: float) -> str | None:
    return REREAD.format(datetime.fromtimestamp(reread, UTC)) if reread > old.created else None


def unusual_ids(rows: list[Backed]) -> dict[str, str]:
    """By source, the ids of files' documents that their addresses do not show."""
    return {url: id for id, url in _addresses(rows).items() if id not in (url, _anchor(url))}


def following_renames(old: Baseline, rows: list[Backed]) -> Baseline:
    """The baseline, with each document of a renamed file at its new address. It kept its id."""
    addresses = _addresses(rows)
    present = set(addresses.values())
    moved = {
        url: new
        for url in old.pages
        if url.startswith("file:") and url not in present
        if (new := addresses.get(old.ids.get(url, url)) or addresses.get(_anchor(url)))
        if new not in old.pages
    }

    def at_new_address(row: Row) -> Row:
        sources = [moved.get(url, url) for url in sources_of(row)]
        return row | {"source": sources if isinstance(row["source"], list) else sources[0]}

    pages = {moved.get(url, url): page for url, page in old.pages.items()}
    return replace(old, rows=list(map(at_new_address, old.rows)), pages=pages) if moved else old


def _addresses(rows: list[Backed]) -> dict[str, str]:
    return {
        (evidence and evidence.document) or _anchor(url) or url: url
        for row, evidence in rows
        for url in sources_of(row)
        if url.startswith("file:")
    }


def _anchor(url: str) -> str:
    """A record's address ends in its id."""
    return unquote(url.partition("#")[2])
