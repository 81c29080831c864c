"""Pages of uploaded PDFs, as they are printed."""

from typing import Protocol

from msgspec import Struct

from sac_ingest.hosted import originals
from sac_ingest.hosted.originals import Objects, Original


class Passage(Struct):
    """Words to mark on a page."""

    text: str
    before: str  # the page's text up to them, which tells one occurrence from another


class PagePicture(Struct, kw_only=True):
    """`boxes` mark the passages: left, top, width and height, as shares of the page."""

    page: int
    pages: int
    image: bytes  # WebP
    width: int
    height: int
    boxes: list[tuple[float, float, float, float]]


class DrawPage(Protocol):
    """`draw_page` in this process, or in the ingest function, which alone has PDFium."""

    def __call__(self, original: Original, page: int, passages: list[Passage]) -> PagePicture: ...


def draw_page(
    objects: Objects, original: Original, page: int, passages: list[Passage]
) -> PagePicture:
    from sac_ingest.formats.pdf.drawing import draw

    return draw(b"".join(originals.parts(objects, original.part_keys)), page, passages)
