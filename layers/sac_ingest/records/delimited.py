"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from sac_ingest import limits
from sac_ingest.file import File, clean
from sac_ingest.formats import extension
from sac_ingest.items import Item
from sac_ingest.records import grid, layout, table
from sac_ingest.records.lines import bounded_lines
from sac_sdk.errors import Invalid

_EXCEL_HINT = re.compile(r"sep=(.)\n?")
_SAMPLE_LINES = 200


def read(file: File) -> Iterator[Item]:
    csv.field_size_limit(limits.RECORD_BYTES)
    sample = list(islice(bounded_lines(file), _SAMPLE_LINES))
    if sample and sample[0].startswith("```"):
        raise Invalid("Line 1 is a Markdown code fence. Remove the lines that start with ```.")
    hint = _EXCEL_HINT.fullmatch(sample[0]) if sample else None
    usual = "\t" if extension(file.name) == ".tsv" else ","
    separator = hint[1] if hint else max(usual + ";\t,|", key=lambda mark: _fit(sample, mark))

    def records() -> Iterator[grid.Found]:
        tables = layout.stacked(islice(_lines(file, separator), bool(hint), None))
        return grid.records(tables, file.options.header, aligned=False)

    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    yield from table.documents(file, records, point_is_usual=separator != ";")


def _fit(sample: list[str], separator: str) -> tuple[int, int]:
    """How many rows this separator cuts into the same number of cells, and into how many.

    csv.Sniffer is misled by titles above the header, and by decimal commas.
    """
    rows = csv.reader(sample, delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
    return (count, width) if count > 1 or len(sample) < 3 else (0, 0)


def _lines(file: File, separator: str) -> Iterator[layout.Line]:
    # A TSV either quotes as CSV does, or has no quoting and may start a cell with a quotation.
    quoted = separator != "\t" or _is_well_quoted(file)
    rows = csv.reader(
        bounded_lines(file),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    start = 1
    try:
        for row in rows:
            yield layout.Line(f"line {start}", [clean(cell).strip() for cell in row])
            start = rows.line_num + 1
    except csv.Error as error:
        raise Invalid(
            f"The row that starts on line {start} cannot be read ({error}). "
            'Look for a quotation mark that is not closed, or not doubled ("") inside a value.'
        ) from None


def _is_well_quoted(file: File) -> bool:
    try:
        for _ in csv.reader(bounded_lines(file), delimiter="\t", strict=True):
            pass
    except csv.Error:
        return False
    return True
