"""PDF. Headings are told by the size of their type, and tables by their rules or columns.

A converter to Markdown, such as liteparse, would be less code. But it joins the lines that `fields`
reads, misses bold headings and fuses tables' rows, so programs would stop finding what they found.
"""

import re
import threading
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress

from pypdfium2 import PdfDocument, PdfiumError, raw

from sac_ingest import dates, limits
from sac_ingest.file import File, parsing
from sac_ingest.formats import check_expansion, ocr
from sac_ingest.formats.pdf.hyphens import mended
from sac_ingest.formats.pdf.lines import Line
from sac_ingest.formats.pdf.page import Loss, Page, read_page
from sac_ingest.items import Item, Note
from sac_sdk.documents import OCR_PAGES, PAGE_BREAK, Value
from sac_sdk.errors import Invalid, TooLarge

_LARGER = 1.12
# What programs and templates put for a title: a stock word, a file's name or a path.
_PLACEHOLDER = re.compile(
    r"""(?ix) [\W\d_]* (
        (untitled|unnamed|new|blank|no)? [ _-]?
        (document|doc|title|presentation|slide|sheet|book|page|layout|file|pdf|image|scan)?
        | anonymous | unspecified | unknown | none | null | n/a | default | print | template
        | (powerpoint|word|pdf|scanned) [ -] (pr[eéä]sentation|document|image) | about:blank
        | (insert|enter|type|your|document) \ .*title(\ here)? | title\ (goes\ )?here
        | unbenannt | ohne\ titel | dokument | folie | sans\ (titre|nom) | diapositiv[ae]
        | sin\ título | senza\ titolo | sem\ título | documento | naamloos
    ) [\W\d_]*
    | microsoft\ \w+\ -\ .* | \S+\.[a-z]{3,4} | ([a-z]:\\|/|file:).*
    | .+\.(docx?|xlsx?|pptx?|pdf|indd|qx[dp]|od[tsp]|rtf|txt|dvi|tex)"""
)
_STREAM = re.compile(rb"(?<!end)stream\r?\n")
_PICTURE = re.compile(rb"/Subtype\s*/Image")
_PAGES_NAMED = 30
# PDFium may not be called from two threads, even for different documents.
PDFIUM = threading.Lock()


def read(file: File) -> Iterator[Item]:
    _check_streams(file.path.read_bytes())
    with PDFIUM, parsing("a PDF"), closing(_open(file)) as pdf:
        if len(pdf) > limits.PDF_PAGES:
            raise TooLarge(f"It has more than {limits.PDF_PAGES:,} pages. Split it.")
        pdf.init_forms()
        pages = [read_page(pdf, at, file) for at in range(len(pdf))]
        title, created = map(pdf.get_metadata_value, ("Title", "CreationDate"))
        notes = [*_losses(pages), *_parts_left_out(pdf)]
    if not any(page.lines for page in pages):
        raise Invalid(" ".join(["It has no text.", *notes]))
    yield from map(Note, notes)
    fields: dict[str, Value] = {}
    if scanned := [number for number, page in enumerate(pages, 1) if page.by_ocr]:
        fields[OCR_PAGES] = [*scanned]
        yield Note(ocr.USED)
    levels = _heading_levels([page.lines for page in pages])
    text = mended(f"\n{PAGE_BREAK}\n".join(_page_text(page.lines, levels) for page in pages))
    if _PLACEHOLDER.fullmatch(title.strip()[:300]):
        heading = re.search(r"(?m)^#+ (.+)", text.partition(PAGE_BREAK)[0])
        title = heading[1] if heading else None
    day = re.match(r"(?:D:)?(\d{4})(\d\d)(\d\d)", created)
    yield file.document(text, title, dates.day(day and "-".join(day.groups())), fields)


def _check_streams(data: bytes) -> None:
    """PDFium unpacks without bound, and ends the process when memory runs out."""
    unpacked = 0
    for found in _STREAM.finditer(data):
        heading = data[max(0, found.start() - 500) : found.start()].rpartition(b"obj")[2]
        if _PICTURE.search(heading):
            continue  # unpacked only for OCR, which counts its pixels first
        inflater, at = zlib.decompressobj(), found.end()
        with suppress(zlib.error):
            while not inflater.eof and at < len(data):
                unpacked += len(inflater.decompress(data[at : (at := at + 4096)]))
                check_expansion(len(data), unpacked)


def _open(file: File) -> PdfDocument:
    try:
        return PdfDocument(file.path.open("rb"), autoclose=True)
    except PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Invalid("It is encrypted. Save a copy without the password.") from None
        raise


def _losses(pages: list[Page]) -> Iterator[str]:
    for loss in Loss:
        if numbers := [str(n) for n, page in enumerate(pages, 1) if page.loss is loss]:
            rest = len(numbers) - _PAGES_NAMED
            yield loss.format(", ".join(numbers[:_PAGES_NAMED]) + f" and {rest} more" * (rest > 0))


def _parts_left_out(pdf: PdfDocument) -> Iterator[str]:
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        yield "It is an XFA form, whose content is not read. Print it to PDF from Acrobat."
    if names := [pdf.get_attachment(at).get_name() for at in range(pdf.count_attachments())]:
        yield f"The files attached to it are not read: {', '.join(names)}."


def _heading_levels(pages: list[list[Line]]) -> dict[tuple[float, bool], int]:
    letters: Counter[tuple[float, bool]] = Counter()
    for lines in pages:
        for line in lines:
            letters[line.size, line.bold] += len(line.text) if line.size else 0
    (body, body_bold), _ = letters.most_common(1)[0]
    styles = [
        (size, bold)
        for (size, bold), count in letters.items()
        if (size >= body * _LARGER or (size >= body and bold and not body_bold))
        and 0 < count <= max(200, letters.total() / 5)
    ]
    return {style: min(6, rank) for rank, style in enumerate(sorted(styles, reverse=True), 1)}


def _page_text(lines: list[Line], levels: dict[tuple[float, bool], int]) -> str:
    parts: list[str] = []
    open_heading, after_table = None, False
    for line in lines:
        level = levels.get((line.size, line.bold))
        if level and level == open_heading and not line.apart:
            parts.append(f" {line.text}")
        elif level and _could_be_heading(line):
            parts.append(f"\n\n{'#' * level} {line.text}")
            open_heading = level
        else:
            parts.append("\n\n" if line.apart or open_heading or after_table else "\n")
            # A comment in a listing is no heading.
            parts.append(f"    {line.text}" if line.text.startswith("#") else line.text)
            open_heading = None
        after_table = not line.size
    return "".join(parts).lstrip("\n")


def _could_be_heading(line: Line) -> bool:
    """Not a bold line within a paragraph, a page number or an entry in the contents."""
    has_word = bool(re.search(r"[^\W\d]{2}", line.text))
    in_contents = line.listed or ". . ." in line.text
    return has_word and (line.apart or not line.bold) and not in_contents
