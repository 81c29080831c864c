from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from sac_sdk.errors import SacError
from tests.fixtures.office import open_document, saved, workbook

SAVED = Path(__file__).parent / "saved_by_libreoffice"
DEPOTS = [["Depot", "Pallets"], ["Alder", 10], ["Birch", 20]]
DRIVERS = [["Driver", "Age"], ["Ann", 41], ["Bo", 52]]


def as_csv(rows):
    return "\n".join(",".join("" if x is None else str(x) for x in row) for row in rows)


def test_each_row_under_a_merged_cell_has_its_value_and_a_merged_title_is_no_header(folder):
    rows = [
        ["Stock"],
        ["Region", "Depot", "N"],
        ["North", "A", 1],
        [None, "B", 2],
        ["Shut", None, 3],
    ]
    read = folder.read("a.xlsx", workbook(rows, merged=["A1:C1", "A3:A4", "A5:B5"]))
    assert read.column("region") == ["North", "North", "Shut"]
    assert read.column("depot") == ["A", "B", "Shut"]


@pytest.mark.parametrize("how", ["merged", "plain", "csv"])
@pytest.mark.parametrize("years", [(2023, 2024), ("Old", "New")])
def test_a_header_of_two_rows_keeps_both(folder, how, years):
    rows = [
        ["Depot", years[0], None, years[1], None],
        [None, "In", "Out", "In", "Out"],
        ["Alder", 1, 2, 3, 4],
        ["Birch", 5, 6, 7, 8],
    ]
    content = workbook(rows, merged=["A1:A2", "B1:C1", "D1:E1"] if how == "merged" else [])
    read = folder.read("a.csv", as_csv(rows)) if how == "csv" else folder.read("a.xlsx", content)
    names = [f"{year}_{way}".lower() for year in years for way in ("in", "out")]
    assert read.documents[0].fields == {
        "depot": "Alder",
        **dict(zip(names, range(1, 5), strict=True)),
    }
    assert not read.notes


LAYOUTS = {
    "below": [*DEPOTS, [], *DRIVERS],
    "below, titled": [*DEPOTS, [], ["Staff"], *DRIVERS],
    "beside": [[*a, None, None, *b] for a, b in zip(DEPOTS, DRIVERS, strict=True)],
    "beside and lower": [
        DEPOTS[0],
        *([*a, None, *b] for a, b in zip([*DEPOTS[1:], [None] * 2], DRIVERS, strict=True)),
    ],
    "corner to corner": [*DEPOTS, *([None, None, *row] for row in DRIVERS)],
}


@pytest.mark.parametrize("rows", LAYOUTS.values(), ids=LAYOUTS)
def test_two_tables_on_a_sheet_stay_two(folder, rows):
    read = folder.read("a.xlsx", workbook(rows))
    assert read.column("pallets") == [10, 20, None, None]
    assert read.column("age") == [None, None, 41, 52]
    assert [table[0] for table in read.column("table")] == ["1", "1", "2", "2"]


def test_two_tables_in_a_csv_stay_two_and_keep_their_titles(folder):
    read = folder.read("a.csv", as_csv(LAYOUTS["below, titled"]))
    assert read.documents[-1].fields == {"table": "2: Staff", "driver": "Bo", "age": 52}


def test_tables_of_words_are_told_apart_by_a_bold_header_and_else_the_doubt_is_said(folder):
    rows = [["Depot", "Town"], ["Alder", "Leeds"], [], ["Driver", "Shift"], ["Ann", "Late"]]
    assert folder.read("a.xlsx", workbook(rows, bold=[1, 4])).column("shift") == [None, "Late"]
    assert "was read as more of the same table" in folder.read("b.xlsx", workbook(rows)).notes[-1]


def test_a_reports_author_and_date_are_no_table(folder):
    rows = [
        ["Report", "Stock"],
        ["By", "Ann"],
        ["Year", 2024],
        [],
        *([*x, "c", "d"] for x in DEPOTS),
    ]
    rows[4][2:] = ["Size", "Kind"]
    assert folder.read("a.xlsx", workbook(rows, bold=[5])).column("pallets") == [10, 20]


@settings(max_examples=40, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from([7, 2024, "n/a", None])), min_size=2))
def test_empty_rows_within_a_table_cost_no_record(folder, gaps_and_values):
    rows = [["Name", "Pallets"]]
    for number, (gap, value) in enumerate(gaps_and_values):
        rows += [*[[]] * gap, [f"Depot {number}", value]]
    read = folder.read("a.csv", as_csv(rows))
    assert read.column("name") == [f"Depot {n}" for n in range(len(gaps_and_values))]


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.075, "0.0%", "7.5%"),
        (0.125, "0%", "13%"),
        (1200, '"$"#,##0', "$1,200"),
        (-3.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "-$3.50"),
        (900, "#,##0.00\\ [$€-407];[Red]-#,##0.00\\ [$€-407]", "900.00 €"),
        (2.5, '0.0# "kg"', "2.5 kg"),
        (2.5, 'General" h"', "2.5 h"),
        (1_500_000, '0.0,,"M"', "1.5M"),
        (1234.567, "#,##0.00", "1234.567"),
        (1234, "0.00E+00", "1234"),
    ],
)
def test_the_text_has_a_number_as_it_is_shown_and_the_field_has_its_value(
    folder, value, code, text
):
    content = workbook([["Loan", "Sum"], ["A", value]], formats={"B2": code})
    document = folder.read("a.xlsx", content).only
    assert (document.text, document.fields["sum"]) == (f"loan: A\nsum: {text}", value)


