"""What ingest has done since a baseline that is no change in the sources: renaming, rereading."""

from datetime import UTC, datetime
from urllib.parse import unquote

from msgspec.structs import replace

from sac_agent.programs.baselines import Baseline
from sac_sdk.documents import qualified
from sac_sdk.filters import View
from sac_sdk.rows import Backed, Evidence, Row, sources_of

REREAD = (
    "The collection's documents were read anew on {:%Y-%m-%d}, after the last good run. "
    "Differences from that run may come from the readers, and not from the sources."
)


def reread_note(old: Baseline, reread: float) -> str | None:
    return REREAD.format(datetime.fromtimestamp(reread, UTC)) if reread > old.created else None


def unusual_ids(rows: list[Backed], view: View) -> dict[str, str]:
    """By source, the ids of files' documents that their addresses do not show."""
    addresses = _addresses(rows, view).items()
    return {url: id for id, url in addresses if id not in (url, _anchor(url, view))}


def following_renames(old: Baseline, rows: list[Backed], view: View) -> Baseline:
    """The baseline, with each document of a renamed file at its new address. It kept its id."""
    addresses = _addresses(rows, view)
    present = set(addresses.values())
    moved = {
        url: new
        for url in old.pages
        if _is_file(url, view) and url not in present
        if (new := addresses.get(old.ids.get(url, url)) or addresses.get(_anchor(url, view)))
        if new not in old.pages
    }

    def at_new_address(row: Row) -> Row:
        sources = [moved.get(url, url) for url in sources_of(row)]
        return row | {"source": sources if isinstance(row["source"], list) else sources[0]}

    pages = {moved.get(url, url): page for url, page in old.pages.items()}
    return replace(old, rows=list(map(at_new_address, old.rows)), pages=pages) if moved else old


def _addresses(rows: list[Backed], view: View) -> dict[str, str]:
    return {
        _id(evidence) or _anchor(url, view) or url: url
        for row, evidence in rows
        for url in sources_of(row)
        if _is_file(url, view)
    }


def _is_file(url: str, view: View) -> bool:
    return view.split(url)[1].startswith("file:")


def _id(evidence: Evidence | None) -> str | None:
    return (
        qualified(evidence.collection, evidence.document)
        if evidence and evidence.document
        else None
    )


def _anchor(url: str, view: View) -> str:
    """A record's address ends in its id."""
    anchor = unquote(url.partition("#")[2])
    return anchor and qualified(view.split(url)[0], anchor)
