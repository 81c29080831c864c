"""Scans and photographs, by OCR. Each frame of a TIFF is a page."""

from collections.abc import Iterator

from PIL import Image, ImageOps, ImageSequence

from sac_ingest import limits
from sac_ingest.file import File, parsing
from sac_ingest.formats import ocr
from sac_ingest.formats.pdf.hyphens import marked, mended
from sac_ingest.items import Item, Note, Textless
from sac_sdk.documents import OCR_PAGES, PAGE_BREAK
from sac_sdk.errors import TooLarge


def read(file: File) -> Iterator[Item]:
    kinds = ("PNG", "JPEG", "TIFF", "WEBP", "BMP")
    with parsing("a picture"), Image.open(file.path, formats=kinds) as picture:
        if getattr(picture, "n_frames", 1) > limits.PDF_PAGES:
            raise TooLarge(f"It has more than {limits.PDF_PAGES:,} pages. Split it.")
        frames = ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]
        pages = [ocr.text_of(_as_shown(frame), file) for frame in frames]
    if not any(pages):
        raise Textless(f"It is a picture in which OCR makes out no words. {ocr.OTHER_LANGUAGE}")
    yield Note(ocr.USED)
    if blank := [str(number) for number, text in enumerate(pages, 1) if not text]:
        yield Note(f"OCR makes out no words on these pages: {', '.join(blank)}.")
    text = mended("\n".join(map(marked, f"\n{PAGE_BREAK}\n".join(pages).split("\n"))))
    yield file.document(text, fields={OCR_PAGES: [n for n, x in enumerate(pages, 1) if x]})


def _as_shown(frame: Image.Image) -> Image.Image:
    """Turned as its camera says, and on white where it is transparent."""
    if frame.width * frame.height > limits.PIXELS:
        raise TooLarge(f"It has more than {limits.PIXELS:,} pixels. Scale it down.")
    upright = ImageOps.exif_transpose(frame)
    if upright.mode.startswith("I;16"):
        return upright.point(lambda value: value / 256)
    if not upright.has_transparency_data:
        return upright
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright.convert("RGBA"))
