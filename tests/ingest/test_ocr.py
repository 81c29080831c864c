import io

import pypdfium2
import pytest
from PIL import Image, ImageChops

from sac_sdk.documents import PAGE_BREAK
from sac_sdk.errors import SacError
from tests.fixtures.ingest import pdf, scanned, titles, typeset

WORDS = "The tenant pays 950 each month.\nNotice is given in writing."


def bound(*files):
    whole = pypdfium2.PdfDocument.new()
    for file in files:
        whole.import_pages(pypdfium2.PdfDocument(file))
    whole.save(saved := io.BytesIO())
    return saved.getvalue()


def test_only_the_pages_with_no_text_are_read_by_ocr(folder):
    read = folder.read("a.pdf", bound(pdf(typeset("Typed.")), scanned(WORDS, "", kind="PDF")))
    assert [page.strip() for page in read.only.text.split(PAGE_BREAK)] == ["Typed.", WORDS]
    assert read.only.fields == {"ocr_pages": [2]}
    assert read.notes[0].startswith("OCR makes out no words in the pictures on these pages: 3.")


@pytest.mark.parametrize(("kind", "turn"), [("JPEG", 0), ("PNG", 90), ("WEBP", 180), ("BMP", 270)])
def test_a_photograph_is_read_whichever_way_up(folder, kind, turn):
    document = folder.read(f"a.{kind}", scanned(WORDS, kind=kind, turn=turn)).only
    assert (document.text.split(), document.fields) == (WORDS.split(), {"ocr_pages": [1]})


def test_a_shadow_hides_no_words(folder):
    page = Image.open(io.BytesIO(scanned(WORDS)))
    shade = (
        Image.linear_gradient("L").rotate(90).resize(page.size).point(lambda x: min(255, 70 + x))
    )
    ImageChops.multiply(page, shade).save(folder.path / "a.jpg")
    assert folder.read("a.jpg").only.text.split() == WORDS.split()


def test_each_frame_of_a_fax_is_a_page(folder):
    text = folder.read("a.tif", scanned("The first page", "The second page", kind="TIFF")).only.text
    assert text == f"The first page\n{PAGE_BREAK}\nThe second page"


def test_a_picture_with_no_words_is_skipped_once_unless_it_is_named(ingester, folder):
    folder.write("a.md", "# A")
    photo = folder.write("sky.png", scanned(""))
    summary = ingester.ingest(folder.path)
    assert (len(summary.skipped), summary.failed, titles(ingester)) == (1, [], ["A"])
    assert ingester.ingest().files_read == 0
    assert "no words" in ingester.ingest(photo, collection="other").failed[0].reason


def test_the_command_says_which_rows_rest_on_ocr(sac, folder):
    sac("ingest", folder.write("a.png", scanned(WORDS)))
    program = folder.write("p.py", 'emit([{"source": scan()[0]["url"], "quote": "pays 950"}])')
    assert "Quoted from OCR, which may misread: 1 row." in sac("run", program).err


def test_a_page_with_too_many_pixels_is_not_unpacked(folder, monkeypatch):
    monkeypatch.setattr("sac_ingest.limits.PIXELS", 1_000)
    with pytest.raises(SacError, match="too many pixels for OCR: 1"):
        folder.read("a.pdf", scanned(WORDS, kind="PDF"))


def test_without_the_extra_the_message_names_its_command(folder, monkeypatch):
    monkeypatch.setattr("sac_ingest.formats.ocr.is_installed", lambda: False)
    for name, kind in (("a.png", "PNG"), ("a.pdf", "PDF")):
        with pytest.raises(SacError, match=r'pip install "\.\[ocr\]"'):
            folder.read(name, scanned(WORDS, kind=kind))
    mixed = folder.read("b.pdf", bound(pdf(typeset("Typed.")), scanned(WORDS, kind="PDF")))
    assert mixed.notes[0].startswith("These pages are pictures: 2. To read")


def test_a_language_with_no_data_is_named_and_not_downloaded(folder):
    with pytest.raises(SacError, match=r'no data for the language "fra".*TESSDATA_PREFIX'):
        folder.read("a.png", scanned(WORDS), ocr_language="eng+fra")
