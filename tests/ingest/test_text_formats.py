import json

import pytest

from sac_sdk.pure.structure import sections, tables


def test_a_comment_in_source_code_is_no_heading(folder):
    document = folder.read("pay.py", '# Rent\nNOTE = """\n```\n# Late\n"""\n').only
    assert document.title == "pay.py"
    assert "# Rent\nNOTE" in document.text
    assert [section["level"] for section in sections(document.text)] == [0]


def test_a_notebook_keeps_prose_code_and_output_and_names_its_plots(folder):
    outputs = [
        {"text": ["4\n"]},
        {"data": {"text/html": "<table><tr><th>a<th>b<tr><td>1<td>2</table>"}},
        {"data": {"image/png": "AAAA"}},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Fees\n", "By month."]},
        {"cell_type": "code", "source": "print(2 + 2)", "outputs": outputs},
    ]
    read = folder.read("a.ipynb", json.dumps({"cells": cells}))
    assert read.only.title == "Fees"
    assert read.only.text == (
        "# Fees\nBy month.\n\n```\nprint(2 + 2)\n```\n\n```output\n4\n```\n\n"
        "| a | b |\n| --- | --- |\n| 1 | 2 |"
    )
    assert read.notes == ["Its plots and pictures were not read."]


SUBTITLES = {
    "a.vtt": "WEBVTT\n\nintro\n00:01.000 --> 00:02.000 align:left\n<v Ann>Rent is\n\n"
    "00:02.000 --> 00:03.000\n<v Ann><i>due</i> in\n30\n\nx/1\n"
    "01:05.000 --> 01:06.000\n<v Bo>R&amp;D?",
    "a.srt": "1\r\n00:00:01,000 --> 00:00:02,000\r\nAnn: Rent is\r\n\r\n2\r\n00:00:02,000 --> "
    "00:00:03,000\r\n{\\an8}due in\r\n30\r\n\r\n3\r\n00:01:05,000 --> 00:01:06,000\r\nBo: R&D?\r\n",
    "a.sbv": "0:00:01.000,0:00:02.000\nAnn: Rent is due in\n30\n\n"
    "0:01:05.000,0:01:06.000\nBo: R&D?",
}


@pytest.mark.parametrize("name", SUBTITLES)
def test_cues_are_joined_into_what_each_speaker_said(folder, name):
    text = folder.read(name, SUBTITLES[name]).only.text
    assert text == "[00:00:01] Ann: Rent is due in 30\n\n[00:01:05] Bo: R&D?"


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.adoc", "== Rent\nDue.\ninclude::b.adoc[]"),
        ("a.org", '** Rent\nDue.\n#+INCLUDE: "b.org"'),
        ("a.tex", "\\section*{Rent}\nDue.\n\\input{b}"),
    ],
)
def test_other_markup_gets_headings_and_names_what_it_includes(folder, name, source):
    read = folder.read(name, source)
    assert read.only.text.startswith("## Rent\nDue.")
    assert read.notes == ["The files that it includes were not read as part of it."]


def test_a_list_of_like_xml_elements_gives_typed_records(folder):
    source = (
        '<?xml version="1.0" encoding="ISO-8859-1"?><stock><depot code="007"><name>Köln</name>'
        '<pallets>10</pallets></depot><depot code="8"><pallets>20</pallets></depot></stock>'
    )
    read = folder.read("a.xml", source.encode("latin-1"))
    assert read.documents[0].fields == {"code": "007", "name": "Köln", "pallets": 10}
    assert read.column("pallets") == [10, 20]


def test_an_xml_article_keeps_its_sections_sentences_and_tables(folder):
    source = """<!DOCTYPE article SYSTEM "a.dtd" [<!ENTITY us "Harbour Mills">]>
        <article><front><article-title>Loads</article-title><year era="CE">2024</year></front>
        <sec><title>Method</title><p>&us; ran 10<sup>6</sup> <italic>dry</italic>&nbsp;cycles.</p>
        <sec><title>Data</title><table><tgroup><thead><row><entry>a</entry><entry>b</entry></row>
        </thead><tbody><row><entry>1</entry><entry>2</entry></row></tbody></tgroup></table>
        </sec></sec></article>"""
    document = folder.read("a.xml", source).only
    assert document.title == "Loads"
    assert "year: 2024 (era: CE)" in document.text
    assert "Harbour Mills ran 10^6 dry cycles." in document.text
    assert [x["heading"] for x in sections(document.text)] == ["", "Method", "Data"]
    assert tables(document.text)[0][0]["cells"] == {"a": "1", "b": "2"}


def test_xml_that_wrongly_declares_utf16_is_read(folder):
    source = '<?xml version="1.0" encoding="utf-16"?><p>Rent</p>'
    assert folder.read("a.xml", source).only.text == "Rent"


def test_xml_reads_no_other_file(folder):
    other = folder.write("other.txt", "swordfish")
    source = f'<!DOCTYPE p [<!ENTITY x SYSTEM "{other.name}">]><p>Before &x; after.</p>'
    read = folder.read("a.xml", source)
    assert read.only.text == "Before &x; after."
    assert "left as typed" in read.notes[0]
