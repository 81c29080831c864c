"""Tables that a PDF sets in columns, with no rules between them.

Prose, lists and contents have gaps too, so a table must start with what looks like a header.
"""

import re
from typing import NamedTuple

from sac_ingest.formats.pdf.hyphens import marked
from sac_ingest.formats.pipes import pipe_table

_ROW_GAP = 2.0  # the most space between rows, in lines
# A number that is no year, a list's marker, or a sentence.
_NO_NAME = re.compile(r"(?![#%]$|(19|20)\d\d$)[\W\d]+|\w\W|.{41,}")


class Cell(NamedTuple):
    """Words of one line with no wide gap among them."""

    text: str
    left: float
    right: float


class Strip(NamedTuple):
    cells: list[Cell]
    top: float
    bottom: float
    bold: bool
    typewritten: bool


def table_at(strips: list[Strip], start: int) -> tuple[str, int] | None:
    """The table whose header is this line, if it is one, and the line after it."""
    header = strips[start]
    enough = 2 if header.bold else 3
    if len(header.cells) < enough or header.typewritten or not _are_names(header.cells):
        return None
    columns = [(cell.left, cell.right) for cell in header.cells]
    rows = [[cell.text for cell in header.cells]]
    bottom, found = header.bottom, None
    for at in range(start + 1, len(strips)):
        strip = strips[at]
        places = _places(strip.cells, columns)
        if not places or not header.top < strip.top < bottom + _ROW_GAP * _height(strip):
            break
        # Otherwise it is the rest of a cell that takes several lines.
        if places[0] == 0 and (len(places) > 1 or any(rows[-1][1:])):
            rows.append([""] * len(columns))
        for place, cell in zip(places, strip.cells, strict=True):
            rows[-1][place] = f"{marked(rows[-1][place])} {cell.text}"
            left, right = columns[place]
            columns[place] = min(left, cell.left), max(right, cell.right)
        bottom = max(bottom, strip.bottom)
        # A short line under the first column may as well be the next paragraph.
        if places[-1] and len(rows) > 2:
            found = len(rows), at + 1
    return found and (pipe_table(rows[: found[0]]), found[1])


def _are_names(cells: list[Cell]) -> bool:
    return not any(_NO_NAME.fullmatch(cell.text) for cell in cells)


def _places(cells: list[Cell], columns: list[tuple[float, float]]) -> list[int]:
    """The column of each cell; nothing unless each lies under just one."""
    under = [
        [n for n, (left, right) in enumerate(columns) if cell.left < right and left < cell.right]
        for cell in cells
    ]
    plain = all(len(some) == 1 for some in under) and not any(". . ." in c.text for c in cells)
    return [some[0] for some in under] if plain else []


def _height(strip: Strip) -> float:
    return strip.bottom - strip.top
