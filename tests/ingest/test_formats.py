import gzip
import io
import subprocess
import sys
import zipfile

import pytest

from sac_ingest import limits
from sac_sdk.errors import SacError
from sac_sdk.pure.structure import fields
from tests.fixtures.ingest import pdf, typeset

TABLE = "| Item | Fee |\n| --- | --- |\n| Parking | 40 |"
HTML_TABLE = "<table><tr><th>Item<th>Fee<tr><td>Parking<td>40</table>"


def with_part(archive, name, content):
    with zipfile.ZipFile(changed := io.BytesIO(archive), "a", zipfile.ZIP_DEFLATED) as parts:
        parts.writestr(name, content)
    return changed.getvalue()


def test_markdown_gives_its_front_matter_as_title_date_and_fields(folder):
    source = "---\ntitle: Lease\ndate: 5 March 2024\nunit: 007\ntags: [a, b]\n---\n# Rent\nDue.\n"
    document = folder.read("a.md", source).only
    assert (document.title, document.published) == ("Lease", "2024-03-05")
    assert document.fields == {"unit": "007", "tags": ["a", "b"]}
    assert document.text.endswith("tags: [a, b]\n\n# Rent\nDue.")


def test_plain_numbers_in_front_matter_are_numbers(folder):
    source = (
        '---\ntitle: 1984\nrating: 10\nfee: -2.5\nsizes: [1, 2]\nref: "12"\nversion: 1.10\n---\nx'
    )
    document = folder.read("a.md", source).only
    assert document.title == "1984"
    fields = {"rating": 10, "fee": -2.5, "sizes": [1, 2], "ref": "12", "version": "1.10"}
    assert document.fields == fields


@pytest.mark.parametrize(
    ("source", "title"),
    [("```\n# code\n```\n## The *real* one", "The real one"), ("Old\n===", "Old"), ("x", "a b")],
)
def test_the_title_of_markdown_is_its_first_heading_or_its_name(folder, source, title):
    assert folder.read("a b.md", source).only.title == title


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_is_the_same_however_it_was_saved(folder, encoding, newline):
    saved = "# Cafe\u0301  \n\n\x1b[32mOpen\x1b[0m.\n".replace("\n", newline).encode(encoding)
    assert folder.read("A.MD", saved).only.text == "# Café\n\nOpen."


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Café in Köln, or Genève"),
        ("cp1252", "Tea,£5\nCoffee,£7"),
        ("cp1252", "plain\n" * 50_000 + "São Paulo"),
        ("cp1250", "Czynsz płatny jest miesięcznie. Właściciel może wypowiedzieć umowę."),
        ("cp1251", "Иван живёт в Москве"),
        ("cp932", "佐藤太郎,東京"),
    ],
    ids=lambda value: value[:6],
)
def test_text_as_windows_saves_it_is_read_and_the_guess_is_said(folder, encoding, text):
    read = folder.read("a.txt", text.encode(encoding))
    assert read.only.text == text
    assert read.notes[0].startswith(f"It is not UTF-8, and was read as {encoding}.")


def test_a_named_encoding_is_not_guessed(folder):
    read = folder.read("a.txt", "Łódź".encode("cp1250"), encoding="cp1250")
    assert (read.only.text, read.notes) == ("Łódź", [])


def test_naming_an_encoding_does_not_garble_the_files_that_are_utf8(folder):
    for saved in ("utf-8", "cp1252"):
        assert folder.read("a.txt", "März".encode(saved), encoding="cp1252").only.text == "März"
    japanese = "東京".encode("iso2022_jp")
    assert folder.read("a.txt", japanese, encoding="iso2022_jp").only.text == "東京"


def test_a_description_list_gives_fields(folder):
    page = """<h1>Kettle</h1><dl><dt>Risk<dd>high<dt><b>Fixed in:</b><dd><p>2.1</p>
        <div><dt>Weight (kg)</dt> <dd>1.5</dd></div><dt>Notes<dd><dt>Models<dd>A1<dd>B2
        <dt>Parts<dd><ul><li>Lid<li>Base</ul><dt>boil(water)<dd>Heats it.</dl><p>The end."""
    text = folder.read("a.html", page).only.text
    assert fields(text, items=True) == {
        "Risk": ["high"],
        "Fixed in": ["2.1"],
        "Weight (kg)": ["1.5"],
        "Models": ["A1", "B2"],
        "Parts": ["Lid", "Base"],
    }
    assert text.endswith("boil(water)\n\nHeats it.\n\nThe end.")


