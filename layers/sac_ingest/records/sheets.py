"""The cells of a workbook's sheets, from XLSX, XLS or ODS. Formulas give their saved values."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, timedelta
from itertools import count
from typing import Any

from sac_ingest import dates, limits
from sac_ingest.file import File, clean
from sac_ingest.formats.office import cell_marks, opendocument
from sac_ingest.formats.office.package import ENCRYPTED, Element, Package, attribute
from sac_ingest.items import Note
from sac_ingest.records import number_formats
from sac_ingest.records.layout import Line, Marked
from sac_sdk.documents import Scalar
from sac_sdk.errors import Invalid, TooLarge

# They are about styles and extensions that would be lost on saving.
warnings.filterwarnings("ignore", module="openpyxl")

# As scripts write them. openpyxl shows such a cell as empty. An empty string is marked t="str".
_UNCOMPUTED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<>]*</f>(?:<v ?/>|<v></v>)?</c>')
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_BESIDE_CELLS = Note("Its comments, text boxes, charts and pictures were not read.")


class Sheet:
    """Rows and columns count from 0."""

    def __init__(self, name: str) -> None:
        self.name = clean(name)
        self._rows: dict[int, Line] = {}
        self._copies = 0

    def add(self, row: int, cells: list[tuple[Scalar, str | None]], bold: bool = False) -> None:
        """Each cell is its value, and how the sheet shows it if that says more."""
        shown = {at: text for at, (_, text) in enumerate(cells) if text}
        line = Line(f"row {row + 1} of {self.name}", [x for x, _ in cells], shown, bold=bold)
        if line.filled:
            self._rows[row] = line

    def merge(self, top: int, left: int, height: int, width: int) -> None:
        """Each row under a merged cell gets its value, unless the row has nothing else."""
        if top not in self._rows or (value := self._rows[top].cell(left)) == "":
            return
        self.count_copies(height * width)
        for row in range(top, top + height):
            if line := self._rows.get(row):
                line.cells += [""] * (left + width - len(line.cells))
                line.cells[left : left + width] = [value, *[""] * (width - 1)]
                line.filled = [cell for cell in line.cells if cell != ""]
                line.spans[left] = width
                if shown := self._rows[top].shown.get(left):
                    line.shown[left] = shown

    def count_copies(self, cells: int) -> None:
        self._copies += cells
        if self._copies > limits.TABLE_CELLS:
            raise TooLarge(f"A sheet has over {limits.TABLE_CELLS:,} merged or repeated cells.")

    def lines(self) -> list[Line]:
        previous = -1
        for row, line in self._rows.items():
            line.gap, previous = row - previous - 1, row
        return list(self._rows.values())


def from_xlsx(file: File, parts: Package) -> Iterator[Sheet | Note]:
    import openpyxl
    from openpyxl.utils import range_boundaries

    uncomputed = 0
    with (
        file.path.open("rb") as raw,
        closing(
            openpyxl.load_workbook(raw, True, data_only=True, keep_links=False, rich_text=True)
        ) as book,
    ):
        for source in book.worksheets:
            # Some writers state a size of one cell, and others of a million rows.
            source.reset_dimensions()
            sheet, xml = Sheet(source.title), parts.read(path := source._worksheet_path)
            inline = cell_marks.xlsx_inline(parts, path) if b"rPr>" in xml else {}
            for number, row in enumerate(source.iter_rows()):
                bold = all(cell.font.b for cell in row if cell.value is not None)
                sheet.add(number, [_xlsx_cell(cell, inline) for cell in row], bold)
            # openpyxl gives merged cells only if it holds the whole workbook in memory.
            for cells in _MERGED.findall(xml):
                left, top, right, bottom = range_boundaries(cells.decode())
                sheet.merge(top - 1, left - 1, bottom - top + 1, right - left + 1)
            uncomputed += len(_UNCOMPUTED.findall(xml))
            yield sheet
    if uncomputed:
        yield Note(f"{uncomputed:,} formulas have no saved value. Open it and save it again.")
    drawings = (parts.read(name) for name in parts.names if name.startswith("xl/drawings/"))
    if any(b"Anchor" in xml for xml in drawings) or any("/comment" in x for x in parts.names):
        yield _BESIDE_CELLS


def _xlsx_cell(cell: Any, inline: dict[str, Any]) -> tuple[Scalar, str | None]:
    if (value := cell.value) is None:
        return "", None
    runs = cell_marks.xlsx_runs(inline.get(cell.coordinate, value) if inline else value, cell.font)
    return _with_marks(_cell(value, cell.number_format), runs)


def from_xls(file: File) -> Iterator[Sheet | Note]:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file.path, io.StringIO(), formatting_info=True, ragged_rows=True, use_mmap=False
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Invalid(ENCRYPTED) from None
        raise

    def value(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < 2_958_466:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            if "[h" in code(cell).lower():
                return timedelta(cell.value)
            return moment.time() if cell.value < 1 else moment
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value)
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    def code(cell: Any) -> str:
        layout = book.format_map.get(book.xf_list[cell.xf_index].format_key)
        return layout.format_str or "" if layout else ""

    for source in book.sheets():
        sheet = Sheet(source.name)
        for number, row in enumerate(source.get_rows()):
            fonts = (book.xf_list[cell.xf_index].font_index for cell in row if cell.value != "")
            bold = all(book.font_list[font].weight >= 700 for font in fonts)
            changes = (source.rich_text_runlist_map.get((number, at), []) for at in count())
            cells = [
                _with_marks(_cell(value(cell), code(cell)), cell_marks.xls_runs(book, cell, own))
                for cell, own in zip(row, changes, strict=False)
            ]
            sheet.add(number, cells, bold)
        for top, bottom, left, right in source.merged_cells:
            sheet.merge(top, left, bottom - top, right - left)
        yield sheet
    yield Note("From Excel 97-2003, comments, text boxes, charts and pictures are not read.")


def from_ods(parts: Package) -> Iterator[Sheet | Note]:
    root = parts.xml("content.xml")
    beside = list(root.iter("{*}annotation", "{*}frame", "{*}custom-shape"))
    for element in beside:
        element.clear(keep_tail=True)
    bold = {
        attribute(style.getparent(), "name")
        for style in root.iter("{*}text-properties")
        if attribute(style, "font-weight") == "bold"
    }
    looks = cell_marks.OdsLooks(parts.xml("styles.xml"), root)
    for source in root.iterfind(".//{*}spreadsheet/{*}table"):
        sheet, top, merged = Sheet(attribute(source, "name")), 0, []
        usual = cell_marks.ods_column_styles(source)
        for row in source.iter("{*}table-row"):
            cells: list[tuple[Scalar, str | None]] = []
            left, styles = 0, set()
            for element in row.iterchildren("{*}table-cell", "{*}covered-table-cell"):
                cell, times = _ods_cell(element), _count(element, "columns-repeated")
                if cell[0] != "":
                    sheet.count_copies(left - len(cells) + times - 1)
                    own = [usual.get(at, "") for at in range(left, left + times)]
                    looking = {x: _with_marks(cell, looks.runs(element, x)) for x in set(own)}
                    cells += [("", None)] * (left - len(cells)) + [looking[x] for x in own]
                    size = _count(element, "rows-spanned"), _count(element, "columns-spanned")
                    merged += [(top, left, *size)] * (size != (1, 1))
                    styles.add(attribute(element, "style-name"))
                left += times
            times = _count(row, "rows-repeated")
            sheet.count_copies((times - 1) * len(cells))
            for number in range(top, top + times) if cells else ():
                sheet.add(number, cells, styles <= bold)
            top += times
        for area in merged:
            sheet.merge(*area)
        yield sheet
    if beside:
        yield _BESIDE_CELLS


def _count(element: Element, what: str) -> int:
    return max(1, int(attribute(element, f"number-{what}") or 1))


def _ods_cell(cell: Element) -> tuple[Scalar, str | None]:
    shown = clean(opendocument.words(cell)).strip()
    match attribute(cell, "value-type"):
        case "float" | "percentage" | "currency":
            if re.fullmatch(r"0\d+", shown):
                return shown, None
            number, _ = _cell(float(attribute(cell, "value")), None)
            return number, None if re.fullmatch(r"[-−+\d\s.,'’()Ee/]*", shown) else shown
        case "date":
            return dates.iso(datetime.fromisoformat(attribute(cell, "date-value"))), None
        case "boolean":
            return attribute(cell, "boolean-value") == "true", None
    return shown, None


def _cell(value: object, code: str | None) -> tuple[Scalar, str | None]:
    if value is None:
        return "", None
    if isinstance(value, date):
        return dates.iso(value), None
    if isinstance(value, bool):
        return value, None
    if isinstance(value, int | float):
        if re.fullmatch("00+", code or "") and value == int(value) >= 0:
            return f"{int(value):0{len(code or '')}}", None
        # Excel shows 15 digits, so 0.1 + 0.2 is 0.3 there.
        value = float(f"{value:.15g}")
        return int(value) if value.is_integer() else value, number_formats.shown(value, code or "")
    return _tidy(str(value)), None


def _with_marks(
    cell: tuple[Scalar, str | None], runs: list[cell_marks.Run]
) -> tuple[Scalar, str | None]:
    value, shown = cell
    if value == "" or not any(any(look) for _, look in runs):
        return cell
    plain = shown or str(value)
    if len(looks := {look for text, look in runs if text.strip()} or {runs[0][1]}) == 1:
        # With nothing before it, a raised number is no power.
        runs = [(plain, cell_marks.Look(struck=looks.pop().struck))]
    text = _tidy(cell_marks.marked(runs))
    return cell if text == plain else (value, Marked(text))


def _tidy(text: str) -> str:
    return clean(text).replace("_x000D_", "").strip()
