"""Other projects' PDFs, mail and archives, each with something that was once lost."""

import os
from pathlib import Path

import pytest

from tests.fixtures.ingest import Read

PUBLIC = Path(os.environ.get("SAC_DATA", Path(__file__).parents[3] / "shared/data"), "../cases")
EXPECTED = {
    "files/pdf-refused-for-colour/rates.pdf": "| Ground | 12 |",
    "files/pdf-rtl-table/prices.pdf": "| מחיר | מוצר |",
    "public/docling/2305.03393v1-pg9.pdf": "| 4 | 2 | HTML | 0.944 | 0.903 | 0.931 | 0.824 | 2 |",
    "public/docling/skipped_1page.pdf": "a font does not name its letters: 2.",
    "public/pdfplumber/issue-53-example.pdf": "| JAL Group | Europe | 42,097 | 88.3 |",
    "public/pdfplumber/nics-background-checks-2015-11.pdf": "| Hawaii | 1,248 | 0 | 0 | 0 | 0 |",
    "public/unstructured/layout-parser-paper-with-table.pdf": "| PRImA [3] | M | - | Layouts of",
    "public/unstructured/single_table.pdf": "Chipper 20,843 260.57",
    "public/docling/eml_with_attachment.eml": "This is a test attachment file.",
    "public/markitdown/test_outlook_msg.msg": "From: M. C. Kurtuluş <",
    "public/unstructured/fake-email-with-cc-and-bcc.msg": "\nBcc: ",
}


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="no public files; set SAC_DATA")
@pytest.mark.parametrize("name", EXPECTED)
def test_it_is_read_or_its_loss_is_reported(name):
    read = Read((PUBLIC / name).resolve())
    assert EXPECTED[name] in "\n".join([*(each.text for each in read.documents), *read.notes])
