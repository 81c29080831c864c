"""Reads documents from start to end, in parts, with all their open columns in one call."""

from collections.abc import Iterator
from functools import partial

from sac_agent.reading.cells import Answer, Cell, Cells, asking
from sac_agent.reading.passages import PART_BYTES, Span, spans
from sac_agent.reading.reader import Job


class WholeReading:
    def __init__(self, wanted: dict[int, list[Cells]]) -> None:
        """`wanted` has the columns to fill, by document."""
        self._wanted = wanted
        self._parts = {n: spans(cells[0].texts[n].text, PART_BYTES) for n, cells in wanted.items()}

    def jobs(self) -> Iterator[Job]:
        """Every first part comes before any second, which is not read if the first sufficed."""
        for n in self._wanted:
            self._update(n)
        places = sorted((k, n) for n, parts in self._parts.items() for k in range(len(parts)))
        for k, n in places:
            part = self._parts[n][k]
            unfilled = (cells for cells in self._wanted[n] if cells.cells[n].is_unfinished)
            if columns := [cells for cells in unfilled if cells.answer(n, part) is None]:
                yield asking(columns, n, part, partial(self._update, n))

    def _update(self, n: int) -> None:
        for cells in self._wanted[n]:
            if cells.cells[n].is_unfinished:
                _update(cells, n, self._parts[n])


def _update(cells: Cells, n: int, parts: list[Span]) -> None:
    """A value comes from the first part that has one, and a list from them all."""
    answers = {part: answer for part in parts if (answer := cells.answer(n, part))}
    found = [answer for answer in answers.values() if answer.value is not None]
    whole = len(answers) == len(parts)
    read = len(cells.texts[n].text) if whole else sum(end - start for start, end in answers)
    read, earlier = max(read, cells.cells[n].read), cells.cells[n].answer  # a list, in part
    if found and not isinstance(found[0].value, list):
        cells.keep(n, Cell(found[0], read, whole))
    elif whole:
        cells.keep(n, Cell(_joined(found) if found else earlier, read, whole))
    else:
        cells.cells[n] = Cell(earlier, read)


def _joined(lists: list[Answer]) -> Answer:
    items = {repr(item): item for answer in lists for item in answer.value}
    quotes = [quote for answer in lists for quote in answer.quotes]
    return Answer(list(items.values()), quotes)
