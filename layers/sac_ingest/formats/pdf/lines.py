"""The lines and tables of a page."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from sac_ingest.formats.pdf.hyphens import marked
from sac_ingest.formats.pdf.unruled_tables import Cell, Strip, table_at
from sac_ingest.formats.pdf.words import Letters, Word, joined, runs

_CELL_GAP = 1.0  # in units of the type's size; justified words are closer
_TYPEWRITTEN = re.compile(rb"(?i)mono|monl|courier|consol|tt\d")
_BOLD = re.compile(rb"(?i)bold|bx|-medi")
_NO_STRIP = Strip([], 0, 0, False, False)


class Line(NamedTuple):
    text: str
    size: float = 0  # 0 for what is never a heading, such as a table
    bold: bool = False
    apart: bool = True  # from the line before
    listed: bool = False  # it ends in a page number, as in a table of contents


def lines(letters: Letters, words: list[list[Word]], tables: dict[Word, str]) -> Iterator[Line]:
    """`tables` gives the ruled table of each word that is in one."""
    placed = list(_placed(letters, words, tables))
    strips, at = [strip for _, strip in placed], 0
    while at < len(placed):
        table = table_at(strips, at)
        yield Line(table[0]) if table else placed[at][0]
        at = table[1] if table else at + 1


def _placed(
    letters: Letters, words: list[list[Word]], tables: dict[Word, str]
) -> Iterator[tuple[Line, Strip]]:
    given, above = set(), -math.inf
    for line in words:
        if tables:
            for table in [tables[word] for word in line if word in tables]:
                if id(table) not in given:  # two tables may have the same text
                    given.add(id(table))
                    yield Line(table), _NO_STRIP
            line = [word for word in line if word not in tables]
        if printed := [word for word in line if word.first >= 0]:
            ends = (printed[0].first, printed[-1].last)
            first, last = map(letters.letter, ends)
            size = round(2 * min(map(letters.size, ends))) / 2 or 1
            fonts = list(map(letters.font, ends))
            bold, typewritten = all(map(_BOLD.search, fonts)), any(map(_TYPEWRITTEN.search, fonts))
            cells = [
                Cell(joined(run), run[0].left, run[-1].right)
                for run in runs(line, _CELL_GAP * size)
            ]
            apart = abs(first.top - above) > 0.55 * size
            listed = len(cells) > 1 and cells[-1].text.isdecimal()
            yield (
                Line(marked(joined(line)), size, bold, apart, listed),
                Strip(cells, first.top, last.bottom, bold, typewritten),
            )
            above = last.bottom
        elif line:
            yield Line(joined(line)), _NO_STRIP
