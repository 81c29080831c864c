"""Draws a page, and finds on it words that were quoted from the document's text."""

import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from pypdfium2 import PdfDocument, raw

from sac_ingest.file import parsing
from sac_ingest.formats.pdf import PDFIUM
from sac_ingest.hosted.pictures import PagePicture, Passage
from sac_sdk.errors import Invalid

PIXELS = 1_800  # along the longer side


def draw(content: bytes, number: int, passages: list[Passage]) -> PagePicture:
    with PDFIUM, parsing("a PDF"), closing(PdfDocument(content)) as pdf:
        if number > len(pdf):
            raise Invalid(f"The last page is {len(pdf):,}.")
        pdf.init_forms()
        page, pages = pdf[number - 1], len(pdf)
        bitmap = page.render(scale=PIXELS / max(page.get_size()))
        width, height, image = bitmap.width, bitmap.height, io.BytesIO()
        bitmap.to_pil().save(image, "WEBP", quality=80, method=2)
        # It allows for the page's rotation and its crop box.
        to_pixels = bitmap.get_posconv(page).to_bitmap
        boxes = []
        for left, bottom, right, top in _rectangles(page.get_textpage(), passages):
            xs, ys = map(sorted, zip(to_pixels(left, top), to_pixels(right, bottom), strict=True))
            size = (xs[1] - xs[0]) / width, (ys[1] - ys[0]) / height
            boxes.append((xs[0] / width, ys[0] / height, *size))
    return PagePicture(
        page=number, pages=pages, image=image.getvalue(), width=width, height=height, boxes=boxes
    )


def _rectangles(text: Any, passages: list[Passage]) -> Iterator[tuple[float, float, float, float]]:
    """Only letters and digits are compared, as reading adds Markdown and mends hyphens."""
    characters = [
        (letter, at)
        for at in range(text.count_chars())
        for letter in _letters(chr(raw.FPDFText_GetUnicode(text, at)))
    ]
    printed = "".join(letter for letter, _ in characters)
    for passage in passages:
        for start, end in _places(printed, passage):
            first, last = characters[start][1], characters[end - 1][1]
            yield from map(text.get_rect, range(text.count_rects(first, last - first + 1)))


def _places(printed: str, passage: Passage) -> list[tuple[int, int]]:
    """The whole passage or, where the page holds its words in another order, each line or cell."""
    if whole := _place(printed, passage.text, passage.before):
        return [whole]
    pieces = re.finditer(r"[^\n|]+", passage.text)
    found = (
        _place(printed, each[0], passage.before + passage.text[: each.start()]) for each in pieces
    )
    return [place for place in found if place]


def _place(printed: str, words: str, before: str) -> tuple[int, int] | None:
    wanted = _letters(words)
    places = [each.span() for each in re.finditer(re.escape(wanted), printed)] if wanted else []
    return places[min(_letters(before).count(wanted), len(places) - 1)] if places else None


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