def test_a_workbook_of_one_cell_is_a_document(folder):
    assert folder.read("a.xlsx", workbook([["Closed"]])).only.text == "# Sheet\n\nClosed"


def ods(*rows):
    body = "".join(f"<table:table-row {row}</table:table-row>" for row in rows)
    return open_document("spreadsheet", f'<table:table table:name="S">{body}</table:table>')


def cell(text, attributes=""):
    return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"


def test_an_opendocument_sheet_is_read_as_a_workbook_is(folder):
    rate = cell("7.5%", 'office:value-type="percentage" office:value="0.075"')
    day = cell("5/3/24", 'office:value-type="date" office:date-value="2024-03-05"')
    content = ods(
        ">" + cell("Region") + cell("Rate") + cell("Due"),
        ">" + cell("North", 'table:number-rows-spanned="2"') + rate + day,
        "><table:covered-table-cell/>" + rate,
        'table:number-rows-repeated="999999"><table:table-cell table:number-columns-repeated="9"/>',
    )
    first, second = folder.read("a.ods", content).documents
    assert first.text == "region: North\nrate: 7.5%\ndue: 2024-03-05"
    assert second.fields == {"region": "North", "rate": 0.075}


def marked_workbook():
    struck, raised = InlineFont(strike=True), InlineFont(vertAlign="superscript")
    book = openpyxl.Workbook()
    for row in [
        ["Url", "Price", CellRichText("Dose m", TextBlock(raised, "2")), "Note"],
        ["https://a.example/", 90, CellRichText("10", TextBlock(raised, "3")), "gone"],
        ["https://b.example/", 80, "low", CellRichText("was ", TextBlock(struck, "5 €"), " 4 €")],
        ["https://c.example/", 70, CellRichText("1", TextBlock(raised, "st")), "new"],
    ]:
        book.active.append(row)
    book.active["D4"] = CellRichText("old", TextBlock(InlineFont(strike=False), " new"))
    for name in ("A2", "B2", "D2", "D4"):
        book.active[name].font = Font(strike=True)
    book.active["B2"].number_format = '"$"0'
    return saved(book)


@pytest.mark.parametrize("copy", [None, "marked.xlsx", "marked.xls", "marked.ods"])
def test_struck_and_raised_text_is_marked_and_a_struck_number_is_no_value(folder, copy):
    """The copies are `marked_workbook` after `soffice --convert-to`."""
    content = (SAVED / copy).read_bytes() if copy else marked_workbook()
    read = folder.read(copy or "a.xlsx", content)
    assert read.column("price") == [None, 80, 70]
    assert "price: ~~$90~~\n" in read.documents[0].text
    assert read.documents[0].url == "https://a.example/"
    assert read.column("dose_m2") == ["10^3", "low", "1st"]
    assert read.column("note") == ["~~gone~~", "was ~~5 €~~ 4 €", "~~old~~ new"]


def test_an_opendocument_cell_is_struck_by_the_style_of_its_column(folder):
    line = '<style:text-properties style:text-line-through-style="solid"/>'
    column = '<table:table-column table:default-cell-style-name="x"/>'
    rows = f"<table:table-row>{cell('Shut')}</table:table-row>"
    body = f'<table:table table:name="S">{column}{rows}</table:table>'
    content = open_document(
        "spreadsheet", body, f'<style:style style:name="x">{line}</style:style>'
    )
    assert folder.read("a.ods", content).only.text == "# S\n\n~~Shut~~"


def test_a_cell_repeated_without_end_is_refused(folder):
    row = 'table:number-rows-repeated="1000000">' + cell("x", 'table:number-columns-repeated="999"')
    with pytest.raises(SacError, match="over 5,000,000 merged or repeated cells"):
        folder.read("a.ods", ods(row))


def test_an_export_that_is_only_named_xls_is_read(folder):
    assert folder.read("a.xls", as_csv(DEPOTS).replace(",", "\t")).column("pallets") == [10, 20]
    assert folder.read("b.xls", workbook(DEPOTS)).column("pallets") == [10, 20]
    assert "| a | b |" in folder.read("c.xls", "<table><tr><td>a<td>b</table>").only.text
