"""Struck and raised text in a workbook's cells, from XLSX, XLS or ODS."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from sac_ingest.formats.office import marks
from sac_ingest.formats.office.package import Element, Package, attribute, local_name

_ODS_COLUMNS = 16_384
_ODS_SPACES = {"s": " ", "tab": " ", "line-break": "\n"}


class Look(NamedTuple):
    struck: bool = False
    raised: bool = False


Run = tuple[str, Look]
PLAIN = Look()


def marked(runs: Iterable[Run]) -> str:
    """With the marks that a document's text has."""
    raised = ((marks.RAISED * look.raised + text, look) for text, look in runs if text)
    return marks.resolved("".join(marks.struck(t) if look.struck else t for t, look in raised))


def xlsx_runs(value: object, font: Any) -> list[Run]:
    """A run with no font has its cell's. Text in one piece gives a run with no words."""

    def look(font: Any) -> Look:
        return Look(bool(font.strike), font.vertAlign == "superscript")

    pieces = value if isinstance(value, list) else [""]
    return [(str(piece), look(getattr(piece, "font", font))) for piece in pieces]


def xlsx_inline(parts: Package, path: str) -> dict[str, Any]:
    """By cell, the formatted text that a sheet holds itself. openpyxl would stream it as plain."""
    from openpyxl.cell.rich_text import CellRichText

    texts = (text for text in parts.xml(path).iter("{*}is") if text.find("{*}r") is not None)
    return {text.getparent().get("r", ""): CellRichText.from_tree(text) for text in texts}


def xls_runs(book: Any, cell: Any, changes: list[tuple[int, int]]) -> list[Run]:
    """`changes` has the place, in UTF-16's units, at which each further font begins."""
    text = str(cell.value).encode("utf-16-le", "replace") if changes else b""
    starts = [(0, book.xf_list[cell.xf_index].font_index), *changes, (len(text), 0)]
    return [
        (
            text[2 * start : 2 * end].decode("utf-16-le", "replace"),
            Look(bool(book.font_list[font].struck_out), book.font_list[font].escapement == 1),
        )
        for (start, font), (end, _) in pairwise(starts)
    ]


class OdsLooks:
    def __init__(self, *roots: Element) -> None:
        self._own: dict[str, dict[str, bool]] = {}
        # Named styles come first, each after the one that it builds on.
        for style in (style for root in roots for style in root.iterfind("*/{*}style")):
            own = dict(self._own.get(attribute(style, "parent-style-name"), {}))
            for text in style.iterchildren("{*}text-properties"):
                # Calc gives a cell both of these, and a span only the second.
                line = {attribute(text, f"text-line-through-{x}") for x in ("style", "type")}
                if line != {""}:
                    own["struck"] = "none" not in line
                if position := attribute(text, "text-position"):
                    own["raised"] = bool(re.match(r"super|[1-9]", position))
            if own:
                self._own[attribute(style, "name")] = own

    def runs(self, cell: Element, column_style: str) -> list[Run]:
        if not self._own:
            return []
        of_row = attribute(cell.getparent(), "default-cell-style-name")
        look = self._look(attribute(cell, "style-name") or of_row or column_style, PLAIN)
        lines = cell.iter("{*}p")
        return [run for line in lines for run in [("\n", PLAIN), *self._within(line, look)]][1:]

    def _look(self, style: str, outer: Look) -> Look:
        return outer._replace(**self._own.get(style, {}))

    def _within(self, element: Element, outer: Look) -> Iterator[Run]:
        look = self._look(attribute(element, "style-name"), outer)
        yield _ODS_SPACES.get(local_name(element)) or element.text or "", look
        for child in element.iterchildren("{*}*"):
            yield from self._within(child, look)
            yield child.tail or "", look


def ods_column_styles(table: Element) -> dict[int, str]:
    """That of a cell which names none, by column."""
    styles: list[str] = []
    for column in table.iter("{*}table-column"):
        times = int(attribute(column, "number-columns-repeated") or 1)
        room = _ODS_COLUMNS - len(styles)
        styles += [attribute(column, "default-cell-style-name")] * min(times, room)
    return dict(enumerate(styles))
