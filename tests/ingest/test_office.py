import datetime

import pytest

from sac_sdk.documents import PAGE_BREAK
from sac_sdk.pure.structure import fields, sections, tables
from tests.fixtures.office import WORD, clause, form_field, open_document, run, saved, word, zipped

TABLE = "| Item | Fee |\n| --- | --- |\n| Parking | 40 |"
RAISED = '<w:vertAlign w:val="superscript"/>'


def fill(table, *cells):
    for at, text in enumerate(cells):
        table.cell(*divmod(at, len(table.columns))).text = text
    return table


def lease():
    file = word(
        clause("Rent", style="Heading1"),
        run("Tenant:", "<w:b/>") + run(" Harbour_Mills *Ltd*"),
        clause("Late payment", 1, style="Heading2"),
        run("Interest") + "<w:r><w:br/></w:r>" + run("4% [yearly]"),
    )
    file.core_properties.title = "The lease"
    file.core_properties.created = datetime.datetime(2024, 3, 5)
    file.add_heading("9. Typed", 1)
    file.add_paragraph("Notice: 90 days", "List Bullet")
    table = fill(file.add_table(3, 2), "Item", "Fee", "Parking", "40", "", "a|b")
    table.cell(1, 0).merge(table.cell(2, 0))
    table.cell(1, 1).add_paragraph("monthly")
    fill(file.add_table(1, 1), "Deposit: 2 months")
    file.sections[0].header.paragraphs[0].text = "Tenant: copy"
    file.add_comment(file.paragraphs[1].runs[1], "Notice: too short", author="Ann")
    return saved(file)


def test_programs_find_in_a_word_file_what_they_found_in_the_first_release(folder):
    """The values are those that the first release gave for this file."""
    document = folder.read("a.docx", lease()).only
    assert (document.title, document.published) == ("The lease", "2024-03-05")
    assert [(x["level"], x["heading"]) for x in sections(document.text)] == [
        (1, "Rent"),
        (2, "Late payment"),
        (1, "9. Typed"),
    ]
    assert [[row["cells"] for row in table] for table in tables(document.text)] == [
        [{"Item": "Parking", "Fee": "40 monthly"}, {"Item": "Parking", "Fee": "a|b"}]
    ]
    assert fields(document.text) == {
        "Tenant": "Harbour_Mills *Ltd*",
        "Interest": "4% [yearly]",
        "Notice": "90 days",
        "Item": "Fee",
        "Parking": "40 monthly",
        "Deposit": "2 months",
    }


def test_a_headings_automatic_number_is_in_the_text_and_beside_the_heading(folder):
    text = folder.read("a.docx", lease()).only.text
    assert "## 1.1 Late payment" in text
    assert [section.get("number") for section in sections(text)] == ["1.", "1.1", None]


def test_comments_and_page_headers_follow_the_text_and_are_marked(folder):
    assert folder.read("a.docx", lease()).only.text.split("\n\n")[-2:] == [
        '[Comment by Ann on "Harbour_Mills *Ltd*": Notice: too short]',
        "[Page header: Tenant: copy]",
    ]


def test_clauses_keep_their_numbers_across_other_paragraphs(folder):
    file = word(
        clause("A"), run("Aside."), clause("B"), clause("C", 1), clause("D", 2), clause("E")
    )
    assert folder.read("a.docx", saved(file)).only.text.split() == (
        ["1.", "A", "Aside.", "2.", "B", "2.1", "C", "(a)", "D", "3.", "E"]
    )


def test_a_style_gives_its_level_of_numbering(folder):
    from docx.oxml import parse_xml

    file = word(clause("Rent", style="Heading1"))
    number = f'<w:numPr {WORD}><w:ilvl w:val="1"/><w:numId w:val="90"/></w:numPr>'
    file.styles["Heading 2"].element.pPr.append(parse_xml(number))
    file.add_heading("Due", 2)
    assert "## 1.1 Due" in folder.read("a.docx", saved(file)).only.text


