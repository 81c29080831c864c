"""A run's evidence as a table: a line for each cell and each of its quotes."""

from collections.abc import Iterable, Iterator

from sac_sdk.documents import qualified
from sac_sdk.rows import EVIDENCE, Backed, Evidence, Place, Row

COLUMNS = ["row", "column", "value", "state", "source", "page", "before", "quote", "after"]
COLUMNS += ["start", "end", "marks"]


def table(rows: Iterable[Backed], first: int = 1) -> list[Row]:
    """`first` is the number of the first row."""
    return [
        dict.fromkeys(COLUMNS) | {"row": number, "source": _source(row, evidence)} | line
        for number, (row, evidence) in enumerate(rows, first)
        for line in (_lines(row, evidence) if evidence else _unchecked_lines(row))
    ]


def _source(row: Row, evidence: Evidence | None) -> object:
    """In a run over several collections, it begins with its own."""
    name = evidence.collection if evidence else None
    return qualified(name, row["source"]) if name == row.get("collection") else row["source"]


def _lines(row: Row, evidence: Evidence) -> Iterator[Row]:
    def quote(n: int) -> Row:
        place = evidence.places[n]
        where = {name: getattr(place, name) for name in ("page", "before", "after", "start", "end")}
        return where | {"quote": row["quote"][n], "marks": _marks(place, evidence)}

    for name, cell in evidence.cells.items():
        about = {"column": name, "value": row[name], "state": cell.state}
        yield from [about | quote(n) for n in cell.quotes] or [about]
    used = {n for cell in evidence.cells.values() for n in cell.quotes}
    yield from (quote(n) for n in range(len(evidence.places)) if n not in used)


def _unchecked_lines(row: Row) -> Iterator[Row]:
    """A row from the first release, or from a strategy without quotes, has no evidence."""
    yield from ({"column": name, "value": row[name]} for name in row if name not in EVIDENCE)


def _marks(place: Place, evidence: Evidence) -> list[str]:
    marks = [name for name in ("in_title", "repeated", "ocr") if getattr(place, name)]
    return marks + ["snippet"] * evidence.snippet
