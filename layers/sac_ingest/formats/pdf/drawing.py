"""Draws a page, and finds on it words that were quoted from the document's text."""

import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from itertools import groupby
from typing import Any

from PIL import Image
from pypdfium2 import PdfDocument, raw

from sac_ingest.file import parsing
from sac_ingest.formats import ocr
from sac_ingest.formats.pdf import PDFIUM
from sac_ingest.formats.pdf.page import picture_for_ocr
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
        found: list[ocr.Box] = []
        for left, bottom, right, top in _rectangles(page.get_textpage(), passages):
            xs, ys = map(sorted, zip(to_pixels(left, top), to_pixels(right, bottom), strict=True))
            found.append((xs[0] / width, ys[0] / height, xs[1] / width, ys[1] / height))
        is_scan = passages and not found and ocr.is_installed()
        scan = picture_for_ocr(page).convert("L") if is_scan else None
    if scan:
        found = list(_scanned_lines(_words_in(scan.size, scan.tobytes()), passages))
    boxes = [(left, top, right - left, bottom - top) for left, top, right, bottom in found]
    return PagePicture(
        page=number, pages=pages, image=image.getvalue(), width=width, height=height, boxes=boxes
    )


def _rectangles(text: Any, passages: list[Passage]) -> Iterator[tuple[float, float, float, float]]:
    characters = [chr(raw.FPDFText_GetUnicode(text, at)) for at in range(text.count_chars())]
    for first, last in _quoted(characters, passages):
        yield from map(text.get_rect, range(text.count_rects(first, last - first + 1)))


@lru_cache(maxsize=2)
def _words_in(size: tuple[int, int], grey: bytes) -> list[ocr.Word]:
    """Kept, as a person steps through several cells of one page."""
    return ocr.words_of(Image.frombytes("L", size, grey))


def _scanned_lines(words: list[ocr.Word], passages: list[Passage]) -> Iterator[ocr.Box]:
    for first, last in _quoted([word.text for word in words], passages):
        for _, line in groupby(words[first : last + 1], key=lambda word: word.line):
            lefts, tops, rights, bottoms = zip(*(word.box for word in line), strict=True)
            yield min(lefts), min(tops), max(rights), max(bottoms)


def _quoted(pieces: list[str], passages: list[Passage]) -> Iterator[tuple[int, int]]:
    """The first and last of a page's characters or words, for each stretch that was quoted.

    Only letters and digits are compared, as reading adds Markdown and mends hyphens.
    """
    letters = [(letter, at) for at, piece in enumerate(pieces) for letter in _letters(piece)]
    printed = "".join(letter for letter, _ in letters)
    for passage in passages:
        for start, end in _places(printed, passage):
            yield letters[start][1], letters[end - 1][1]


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
