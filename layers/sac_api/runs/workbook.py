"""A run as an Excel workbook: its table, its quotes, people's verdicts, and what it lacks."""

import io
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple
from urllib.parse import unquote

import msgspec
from xlsxwriter import Workbook

from sac_api.runs.export import columns
from sac_api.schemas import Run, Verdict
from sac_ingest.hosted.uploaded_files import SCHEME
from sac_sdk.errors import TooLarge
from sac_sdk.rows import EVIDENCE, Backed, Place, Row
from sac_sdk.text import clip

# Excel's own limits.
SHEET_ROWS, SHEET_COLUMNS, SHEET_LINKS = 1_048_576, 16_384, 65_530
CELL_UNITS, LINK_CHARACTERS, EXACT_DIGITS = 32_767, 2_079, 15

_DAY = re.compile(r"(19|[2-9]\d)\d\d-\d\d-\d\d", re.ASCII)
_ABSENT = {"not_stated": "Not stated", "not_found": "Not found in what was read"}
_TOO_SLOW = (
    "This workbook takes longer to write than a hosted stack gives one request. Export the rows as "
    "CSV, or have `sac runs show RUN --out rows.xlsx` write it."
)
_STYLES: dict[str, dict[str, Any]] = {
    "": {},
    "heading": {"bold": True, "bottom": 1, "bg_color": "#F2F0EB"},
    "wrapped": {"text_wrap": True},
    "link": {"font_color": "#176B5F", "underline": 1},
    "absent": {"italic": True, "font_color": "#636966"},
    "unquoted": {"bg_color": "#FDF0CE"},
    "judged": {"bg_color": "#EDEDED"},
    "confirmed": {"bg_color": "#E2F2E6"},
    "corrected": {"bg_color": "#E1ECFA"},
}


class _Styled(NamedTuple):
    value: object
    style: str


_LEGEND = [
    (_Styled("Yellow", "unquoted"), "The value is not in its quote, so check it."),
    (_Styled("Grey", "judged"), "A yes or a no, judged from its quote. Check that it follows."),
    (_Styled("Green", "confirmed"), "A person confirmed it."),
    (_Styled("Blue", "corrected"), "A person's correction. Verdicts has the value that was read."),
]


def workbook(run: Run, verdicts: Sequence[Verdict] = (), ends: float | None = None) -> bytes:
    """`run` has the rows to write, by the `time.monotonic()` of `ends`. No cell is a formula."""
    backed: list[Backed] = list(zip_longest(run.rows, run.evidence))
    names = [name for name in columns(run.rows) if name not in EVIDENCE]
    if len(names) + 2 > SHEET_COLUMNS:
        raise TooLarge(f"Excel holds {SHEET_COLUMNS:,} columns. Export these rows as CSV.")
    file = io.BytesIO()
    with Workbook(file, {"constant_memory": True}) as book:
        sheets = _Sheets(book, ends)
        sheets.add("Table", ["source", *names, "unquoted"], _table(backed, names, verdicts))
        headings = ["Row", "Source", "Column", "Value", "Quote", "Page", "Note"]
        sheets.add("Quotes", headings, _quotes(backed))
        if verdicts:
            headings = ["Row", "Source", "Column", "Verdict", "Read as", "Corrected to", "By", "On"]
            sheets.add("Verdicts", headings, (_verdict(run, each) for each in verdicts))
        sheets.add("About", ["Run", run.id], _about(run))
        # What a run lacks is the first thing that its reader sees.
        if run.status != "completed" or any(each.ended != "whole" for each in run.coverage):
            book.get_worksheet_by_name("About").activate()
    return file.getvalue()


def _table(backed: list[Backed], names: list[str], verdicts: Sequence[Verdict]) -> Iterator[Any]:
    by_cell = {(each.row, each.column): each for each in verdicts}
    for number, (row, evidence) in enumerate(backed):
        line: list[object] = []
        for name in names:
            cell = evidence.cells.get(name) if evidence else None
            state, value, style = cell.state if cell else "", row.get(name), ""
            if state in _ABSENT:
                value, style = _ABSENT[state], "absent"
            elif name in row.get("unquoted", ()):
                style = "judged" if state == "judged" else "unquoted"
            if verdict := by_cell.get((number, name)):
                style = verdict.verdict
                if style == "corrected":
                    value = _ABSENT["not_stated"] if verdict.value is None else verdict.value
            line.append(_Styled(value, style))
        unchecked = [name for name in row.get("unquoted", ()) if (number, name) not in by_cell]
        yield [_Styled(_source(row), "link"), *line, unchecked]


def _quotes(backed: list[Backed]) -> Iterator[Any]:
    """Rows are numbered as the sheet Table numbers them."""
    for number, (row, evidence) in enumerate(backed, 2):
        quotes = row.get("quote") or []
        source, cells = _source(row), evidence.cells if evidence else {}
        for at, quote in enumerate([quotes] if isinstance(quotes, str) else quotes):
            names = [name for name, cell in cells.items() if at in cell.quotes]
            values = [row.get(name) for name in names]
            place = evidence.places[at] if evidence and evidence.places else Place(0, 0)
            notes = ["Read by OCR"] * place.ocr
            notes += ["From a search result's snippet"] * bool(evidence and evidence.snippet)
            value = values[0] if len(values) == 1 else values
            yield [number, source, names, value, _Styled(quote, "wrapped"), place.page, notes]