def test_a_page_loses_its_navigation_and_never_its_tables(folder):
    page = f"""<head><title>Fees</title><meta name=date content="2024-03-05T23:00-08:00"></head>
        <body class="has-sidebar"><header><a href=/>Home</a><h1>Our fees</h1></header>
        <nav><a href=/a>About</a></nav><ul class=menu><li><a href=/b>Blog</a></ul>
        <div class="with-sidebar"><h2>Cars<a href="#cars">¶</a></h2>
        <p>Pay <b>in_advance</b> for 10<sup>3</sup>
           days, <a href=/x>online</a>.<script>track()</script><!-- draft --></div>
        <footer>Copyright{HTML_TABLE}</footer>"""
    document = folder.read("a.html", page).only
    assert (document.title, document.published) == ("Fees", "2024-03-05")
    prose = "# Our fees\n\n## Cars\n\nPay in_advance for 10^3 days, online."
    assert document.text == f"{prose}\n\n{TABLE}\n\nCopyright"


def test_words_around_a_pages_content_are_kept_after_it(folder):
    page = """<header><a href=/>Home</a><h1>Cafe</h1><p>Route 9 only.</p></header>
        <aside><h3>Links</h3><ul><li><a href=/a>About</a></ul></aside>
        <div class=sidebar><p>Phone: 2</p><ul><li><a href=/b>Blog</a></ul></div>
        <main><p>Phone: 1</p></main><div class=lunch-menu><p>Barley stew</p></div>
        <footer><a href=/c>Terms</a> | <a href=/d>Privacy</a></footer>"""
    text = folder.read("a.html", page).only.text
    assert text == "# Cafe\n\nRoute 9 only.\n\nPhone: 1\n\nPhone: 2\n\nBarley stew"


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<img src=y.png alt=Yes>", "Yes"),
        ("<img src=/i/tick.png>", "[tick]"),
        ("<svg><title>Yes</title><path/></svg>", "Yes"),
        ("<span aria-label=Yes><svg/></span>", "Yes"),
        ('<span class="fa fa-fw fa-check"></span>', "[check]"),
        ("<input type=checkbox checked>", "☒"),
        ("<select><option>No<option selected>Yes</select>", "Yes"),
        ("<img alt=Flag> France", "France"),
    ],
)
def test_a_cell_that_is_an_icon_says_what_it_stands_for(folder, cell, text):
    page = f"<table><tr><th>Plan<th>Backups<tr><td>Pro<td>{cell}</table>"
    assert folder.read("a.html", page).only.text.endswith(f"| Pro | {text} |")


@pytest.mark.parametrize(
    "old",
    [
        "<strike>90</strike>",
        "<del>90</del>",
        '<span style="color: red; text-decoration: line-through"><b>90</b></span>',
        '<span class="was">90</span>',
        '<span class="line-through">90</span>',
    ],
)
def test_a_struck_price_is_marked(folder, old):
    page = f"<style>p {{}} span.was, .x {{text-decoration:line-through}}</style><p>Now {old} 70."
    assert folder.read("a.html", page).only.text == "Now ~~90~~ 70."


def test_merged_cells_are_repeated_and_pipes_escaped(folder):
    page = "<table><tr><th colspan=2>Both<tr><td rowspan=2>a|b<td><p>1<p>2<tr><td>3<br>4</table>"
    assert folder.read("a.html", page).only.text.splitlines() == [
        "| Both | Both |",
        "| --- | --- |",
        r"| a\|b | 1 2 |",
        r"| a\|b | 3 4 |",
    ]


def test_a_table_that_lays_out_the_page_is_not_one(folder):
    page = f"<table><tr><td>Side<td><h1>Fees</h1>{HTML_TABLE}</table>"
    assert folder.read("a.html", page).only.text == f"Side\n\n# Fees\n\n{TABLE}"


def test_a_page_is_read_in_the_encoding_that_it_declares(folder):
    page = "<meta charset=windows-1252><p>Café".encode("cp1252")
    assert folder.read("a.html", page).only.text == "Café"


def test_restructuredtext_keeps_headings_tables_and_what_sphinx_would_show(folder):
    source = (
        "Lease\n=====\n\n:Date: 2024-03-05\n\nRent\n----\n\n"
        "======= ===\nItem    Fee\n======= ===\nParking 40\n======= ===\n\n"
        ".. function:: pay(amount)\n\n   Calls :func:`the bank <bank.pay>`.\n"
    )
    document = folder.read("a.rst", source).only
    assert (document.title, document.published) == ("Lease", "2024-03-05")
    assert document.text.startswith("# Lease\n")
    assert document.text.endswith(
        f"## Rent\n\n{TABLE}\n\nfunction:\n\npay(amount)\n\nCalls the bank."
    )


