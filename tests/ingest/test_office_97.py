"""Formats that no library of ours can write, on other projects' test files."""

import os
from pathlib import Path

import pytest

from tests.fixtures.ingest import Read

PUBLIC = Path(os.environ.get("SAC_DATA", "../shared/data")).resolve().parent / "cases/public"
pytestmark = pytest.mark.skipif(not PUBLIC.is_dir(), reason=f"There is no {PUBLIC}.")


@pytest.mark.parametrize(
    ("name", "words", "program"),
    [
        ("unstructured/fake-doc-emphasized-text.doc", "| Header Col 1 | Header Col 2 |", "Word"),
        ("docling/legacy_sample.ppt", "# Second slide title", "PowerPoint"),
        ("docling/legacy_sample.xls", "year: 2019\nfreshwater_ducks: 120", "Excel"),
    ],
)
def test_a_file_of_office_97_is_read_and_its_losses_are_said(name, words, program):
    read = Read(PUBLIC / name)
    assert words in read.documents[0].text
    assert read.notes[0].startswith(f"From {program} 97-2003")
