import pytest

from sac_sdk.documents import PAGE_BREAK
from tests.fixtures.ingest import pdf, typeset

TABLE = "| Item | Fee |\n| --- | --- |\n| Parking | 40 |"


def text_of(folder, *pages, **parts):
    return folder.read("a.pdf", pdf(*pages, **parts)).only.text


def grid(*rows, width=120):
    """A ruled table. A cell with line breaks has several lines."""
    drawn, top = "", 700
    for row in rows:
        height = 8 + 12 * max(cell.count("\n") + 1 for cell in row)
        for n, cell in enumerate(row):
            drawn += f"{70 + n * width} {top - height} {width} {height} re S\n"
            for at, line in enumerate(cell.splitlines()):
                drawn += typeset(line, 74 + n * width, top - 14 - 12 * at)
        top -= height
    return drawn


def body(table):
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in table.splitlines()[2:]]


def prose(*lines):
    return "".join(typeset(line, y=700 - 12 * n) for n, line in enumerate(lines))


def test_a_pdf_keeps_its_headings_tables_columns_and_pages(folder):
    boxes = "".join(f"{x} {y} 100 20 re S\n" for x in (70, 170) for y in (600, 620))
    cells = [("Item", 75, 626), ("Fee", 175, 626), ("Parking", 75, 606), ("40", 175, 606)]
    columns = [("Left one", 72, 700), ("left two.", 72, 688), ("Right", 320, 700)]
    file = pdf(
        typeset("Rent", size=18) + typeset("It is due on the first day of each month.", y=670),
        "",
        boxes + "".join(typeset(*cell) for cell in cells) + typeset("After.", y=560),
        "".join(typeset(*line) for line in columns),
        info="/Title (The lease) /CreationDate (D:20240305120000Z)",
    )
    document = folder.read("a.pdf", file).only
    assert (document.title, document.published) == ("The lease", "2024-03-05")
    assert [page.strip() for page in document.text.split(PAGE_BREAK)] == [
        "# Rent\n\nIt is due on the first day of each month.",
        "",
        f"{TABLE}\n\nAfter.",
        "Left one\nleft two.\n\nRight",
    ]


def test_a_pdf_table_needs_no_rules_and_a_list_is_not_one(folder):
    def row(y, *cells):
        return "".join(typeset(cell, 72 + 120 * n, y) for n, cell in enumerate(cells) if cell)

    table = (
        row(700, "Item", "Terms", "Fee")
        + row(686, "Parking", "By the month,", "40")
        + row(674, "", "in advance")
        + row(660, "Storage", "", "15")
        + row(646, "After.")
    )
    contents = "".join(row(700 - 14 * n, f"{n}.", "A chapter", str(9 * n)) for n in (1, 2, 3))
    first, second = folder.read("a.pdf", pdf(table, contents)).only.text.split(PAGE_BREAK)
    assert first.strip() == (
        "| Item | Terms | Fee |\n| --- | --- | --- |\n"
        "| Parking | By the month, in advance | 40 |\n| Storage |  | 15 |\n\nAfter."
    )
    assert "|" not in second


def test_pdf_rows_with_no_rule_between_them_stay_apart(folder):
    boxes = "".join(f"{x} 620 100 20 re S {x} 580 100 40 re S\n" for x in (70, 170))
    rows = {626: ("Item", "Fee"), 606: ("Parking", "40"), 590: ("Storage", "15")}
    cells = "".join(typeset(a, 75, y) + typeset(b, 175, y) for y, (a, b) in rows.items())
    assert folder.read("a.pdf", pdf(boxes + cells)).only.text == f"{TABLE}\n| Storage | 15 |"


def test_a_raised_digit_in_a_pdf_does_not_change_its_number(folder):
    page = "BT /F 10 Tf 72 700 Td (It costs 10) Tj /F 6 Tf 45.6 4 Td (3) Tj ET"
    assert folder.read("a.pdf", pdf(page)).only.text == "It costs 10³"


def test_a_blank_cover_still_counts_as_page_one(folder):
    assert folder.read("a.pdf", pdf("", typeset("Two"))).only.text.count(PAGE_BREAK) == 1


@pytest.mark.parametrize(
    ("row", "rows"),
    [
        (["North", "Road\nAir", "12\n30"], [["North", "Road", "12"], ["North", "Air", "30"]]),
        (["North", "Road\nAir", "Yes\nNo"], [["North", "Road", "Yes"], ["North", "Air", "No"]]),
        (
            ["Ann\nBo", "Road\nAir", "$1.50\n$2 each"],
            [["Ann", "Road", "$1.50"], ["Bo", "Air", "$2 each"]],
        ),
        (["A long name that\nwraps", "Road", "12"], [["A long name that wraps", "Road", "12"]]),
        (
            ["The tenant pays all the\nrent", "The landlord mends the\nroof", "12"],
            [["The tenant pays all the rent", "The landlord mends the roof", "12"]],
        ),
        (["Terms", "* One\n* Two", "* Six\n* Ten"], [["Terms", "* One * Two", "* Six * Ten"]]),
        (["Mutual indem-\nnification", "Road", "1"], [["Mutual indemnification", "Road", "1"]]),
    ],
)
def test_a_tall_cell_is_several_rows_unless_its_text_only_wraps(folder, row, rows):
    assert body(text_of(folder, grid(["Zone", "Service", "Price"], row))) == rows


def test_a_table_with_no_rules_at_its_sides_keeps_its_outer_columns(folder):
    rules = "".join(f"70 {y} m 270 {y} l S\n" for y in (640, 620, 600)) + "170 600 m 170 640 l S\n"
    cells = [("Item", 75, 626), ("Fee", 175, 626), ("Parking", 75, 606), ("40", 175, 606)]
    assert text_of(folder, rules + "".join(typeset(*cell) for cell in cells)) == TABLE