@pytest.mark.parametrize(
    "directive",
    [
        "include:: {}",
        "raw:: html\n   :file: {}",
        "csv-table::\n   :file: {}",
        "literalinclude:: {}",
    ],
)
def test_restructuredtext_reads_no_other_file(folder, monkeypatch, directive):
    other = folder.write("other.txt", "swordfish")
    folder.write("docutils.conf", "[general]\nfile_insertion_enabled: yes\nraw_enabled: yes")
    monkeypatch.chdir(folder.path)
    text = folder.read("a.rst", f"Before.\n\n.. {directive.format(other)}\n\nAfter.").only.text
    assert "swordfish" not in text
    assert text.endswith("After.")


LOCKED = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >>"  # noqa: E501
UNUSABLE = {
    "empty.md": (b"", "It is empty"),
    "blank.txt": (" \n\n", "no text"),
    "binary.txt": (b"ELF\1" + bytes(500), "binary data"),
    "script.html": ("<script>draw()</script>", "no text"),
    "deep.html": ("<div>" * (limits.NESTING + 1) + "x", "nested more than"),
    "wide.html": ("<table>" + "<tr><td colspan=999999>x<td>y" * 9, "over 5,000,000 cells"),
    "scan.pdf": (pdf("0 0 9 9 re f"), "no text"),
    "locked.pdf": (pdf(typeset("x"), trailer=LOCKED), "encrypted"),
    "fake.pdf": ("<html>", "damaged, or is not a PDF"),
    "locked.docx": (bytes.fromhex("d0cf11e0a1b11ae1"), "encrypted"),
    "fake.docx": ("text", "damaged, or is not a Word file"),
    "fake.pptx": (with_part(b"", "a", "b"), "damaged, or is not a PowerPoint file"),
    "fake.xlsx": ("a,b", "damaged, or is not an Excel workbook"),
    "entities.docx": (with_part(b"", "a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a/>'), "entities"),
    "cut.txt.gz": (gzip.compress(b"words " * 99)[:-9], "not a gzip file"),
    "fake.doc": ("x", "damaged, or is not a Word file"),
    "fake.odt": ("x", "damaged, or is not OpenDocument text"),
    "fake.xls": (bytes.fromhex("d0cf11e0a1b11ae1"), "damaged, or is not an Excel workbook"),
    "locked.xlsx": (bytes.fromhex("d0cf11e0a1b11ae1"), "encrypted"),
    "locked.ods": (with_part(b"", "META-INF/manifest.xml", "<encryption-data/>"), "encrypted"),
    "cut.xml": ("<a><b></a>", "not XML: .*line 1"),
    "deep.xml": ("<a>" * 5000 + "</a>" * 5000, "not XML: .*depth"),
    "fake.ipynb": ("[]", "is not a notebook"),
    "untimed.srt": ("Hello", "no timed lines"),
    "old.pages": ("x", "Save it as DOCX"),
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_a_file_that_is_no_use_gets_its_reason(folder, name):
    content, reason = UNUSABLE[name]
    with pytest.raises(SacError, match=reason):
        folder.read(name, content)


@pytest.mark.parametrize(
    ("limit", "name", "content", "reason"),
    [
        ("EXPANSION_FLOOR", "a.txt.gz", gzip.compress(b"x" * 10**6), "unpacks to more"),
        ("EXPANSION_FLOOR", "a.xlsx", with_part(b"", "a", "x" * 10**6), "unpacks to more"),
        ("FILE_BYTES", "a.txt", "xy", "larger than 1 bytes"),
        ("RECORD_BYTES", "a.jsonl", "{}\n", "a line of more than"),
        ("PDF_PAGES", "a.pdf", pdf("", ""), "more than 1 pages"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_past_a_limit_is_refused(folder, monkeypatch, limit, name, content, reason):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(SacError, match=reason):
        folder.read(name, content)


def test_heavy_readers_load_only_when_needed(folder, tmp_path):
    heavy = {"pypdfium2", "bs4", "docutils", "anydoc", "openpyxl", "lxml", "httpx2", "numpy"}
    program = (
        "import sys, sac; sac.Client(home=sys.argv[1]).ingest(sys.argv[2]);"
        f"print(sorted({heavy} & set(sys.modules)))"
    )
    folder.write("a.md", "# A")
    folder.write("b.csv", "a,b\n1,2")
    command = [sys.executable, "-c", program, tmp_path / "home", folder.path]
    assert subprocess.check_output(command, text=True).strip() == "[]"
