"""Rows of cells, and where one table ends and the next begins: below it, or beside it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import dropwhile, groupby, islice, pairwise
from operator import itemgetter

from sac_ingest import dates
from sac_ingest.records import numbers
from sac_ingest.records.columns import MISSING
from sac_sdk.documents import Scalar

_YEAR = re.compile(r"(19|20)\d\d")
_ADDRESS = re.compile(r"[\w.+-]+@[\w.-]+|https?://\S+")
_IN_VIEW = 12  # rows above and below an empty one that tell whether a table ends there


class Marked(str):
    """A cell as shown, with marks for struck or raised text. In a record it replaces the value."""


@dataclass(slots=True)
class Line:
    place: str
    cells: list[Scalar]  # an empty one is ""
    shown: dict[int, str] = field(default_factory=dict)  # formatted or `Marked`, by column
    spans: dict[int, int] = field(default_factory=dict)  # widths of merged cells, by column
    bold: bool = False
    gap: int = 0  # empty rows above it
    filled: list[Scalar] = field(init=False)

    def __post_init__(self) -> None:
        self.filled = [cell for cell in self.cells if cell != ""]

    def __str__(self) -> str:
        return f'{self.place} ("{" ".join(" ".join(map(str, self.filled)).split())[:60]}")'

    def cell(self, at: int) -> Scalar:
        return self.cells[at] if at < len(self.cells) else ""

    @property
    def columns(self) -> set[int]:
        return {at for at, cell in enumerate(self.cells) if cell != ""}

    def marked(self) -> "Line":
        """With the marks that the search for tables and headers does without."""
        own = {at: str(x) for at, x in self.shown.items() if isinstance(x, Marked)}
        if not own:
            return self
        cells = [cell if cell == "" else own.get(at, cell) for at, cell in enumerate(self.cells)]
        return replace(self, cells=cells)

    def spread(self) -> list[Scalar]:
        """Its cells, with a merged name in each column that it covers. An amount counts once."""
        cells = list(self.cells)
        for at, width in self.spans.items():
            if self.cell(at) != "" and is_name(cells[at]):
                cells[at : at + width] = [cells[at]] * width
        return cells


def is_amount(cell: Scalar) -> bool:
    """A number or a date."""
    return bool(numbers.readings(str(cell)) or dates.readings(str(cell)))


def is_name(cell: Scalar) -> bool:
    return bool(_YEAR.fullmatch(str(cell))) or not (
        is_amount(cell) or _ADDRESS.fullmatch(str(cell))
    )


def heads_amounts(line: Line, below: list[Line]) -> bool:
    """Whether it has a word over a column that is mostly numbers or dates."""
    for at in line.columns:
        cells = [cell for row in below if (cell := row.cell(at)) != ""]
        word = not is_amount(line.cells[at]) and not MISSING.fullmatch(str(line.cells[at]))
        if word and 2 * sum(map(is_amount, cells)) > len(cells):
            return True
    return False


def recurs(line: Line, others: list[Line]) -> bool:
    """Whether a cell of it stands again in its column, as values do and names do not."""
    others = [other for other in others if other.filled != line.filled]
    return any(other.cell(at) == line.cells[at] for at in line.columns for other in others)


def without_empty(lines: Iterable[Line]) -> Iterator[Line]:
    gap = 0
    for line in lines:
        gap += line.gap
        if line.filled:
            line.gap, gap = gap, 0
            yield line
        else:
            gap += 1


def stacked(lines: Iterable[Line]) -> Iterator[Iterator[Line]]:
    """The tables that stand one below another. It holds only a few lines at a time."""
    for _, table in groupby(_numbered(without_empty(lines)), itemgetter(0)):
        yield map(itemgetter(1), table)


def _numbered(lines: Iterator[Line]) -> Iterator[tuple[int, Line]]:
    number, ahead = 0, deque(islice(lines, _IN_VIEW))
    above: list[Line] = []  # the table's first row, and its latest
    while ahead:
        if ahead[0].gap and _starts_table(list(ahead), above):
            number, above = number + 1, []
        yield number, (line := ahead.popleft())
        ahead.extend(islice(lines, 1))
        if len(line.filled) > 1:
            above.append(line)
            del above[1:-_IN_VIEW]


def _starts_table(ahead: list[Line], above: list[Line]) -> bool:
    """Whether, after an empty row and perhaps titles, there comes another header."""
    ahead = list(dropwhile(lambda line: len(line.filled) < 2, ahead))
    if len(ahead) < 2 or all(line.gap for line in above[1:]):
        return False
    (first, *body), (header, *below) = above, ahead
    if not all(map(is_name, header.filled)):
        return False
    if len(first.filled) == 2 < len(header.filled) and not first.bold:
        labels = str(first.filled[0]).endswith(":") or len(body) < 2
        if labels or not all(heads_amounts(first, [line]) for line in body):
            return False  # such as the author and the date, above a report
    if header.filled == first.filled or (header.bold and not body[-1].bold and not below[0].bold):
        return True
    if heads_amounts(header, body):
        return not recurs(header, body)
    own_shape = header.columns == below[0].columns and all(
        header.columns != line.columns for line in above
    )
    return (header.gap > 1 or own_shape) and not recurs(header, body + below)


def side_by_side(lines: list[Line]) -> Iterator[list[Line]]:
    """The tables that stand beside one another."""
    used = sorted({at for line in lines for at in line.columns})
    reaches = {(min(line.columns), max(line.columns)) for line in lines}
    joined = {at for first, last in reaches for at in range(first, last)}
    for end, start in pairwise(used):
        if start - end < 2 and end in joined:
            continue
        left, right = _cut(lines, 0, end + 1), _cut(lines, start, used[-1] + 1)
        if _are_two(left, right, start, apart=start - end > 2 or end not in joined):
            yield left
            lines = right
    yield lines


def _are_two(left: list[Line], right: list[Line], start: int, apart: bool) -> bool:
    left, right = ([line for line in side if len(line.filled) > 1] for side in (left, right))
    if len(left) < 2 or len(right) < 2 or not all(map(is_name, right[0].filled)):
        return False
    # One empty column may only space a table out, so more must show that there are two.
    labelled = not any(is_amount(line.cell(start)) for line in right)
    same_start, same_end = left[0].place == right[0].place, left[-1].place == right[-1].place
    return apart or (labelled + (not same_start) + (not same_end)) > 1


def _cut(lines: list[Line], start: int, end: int) -> list[Line]:
    def part(line: Line) -> Line:
        spans = {at: width for at, width in line.spans.items() if start <= at < end}
        cells = [""] * start + line.cells[start:end]
        return Line(line.place, cells, line.shown, spans, line.bold, line.gap)

    return list(without_empty(map(part, lines)))
