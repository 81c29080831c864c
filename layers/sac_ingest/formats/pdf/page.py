"""One page: its own text, or if it is a scan, what OCR reads."""

import math
from contextlib import closing
from enum import StrEnum
from typing import Any, NamedTuple

from pypdfium2 import PdfDocument, PdfiumError, PdfObject, PdfPage, raw

from sac_ingest import limits
from sac_ingest.file import File
from sac_ingest.formats import ocr
from sac_ingest.formats.pdf import annotations, ruled_tables, rules
from sac_ingest.formats.pdf.hyphens import marked
from sac_ingest.formats.pdf.lines import Line, lines
from sac_ingest.formats.pdf.words import Letters

_DOTS_PER_POINT = 300 / 72
_STAMP = 30  # words: a scan may have a stamp, a page number or a fax's header as real text
_OUTLINED = 200  # segments: letters that are drawn as shapes take a dozen each
_LARGE = 1 / 3  # of the page


class Loss(StrEnum):
    NO_OCR = f"These pages are pictures: {{}}. {ocr.INSTALL}"
    ILLEGIBLE = f"OCR makes out no words in the pictures on these pages: {{}}. {ocr.OTHER_LANGUAGE}"
    TOO_LARGE = "The pictures on these pages have too many pixels for OCR: {}."
    PICTURES = "Any words in the large pictures on these pages are not read: {}."
    UNMAPPED = "Some words on these pages may be wrong, as a font does not name its letters: {}."
    DAMAGED = "These pages are damaged, and left out: {}."


class Page(NamedTuple):
    lines: list[Line]
    by_ocr: bool = False
    loss: Loss | None = None


def read_page(pdf: PdfDocument, at: int, file: File) -> Page:
    try:
        with closing(pdf[at]) as page:
            return _read(page, file)
    except PdfiumError:
        return Page([], loss=Loss.DAMAGED)


def _read(page: PdfPage, file: File) -> Page:
    letters = Letters(page)
    text = letters.lines()
    printed = [word for line in text for word in line]
    comments = annotations.add_to(text, page, letters)
    drawn = list(page.get_objects([raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE]))
    paths = [each for each in drawn if each.type == raw.FPDF_PAGEOBJ_PATH]
    tables = ruled_tables.tables(rules.grids(paths, letters), text) if text else {}
    own = [*lines(letters, text, tables), *map(Line, comments)]
    pictured = sum(_area(each) for each in drawn if each.type == raw.FPDF_PAGEOBJ_IMAGE)
    large = pictured > _LARGE * page.get_width() * page.get_height()
    if large and any(map(letters.is_invisible, printed[:: len(printed) // 8 + 1])):
        return Page(own, by_ocr=True)  # as a scanner leaves it
    if (large and len(printed) <= _STAMP) or (not printed and (pictured or _is_outlined(paths))):
        return _scanned(page, own, file)
    if sum(len(line[0].text) > 1 and letters.is_unmapped(line[0]) for line in text) > 1:
        return Page(own, loss=Loss.UNMAPPED)
    return Page(own, loss=Loss.PICTURES if large else None)


def picture_for_ocr(page: PdfPage) -> Any:
    scale = min(_DOTS_PER_POINT, ocr.LONGEST_SIDE / max(page.get_size()))
    return page.render(scale, grayscale=True, draw_annots=False, may_draw_forms=False).to_pil()


def _area(picture: PdfObject) -> float:
    a, b, c, d, *_ = picture.get_matrix().get()
    return float(abs(a * d - b * c)) * (_area(picture.container) if picture.container else 1)


def _is_outlined(paths: list[PdfObject]) -> bool:
    return bool(sum(raw.FPDFPath_CountSegments(path.raw) for path in paths) > _OUTLINED)


def _scanned(page: PdfPage, own: list[Line], file: File) -> Page:
    """The page's own text stays as it is, and OCR sees the rest."""
    if not ocr.is_installed():
        return Page(own, loss=Loss.NO_OCR)
    pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
    if sum(math.prod(each.get_px_size()) for each in pictures) > limits.PIXELS:
        return Page(own, loss=Loss.TOO_LARGE)
    for text in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
        raw.FPDFPageObj_SetIsActive(text.raw, False)
    if not (read := ocr.text_of(picture_for_ocr(page), file)):
        return Page(own, loss=Loss.ILLEGIBLE)
    paragraphs = [Line("\n".join(map(marked, part.split("\n")))) for part in read.split("\n\n")]
    return Page([*own, *paragraphs], by_ocr=True)
