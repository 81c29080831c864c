"""Fills a grid with a page's words. One ruled cell may hold several rows or columns."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from statistics import median

from sac_ingest.formats.pdf.hyphens import marked
from sac_ingest.formats.pdf.words import Box, Word, joined
from sac_ingest.formats.pipes import pipe_table

_FIGURE = re.compile(r"[\W\d]*\d[\W\d]*(?<![-–,/])")
_BULLET = re.compile(r"([•◦▪·*–\ue000-\uf8ff-]|\w[.)]) ")
_COLUMN_GAP = 0.8  # in lines; a space is about a quarter

Stack = list[list[Word]]  # the lines of one cell
Row = dict[int, list[Word]]  # by column


def tables(grids: list[list[Box]], lines: Stack) -> dict[Word, str]:
    """The table of each word that is in one. A table inside another is text in its cell."""
    found: dict[Word, str] = {}
    for cells in grids:
        lefts, tops, rights, bottoms = zip(*cells, strict=True)
        left, top, right, bottom = min(lefts), min(tops), max(rights), max(bottoms)
        parts = [[w for w in line if left <= w.x < right and top <= w.y < bottom] for line in lines]
        inside = [word for part in parts for word in part]
        # Rules around some columns of a wider table would part its rows from their ends.
        cut = [len(part) < len(line) for part, line in zip(parts, lines, strict=True) if part]
        whole = 2 * sum(cut) <= len(cut) and found.keys().isdisjoint(inside)
        if whole and (table := _table(cells, inside)):
            found |= dict.fromkeys(inside, table)
    return found


def _table(cells: list[Box], words: list[Word]) -> str | None:
    xs, ys = (sorted({cell[at + far] for cell in cells for far in (0, 2)}) for at in (0, 1))
    cell_at = {
        (x, y): cell
        for cell in cells
        for x in range(bisect(xs, cell[0]), bisect(xs, cell[2]))
        for y in range(bisect(ys, cell[1]), bisect(ys, cell[3]))
    }
    held: dict[Box, list[Word]] = defaultdict(list)
    for word in words:
        if not (cell := cell_at.get((bisect(xs, word.x), bisect(ys, word.y)))):
            return None  # lines lose less than a table that leaves words out
        held[cell].append(word)
    gutters = list(_unruled_columns(held))
    xs = sorted([*xs, *gutters])
    ruled: dict[float, Row] = defaultdict(lambda: defaultdict(list))
    for cell, some in held.items():
        for line in _stack(some):
            parts = _parts(line, [x for x in xs if cell[0] < x < cell[2]], gutters)
            for part in parts:
                ruled[cell[1]][bisect(xs, part[0].x if parts[1:] else cell[0])] += part
    rows = [row for at, top in enumerate(sorted(ruled)) for row in _rows(ruled[top], xs, not at)]
    if sum(len(row) > 1 for row in rows) < 2:
        return None
    columns = sorted({column for row in rows for column in row})
    return pipe_table([_text(row.get(column, [])) for column in columns] for row in rows)


def _stack(words: list[Word]) -> Stack:
    """Each line keeps PDFium's order, which is the order of reading in any script."""
    lines: Stack = []
    for word in sorted(words, key=lambda word: word.y):
        if not lines or word.y - lines[-1][0].y > max(word.height, lines[-1][0].height) / 2:
            lines.append([])
        lines[-1].append(word)
    order = {word: at for at, word in enumerate(words)}
    return [sorted(line, key=order.__getitem__) for line in lines]


def _text(words: list[Word]) -> str:
    return reduce(lambda text, line: f"{marked(text)} {joined(line)}", _stack(words), "")


def _unruled_columns(held: dict[Box, list[Word]]) -> Iterator[float]:
    """Where all the lines of a ruled column have a gap, and most of them a wide one."""
    columns: dict[tuple[float, float], Stack] = defaultdict(list)
    for cell, words in held.items():
        columns[cell[0], cell[2]] += _stack(words)
    for lines in columns.values():
        gaps = [[(a.right, b.left) for a, b in pairwise(line)] for line in lines]
        for x in [right + 1 for right, _ in gaps[0]] if len(lines) > 2 else ():
            widths = [to - start for some in gaps for start, to in some if start < x < to]
            if len(widths) == len(lines) and median(widths) > 2 * lines[0][0].height:
                yield x


def _parts(line: list[Word], sides: list[float], gutters: list[float]) -> Stack:
    """A line of a cell that spans columns, cut where it leaves room for their sides."""
    parts = [[line[0]]]
    for before, word in pairwise(line):
        between = [x for x in sides if before.right <= x <= word.left]
        wide = word.left - before.right > _COLUMN_GAP * word.height
        if between and (wide or between[0] in gutters):
            parts.append([])
        parts[-1].append(word)
    return parts


def _rows(row: Row, xs: list[float], is_header: bool) -> list[Row]:
    """Rows with no rule between them come as one: several cells have lines that do not wrap."""
    stacks = {column: _stack(words) for column, words in sorted(row.items())}
    tall = {column: stack for column, stack in stacks.items() if len(stack) > 1}
    figures = [x for x in tall.values() if all(_FIGURE.fullmatch(joined(line)) for line in x[1:])]
    model = max(figures or tall.values(), key=len, default=[])
    if is_header and len(model) < 3 and not all(_FIGURE.fullmatch(joined(x)) for x in model):
        return [row]
    if sum(len(stack) >= len(model) for stack in tall.values()) < 2:
        return [row]
    if not figures and not (
        all(len(stack) == len(model) and not _goes_on(stack) for stack in tall.values())
        and any(_ends_early(stack, xs[at] - xs[at - 1]) for at, stack in tall.items())
    ):
        return [row]
    starts = [line[0].top for line in model[1:]]
    rows: list[Row] = [defaultdict(list) for _ in model]
    for column, stack in stacks.items():
        if column < min(tall):  # one label for all the rows
            for each in rows:
                each[column] = row[column]
            continue
        for at, line in enumerate(stack):
            rows[at if len(stack) == len(model) else bisect(starts, line[0].y)][column] += line
    return rows


def _goes_on(stack: Stack) -> bool:
    """As a sentence does, in lower case, or a list with its bullets."""
    return _BULLET.match(joined(stack[-1])) is not None or any(
        a[0].text[0].islower() < b[0].text[0].islower() for a, b in pairwise(stack)
    )


def _ends_early(stack: Stack, width: float) -> bool:
    """Each line ends though the next word would have fitted."""
    return all(
        sum(word.right - word.left + word.height / 4 for word in [*line, after[0]])
        < width - after[0].height
        for line, after in pairwise(stack)
    )
