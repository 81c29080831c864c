"""Finds a table's header and records, as people lay them out: titles above, totals below."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from sac_ingest import dates, limits
from sac_ingest.items import Failure, Note
from sac_ingest.records import layout, numbers
from sac_ingest.records.layout import Line, is_name
from sac_ingest.records.table import ROLE_NAMES, Record, label
from sac_sdk.documents import Scalar

_TOTAL = re.compile(r"(?i)(grand )?totals?:?")
_UNIT_CHARACTERS = 12
_HEADER_ROWS = 3

Found = Record | Failure | Note


def records(
    tables: Iterable[Iterable[Line]], header: bool | None, *, aligned: bool
) -> Iterator[Found]:
    """`aligned` says that a cell cannot have slipped out of its column, as it can in a CSV."""
    for number, lines in enumerate(tables, 1):
        yield from _table(iter(lines), number, header, aligned)


def _table(
    lines: Iterator[Line], number: int, header: bool | None, aligned: bool
) -> Iterator[Found]:
    head = list(islice(lines, limits.ROWS_ABOVE_HEADER + 10))
    if not head:
        return
    if number > 1:
        yield Note(f'Another table starts at {head[0]}. The field "table" tells them apart.')
    start, end = _find_header(head, header)
    if not end and header is None:
        yield Note(
            "It has no header, so its columns are column_1, column_2 and so on. "
            "If its first row is one, pass --header."
        )
    elif start:
        yield Note(f"Left out, above the header: {', '.join(map(str, head[:start]))}.")
    rows = head[end:]
    if end and header is None and rows and not _is_surely_header(head[end - 1], rows):
        yield Note("Its first row was taken as the header. If it is data, pass --no-header.")
    names = _names(head[start:end])
    if any(names[at] == f"column_{at + 1}" for at in _spacers(head[start:]) if at < len(names)):
        yield Note("Cells on both sides of an empty column were read as one table.")
    if names and rows[2:] and _gives_units(rows[0], rows[1:]):
        yield Note(f"Left out, as a row of units: {rows.pop(0)}.")
    titles = [" ".join(str(cell).split()) for line in head[:start] for cell in line.filled]
    table = f"{number}: {', '.join(titles)[-200:]}" if titles else str(number)
    body = chain(rows, lines)
    line, doubted = next(body, None), not end or all(row.gap for row in rows)
    while line:
        following = next(body, None)
        if line.gap and following and not doubted and _could_be_header(line, rows):
            doubted = True
            yield Note(f"After an empty row, {line} was read as more of the same table.")
        if not following and _is_total(line):
            yield Note(f"Left out, as a row of totals: {line}.")
        elif names and not aligned and any(cell != "" for cell in line.cells[len(names) :]):
            yield Failure(
                f"{line.place.capitalize()} has more cells than the header's {len(names)}. "
                "Put quotation marks around a value that holds the separator."
            )
        else:
            yield _record(line.marked() if line.shown else line, names, table)
        line = following


def _record(line: Line, names: list[str], table: str) -> Record:
    def name(at: int) -> str:
        return names[at] if at < len(names) else f"column_{at + 1}"

    # A merged cell that is alone in its row is a title or a remark, and belongs to no column.
    cells = line.spread() if line.spans and len(line.filled) > 1 else line.cells
    return Record(
        line.place,
        {name(at): cell for at, cell in enumerate(cells) if cell != ""},
        {name(at): text for at, text in line.shown.items() if line.cell(at) != ""},
        table=table,
    )


def _find_header(head: list[Line], header: bool | None) -> tuple[int, int]:
    """Its rows, as a slice: the first that is about as wide as the table, if it reads as names."""
    at = _first_wide_row(head)
    if at is None or header is False:
        return 0, int(bool(header))
    line, below = head[at], head[at + 1 :]
    start, end = at, at + 1
    if not (header or all(map(is_name, line.filled)) or _heads_a_series(line)):
        return 0, 0
    while start and end - start < _HEADER_ROWS and _groups(head[start - 1], head[start]):
        start -= 1
    while head[end + 1 :] and end - start < _HEADER_ROWS and _groups(head[end - 1], head[end]):
        end += 1
    doubtful = not header and end - start == 1 and not _is_surely_header(line, below)
    return (0, 0) if doubtful and layout.recurs(line, below) else (start, end)


def _first_wide_row(head: list[Line]) -> int | None:
    widths = Counter(len(line.filled) for line in head)
    common = [width for width, count in widths.items() if count > max(1, len(head) / 4)]
    width = max(common) if common and max(common) > 1 else max(widths)
    for at, line in enumerate(head[: limits.ROWS_ABOVE_HEADER + 1]):
        if len(line.filled) == 1 and str(line.filled[0]).startswith("# "):
            continue
        # pandas and R leave the first column unnamed.
        unnamed = line.cells[0] == "" and at + 1 < len(head) and head[at + 1].cells[0] != ""
        if len(line.filled) + unnamed > 0.7 * width:
            return at
    return None


def _is_surely_header(line: Line, below: list[Line]) -> bool:
    return (
        (line.bold and not all(row.bold for row in below))
        or any(label(str(cell)) in ROLE_NAMES for cell in line.filled)
        or layout.heads_amounts(line, below)
        or _heads_a_series(line)
        or len([cell for cell in line.filled if layout.is_amount(cell) and is_name(cell)]) > 1
    )


def _could_be_header(line: Line, rows: list[Line]) -> bool:
    names = len(line.filled) > 1 and all(map(is_name, line.filled))
    return names and line is not rows[0] and not layout.recurs(line, rows)


def _spacers(lines: list[Line]) -> list[int]:
    """Empty columns with two or more filled ones on each side, and words right after them."""
    used = sorted({at for line in lines for at in line.columns})
    return [
        at - 1
        for at in used[2:-1]
        if at - 1 not in used and not any(layout.is_amount(line.cell(at)) for line in lines)
    ]


def _groups(upper: Line, lower: Line) -> bool:
    """Whether `upper` names groups of the columns that `lower` names, as 2024 does In and Out."""
    if lower.gap or not all(is_name(x) or dates.readings(str(x)) for x in lower.filled):
        return False
    if len(upper.filled) == 1 and min(upper.columns) <= min(lower.columns):
        return False  # a title
    merged = {x for at, n in upper.spans.items() if n > 1 for x in range(at, at + n)}
    if merged:
        alone = upper.columns - merged
        named = len(merged & lower.columns) > 1
        return named and all(lower.cell(at) in ("", upper.cells[at]) for at in alone)
    # Saved as CSV, a merged cell is a name and then empty cells, or the name again.
    pairs = [at for at in upper.columns & lower.columns if at + 1 in lower.columns]
    stretched = any(upper.cell(at + 1) in ("", upper.cells[at]) for at in pairs)
    repeats = len(set(lower.filled)) < len(lower.filled)
    indented = min(upper.columns) < min(lower.columns)
    return (
        stretched
        and (indented or (repeats and len(set(upper.filled)) < len(lower.filled)))
        and all(map(is_name, upper.filled))
    )


def _heads_a_series(line: Line) -> bool:
    """Such as a name and then one date, or one of 1, 2, 3, for each column."""
    rest = [str(cell) for cell in line.filled if not is_name(cell)]
    counting = rest == [str(number) for number in range(1, len(rest) + 1)]
    return len(rest) > 2 and (counting or all(map(dates.readings, rest)))


def _gives_units(line: Line, below: list[Line]) -> bool:
    """Short words such as "kg" or "[$]", and only above columns of numbers."""

    def is_number(cell: Scalar) -> bool:
        return bool(numbers.readings(str(cell)))

    def heads_numbers(at: int) -> bool:
        cells = [cell for row in below for cell in row.cells[at : at + 1] if cell != ""]
        return len(cells) > 1 and all(map(is_number, cells))

    units = {at: cell for at, cell in enumerate(line.cells) if cell != ""}
    return all(
        len(str(cell)) <= _UNIT_CHARACTERS and not is_number(cell) and heads_numbers(at)
        for at, cell in units.items()
    )


def _is_total(line: Line) -> bool:
    first, *rest = map(str, line.filled)
    return bool(_TOTAL.fullmatch(first)) and all(map(numbers.readings, rest))


def _names(header: list[Line]) -> list[str]:
    """Under a header of several rows, a column's name has a part from each."""
    if not header:
        return []
    width = max(len(line.cells) for line in header)
    rows = [*(_group_names(line, width) for line in header[:-1]), header[-1].spread()]
    names: dict[str, None] = {}
    for at in range(width):
        parts = dict.fromkeys(str(cell) for row in rows for cell in row[at : at + 1])
        name = label(" ".join(parts)) or f"column_{at + 1}"
        while name in names:
            name = f"{name}_{at + 1}"
        names[name] = None
    return list(names)


def _group_names(line: Line, width: int) -> list[Scalar]:
    if line.spans:
        return line.spread()
    names: list[Scalar] = []
    for at in range(width):
        names.append(names[-1] if names and line.cell(at) == "" else line.cell(at))
    return names