CHOICES = (
    '<w:ddList><w:result w:val="1"/><w:listEntry w:val="A"/><w:listEntry w:val="B"/></w:ddList>'
)


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        (f'<w:fldSimple w:instr="REF _Ref1">{run("7.2")}</w:fldSimple>', "7.2"),
        (form_field("MERGEFIELD Client", "", "Ann"), "Ann"),
        (form_field("FORMCHECKBOX", '<w:checkBox><w:default w:val="0"/></w:checkBox>'), "☐"),
        (form_field("FORMCHECKBOX", "<w:checkBox><w:checked/></w:checkBox>"), "☒"),
        (form_field("FORMDROPDOWN", CHOICES), "B"),
        (f"<w:sdt><w:sdtContent>{run('☒')}</w:sdtContent></w:sdt>", "☒"),
        ("<m:oMath><m:r><m:t>d=15w</m:t></m:r></m:oMath>", "$d=15w$"),
        (run("9", "<w:strike/>") + run("00 ", "<w:dstrike/>") + run("700"), "~~900~~ 700"),
        (run("10") + run("-", RAISED) + run("1", RAISED) + run("2", RAISED), "10^-12"),
        (run("1") + run("st", RAISED), "1st"),
        (run("10") + "<w:r><w:noBreakHyphen/></w:r>" + run("12"), "10\u201112"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>' + run("5"), "≥5"),
        (f"<w:ins>{run('new')}</w:ins><w:del><w:r><w:delText>old</w:delText></w:r></w:del>", "new"),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_a_word_file_reads_as_its_page_does(folder, xml, text):
    read = folder.read("a.docx", saved(word(run("See ") + xml + run("."))))
    assert (read.only.text, read.notes) == (f"See {text}.", [])


def test_text_in_a_style_for_code_is_plain_text(folder):
    file = word(run("Lease"))
    file.add_paragraph("Rent: 40", file.styles.add_style("HTML Preformatted", 1))
    assert folder.read("a.docx", saved(file)).only.text == "Lease\n\nRent: 40"


def test_a_sign_from_an_unknown_symbol_font_is_said_to_be_lost(folder):
    xml = run("a") + '<w:r><w:sym w:font="Webdings" w:char="F061"/></w:r>'
    read = folder.read("a.docx", saved(word(xml)))
    assert read.only.text == "a\ufffd"
    assert "symbol font" in read.notes[0]


@pytest.fixture
def deck():
    import pptx

    deck = pptx.Presentation()
    for _ in range(2):
        deck.slides.add_slide(deck.slide_layouts[5])
    return deck


def test_slides_are_pages_with_their_tables_and_notes(folder, deck):
    first, second = deck.slides
    first.shapes.title.text = "Fees"
    fill(first.shapes.add_table(2, 2, 0, 0, 9000, 9000).table, "Item", "Fee", "Parking", "40")
    second.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped\vwords"
    second.notes_slide.notes_text_frame.text = "Smile."
    document = folder.read("a.pptx", saved(deck)).only
    assert document.title == "Fees"
    assert document.text == f"# Fees\n\n{TABLE}\n{PAGE_BREAK}\nGrouped\nwords\n\nNotes: Smile."


def test_a_slide_keeps_raised_and_struck_text(folder, deck):
    paragraph = deck.slides[0].shapes.title.text_frame.paragraphs[0]
    for text, style in [("10", {}), ("6", {"baseline": "30000"}), (" 9", {"strike": "sngStrike"})]:
        (added := paragraph.add_run()).text = text
        added.font._element.attrib.update(style)
    assert folder.read("a.pptx", saved(deck)).only.text == "# 10^6 ~~9~~"


def test_charts_give_their_data_as_tables(folder, deck):
    from pptx.chart.data import CategoryChartData, XyChartData
    from pptx.enum.chart import XL_CHART_TYPE

    bars, dots = CategoryChartData(number_format="0.0%"), XyChartData()
    bars.categories = [datetime.date(2024, 1, 31), datetime.date(2024, 2, 29)]
    bars.add_series("North", [0.075, None])
    bars.add_series("South", [0.5, 1])
    dots.add_series("Load").add_data_point(1.5, 30)
    deck.slides[0].shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, 0, 0, 9, 9, bars)
    deck.slides[1].shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, 0, 0, 9, 9, dots)
    found = tables(folder.read("a.pptx", saved(deck)).only.text)
    assert [row["cells"] for table in found for row in table] == [
        {"Category": "2024-01-31", "North": "7.5%", "South": "50.0%"},
        {"Category": "2024-02-29", "North": "", "South": "100.0%"},
        {"Category": "1.5", "Load": "30"},
    ]


def test_opendocument_text_keeps_raised_digits_and_marks_comments(folder):
    style = (
        '<style:style style:name="up" style:family="text">'
        '<style:text-properties style:text-position="super 58%"/></style:style>'
    )
    body = (
        '<text:h text:outline-level="1">Load</text:h><text:p><office:annotation>'
        "<dc:creator>Ann</dc:creator><text:p>Sure?</text:p></office:annotation>"
        '10<text:span text:style-name="up">6</text:span> cycles</text:p>'
    )
    document = folder.read("a.odt", open_document("text", body, style)).only
    assert document.text == "# Load\n\n10^6 cycles\n\n[Comment by Ann: Sure?]"


def test_opendocument_slides_are_pages(folder):
    slide = "<draw:page><draw:frame><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame></draw:page>"  # noqa: E501
    file = open_document("presentation", "".join(map(slide.format, ["One", "", "Three"])))
    pages = folder.read("a.odp", file).only.text.split(PAGE_BREAK)
    assert [page.strip() for page in pages] == ["One", "", "Three"]


RTF = rb"{\rtf1\ansi{\header Draft\par}Caf\'e9 10{\super 6} {\deleted 9}{\*\annotation Why?}\par}"


@pytest.mark.parametrize("name", ["a.rtf", "a.doc"])
def test_rtf_is_read_under_either_name_and_says_what_it_left_out(folder, name):
    read = folder.read(name, RTF)
    assert read.only.text == "Café 10^6 ~~9~~[1]\n\n1. Comment: Why?"
    assert read.notes[0].startswith("Its page headers and footers were not read.")


def test_a_web_page_saved_as_doc_is_read(folder):
    assert folder.read("a.doc", "<html><p>Rent is due.").only.text == "Rent is due."


def test_a_book_is_read_in_the_order_of_its_spine(folder):
    page = '<html xmlns="http://www.w3.org/1999/xhtml"><body>{}</body></html>'
    items = "".join(
        f'<item id="{x}" href="{x}.xhtml" media-type="application/xhtml+xml"/>' for x in "ab"
    )
    book = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'  # noqa: E501
        '<rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
        "book.opf": '<package xmlns="http://www.idpf.org/2007/opf">'
        '<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>Loads</dc:title>'
        f"<dc:date>2020-05-01</dc:date></metadata><manifest>{items}</manifest>"
        '<spine><itemref idref="b"/><itemref idref="a"/></spine></package>',
        "a.xhtml": page.format("<p>10<sup>6</sup></p>"),
        "b.xhtml": page.format("<h2>First</h2>"),
    }
    document = folder.read("a.epub", zipped(book)).only
    assert (document.title, document.published) == ("Loads", "2020-05-01")
    assert document.text.endswith("## First\n\n10^6")
