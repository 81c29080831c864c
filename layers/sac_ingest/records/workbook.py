"""Workbooks. Each table of each sheet gives records, and sheets with no table give one document."""

import re
from collections.abc import Iterator
from functools import partial

from sac_ingest.file import File, parsing
from sac_ingest.formats import extension
from sac_ingest.formats.office.package import COMPOUND_FILE, ZIP, Package, signature
from sac_ingest.items import Item, Note
from sac_ingest.records import delimited, grid, layout, sheets, table
from sac_ingest.records.layout import Line

_OLDEST_XLS = b"\x09"  # the first byte of Excel 2 to 4, which had no container


def read(file: File) -> Iterator[Item]:
    start = signature(file)
    if extension(file.name) == ".xls" and not start.startswith((ZIP, COMPOUND_FILE, _OLDEST_XLS)):
        yield from _read_export(file)
        return
    title = created = None
    with parsing(
        "an OpenDocument sheet" if extension(file.name) == ".ods" else "an Excel workbook"
    ):
        if start != ZIP and _is_xls(file):
            found = list(sheets.from_xls(file))
        else:
            parts = Package(file)
            title, created = parts.title_and_date()
            is_ods = "content.xml" in parts.names
            found = list(sheets.from_ods(parts) if is_ods else sheets.from_xlsx(file, parts))
    yield from (note for note in found if isinstance(note, Note))
    named = {x.name: lines for x in found if isinstance(x, sheets.Sheet) and (lines := x.lines())}
    tables = {
        name: lines for name, lines in named.items() if any(len(x.filled) > 1 for x in lines)
    } or {name: lines for name, lines in named.items() if len(lines) > 1}
    for name, lines in tables.items():
        records = partial(grid.records, _tables(lines), file.options.header, aligned=True)
        yield from table.documents(file, records, part=name if len(tables) > 1 else "")
    # Beside tables, a sheet of one column is prose: a cover, or notes.
    prose = [
        "\n".join([f"# {name}", "", *(str(line.marked().filled[0]) for line in lines)])
        for name, lines in named.items()
        if name not in tables
    ]
    if prose:
        yield file.document("\n\n".join(prose), title, created)


def _is_xls(file: File) -> bool:
    """An XLSX file with a password is in the same container as an XLS file."""
    old = extension(file.name) == ".xls"
    return old or "Workbook".encode("utf-16-le") in file.path.read_bytes()


def _tables(lines: list[Line]) -> list[list[Line]]:
    beside = (part for stack in layout.stacked(lines) for part in layout.side_by_side(list(stack)))
    return [list(stack) for part in beside for stack in layout.stacked(part)]


def _read_export(file: File) -> Iterator[Item]:
    """Many programs' export to Excel is a web page or tabbed text, under the name .xls."""
    if not re.match(r"\s*<", file.text()):
        return delimited.read(file)
    from sac_ingest.formats import html

    return html.read(file)