def _verdict(run: Run, verdict: Verdict) -> list[object]:
    row = run.rows[verdict.row]
    cell = [verdict.row + 2, _source(row), verdict.column]
    values = [row.get(verdict.column), verdict.value]
    return [*cell, verdict.verdict, *values, verdict.by, verdict.at]


def _source(row: Row) -> object:
    """A file is named by its path, as its owner knows it."""
    source = row.get("source")
    if isinstance(source, str) and source.startswith((SCHEME, "file://")):
        return unquote(source.removeprefix(SCHEME).removeprefix("file://"))
    return source


def _about(run: Run) -> Iterator[Any]:
    facts = [
        ("Title", run.question or run.title),
        ("Collection", ", ".join(run.collections)),
        ("Started (UTC)", run.created),
        ("Status", run.status),
        *(("Lacks", each.message) for each in run.shortfalls),
        *(("Coverage", each.summary) for each in run.coverage),
        *((f"Column {each.column}", each.question) for each in run.coverage if each.column),
        ("Error", None if run.shortfalls else run.error),
        ("Rows", f"{len(run.rows):,}" + f" of {run.row_count:,}" * (len(run.rows) < run.row_count)),
        ("Answer", run.answer),
        *_LEGEND,
    ]
    return ([name, _Styled(value, "wrapped")] for name, value in facts if value)


class _Sheets:
    def __init__(self, book: Any, ends: float | None) -> None:
        self._book, self._ends = book, ends
        self._formats = {
            (name, shown): book.add_format({"valign": "top", "num_format": shown, **style})
            for name, style in _STYLES.items()
            for shown in ("General", "yyyy-mm-dd", "yyyy-mm-dd hh:mm")
        }

    def add(self, name: str, headings: list[str], lines: Iterable[list[object]]) -> None:
        """Lines that one sheet cannot hold go on in another."""
        rest, number = iter(lines), 1
        first = list(islice(rest, 200))
        while number == 1 or first:
            sheet = self._book.add_worksheet(name if number == 1 else f"{name} {number}")
            for at, heading in enumerate(headings):
                values = [heading, *(_styled(line[at]).value for line in first)]
                longest = max(len(_text(value)) for value in values)
                sheet.set_column(at, at, min(max(longest + 4, 12), 70))
                self._write(sheet, 0, at, _Styled(heading, "heading"))
            last = 0
            for last, line in enumerate(islice(chain(first, rest), SHEET_ROWS - 1), 1):
                if self._ends and time.monotonic() > self._ends:
                    raise TooLarge(_TOO_SLOW)
                for at, cell in enumerate(line):
                    if cell is not None and cell != []:
                        self._write(sheet, last, at, _styled(cell))
            sheet.freeze_panes(1, 1)
            if name != "About":
                sheet.autofilter(0, 0, last, len(headings) - 1)
            first, number = list(islice(rest, 200)), number + 1

    def _write(self, sheet: Any, row: int, column: int, cell: _Styled) -> None:
        value, style = _typed(cell.value), cell.style
        if style == "link" and not (_is_link(value) and sheet.hlink_count < SHEET_LINKS):
            style = ""
        look = self._formats[style, "General"]
        match value:
            case None | "":
                sheet.write_blank(row, column, None, look if style else None)
            case str() if style == "link":
                sheet.write_url(row, column, value, look, value)
            case str():
                sheet.write_string(row, column, value, look)
            case bool():
                sheet.write_boolean(row, column, value, look)
            case int() | float():
                sheet.write_number(row, column, value, look)
            case datetime():
                look = self._formats[style, "yyyy-mm-dd hh:mm"]
                sheet.write_datetime(row, column, value.replace(tzinfo=None), look)
            case date():
                sheet.write_datetime(row, column, value, self._formats[style, "yyyy-mm-dd"])


def _styled(cell: object) -> _Styled:
    return cell if isinstance(cell, _Styled) else _Styled(cell, "")


def _typed(value: object) -> Any:
    """The value, if Excel has a type that holds it exactly, and otherwise its text."""
    if isinstance(value, str) and _DAY.fullmatch(value):
        with suppress(ValueError):
            return date.fromisoformat(value)
    is_short = isinstance(value, int) and abs(value) < 10**EXACT_DIGITS
    if value is None or is_short or isinstance(value, float | datetime):
        return value
    text = _text(value)
    # Excel counts in UTF-16, and a character may take two units.
    room = CELL_UNITS // 2
    if len(text) > room and max(text) <= "\uffff":
        room = CELL_UNITS
    return text if len(text) <= room else clip(text, room - 40, " [{:,} characters cut]")


def _text(value: object) -> str:
    if isinstance(value, list) and not any(isinstance(each, list | dict) for each in value):
        return ", ".join(map(_text, value))
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _is_link(value: object) -> bool:
    # Escaping may treble its length.
    fits = isinstance(value, str) and len(value) * 3 <= LINK_CHARACTERS
    return fits and bool(re.fullmatch(r"https?://[^\s\x00-\x1f]+", str(value)))