def test_rules_around_part_of_a_table_do_not_cut_its_rows(folder):
    rows = {686: ("Item", "Fee", "2023"), 666: ("Parking", "40", "41")}
    cells = [typeset(x, 74 + 120 * n, y) for y, row in rows.items() for n, x in enumerate(row)]
    text = text_of(folder, grid(["", ""], ["", ""]) + "".join(cells))
    assert text.splitlines()[-1] == "Parking 40 41"


@pytest.mark.parametrize("turn", ["0 1 -1 0 792 0", "-1 0 0 -1 612 792", "0 -1 1 0 0 612"])
def test_a_page_that_is_drawn_sideways_is_read_upright(folder, turn):
    assert text_of(folder, f"{turn} cm " + grid(["Item", "Fee"], ["Parking", "40"])) == TABLE


@pytest.mark.parametrize("mirror", ["-1 0 0 1 612 0", "0 1 1 0 -200 0", "0 -1 -1 0 792 612"])
def test_a_mirrored_line_keeps_its_order(folder, mirror):
    assert (
        text_of(folder, f"{mirror} cm {typeset('Rent is')}{typeset('due.', 108)}") == "Rent is due."
    )


def test_letter_spacing_neither_parts_digits_nor_joins_cells(folder):
    table = grid(["Closes", "Left", "Right"], ["", "", ""])
    spaced = "BT /F 10 Tf 2 Tc 74 666 Td (03/25/2016) Tj 115 Tc 120 0 Td (79) Tj ET"
    assert body(text_of(folder, table + spaced)) == [["03/25/2016", "7", "9"]]


def test_what_is_printed_twice_for_boldness_is_read_once(folder):
    page = grid(["Item", "Fee"], ["Parking", "40"]) + "".join(
        typeset(f"Line {n} of all", y=600 - 12 * n) for n in range(9)
    )
    assert text_of(folder, f"{page} 1 0 0 1 0.3 0 cm {page}") == text_of(folder, page)


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (["an indem-", "nity, due"], "an indemnity, due"),
        (["an indem- ", "nity"], "an indemnity"),
        (["AN INDEM-", "NITY"], "AN INDEMNITY"),
        (["a third-party and a third-", "party claim"], "a third-party and a third-party claim"),
        (["a party, a third, a third-", "party claim"], "a party, a third, a third-party claim"),
        (["an end-of-", "term fee"], "an end-of-term fee"),
        (["a non-", "exclusive right"], "a non-exclusive right"),
        (["the Anglo-", "French deal"], "the Anglo-French deal"),
        (["both pre-", "and post-tax"], "both pre-\nand post-tax"),
        (["pages 10-", "12"], "pages 10-\n12"),
    ],
)
def test_a_word_that_a_line_cuts_is_whole_again(folder, lines, text):
    assert text_of(folder, prose(*lines)) == text


def test_a_word_that_a_page_cuts_is_whole_on_the_first(folder):
    pages = text_of(folder, typeset("an indem-"), typeset("nity is due")).split(PAGE_BREAK)
    assert [page.strip() for page in pages] == ["an indemnity", "is due"]


@pytest.mark.parametrize(
    "title",
    [
        *(r"\(anonymous\)", "Untitled Document", "Document1", "PowerPoint Presentation", "Slide 1"),
        *("Microsoft Word - a", "my notes.docx", "unspecified", "Unbenannt-1", "0001", " "),
    ],
)
def test_a_placeholder_title_gives_way_to_the_first_heading(folder, title):
    page = typeset("Ferry notice", size=18) + typeset("The ferry stops in March each year.", y=670)
    assert folder.read("a.pdf", pdf(page, info=f"/Title ({title})")).only.title == "Ferry notice"


def test_values_in_a_form_stand_beside_their_labels(folder):
    page = typeset("Name:") + typeset("Town:", 300) + typeset("Insured", 90, 670)
    page += typeset("Plan:", y=640) + typeset("Remarks", y=600)
    fields = [
        "/FT /Tx /T (a) /V (Harbour Mills) /Rect [110 696 290 712]",
        "/FT /Tx /T (b) /V <FEFF004B00F6006C006E> /Rect [340 696 500 712]",
        "/FT /Btn /T (c) /V /Yes /AS /Yes /AP << /N << /Yes 3 0 R >> >> /Rect [72 668 84 680]",
        "/FT /Ch /Ff 131072 /T (d) /V (g) /Opt [[(s) (Tin)] [(g) (Gold)]] /Rect [99 636 290 652]",
        "/FT /Tx /T (e) /V (None so far) /Rect [72 540 500 594]",
        "/FT /Tx /T (Total) /V (4200) /Rect [400 100 500 120]",
        "/FT /Tx /F 2 /T (hidden) /V (secret) /Rect [400 200 500 220]",
    ]
    annotations = [f"/Subtype /Widget {field}" for field in fields]
    annotations += ["/Subtype /Text /Contents (Check this) /Rect [0 0 9 9]"]
    assert text_of(folder, page, annotations=annotations).split("\n\n") == [
        *("Name: Harbour Mills Town: Köln", "☒ Insured", "Plan: Gold", "Remarks None so far"),
        *("Total: 4200", "[Comment: Check this]"),
    ]


def test_a_value_in_a_ruled_form_is_in_its_cell(folder):
    field = "/Subtype /Widget /FT /Tx /T (a) /V (40) /Rect [192 662 308 678]"
    assert text_of(folder, grid(["Item", "Fee"], ["Parking", ""]), annotations=[field]) == TABLE
