import csv
import datetime
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sac_ingest import limits
from sac_ingest.records import table
from sac_sdk.errors import SacError

CLEAN = "code,unit_price,date\n007,1234.5,2024-01-31\n8,-2,2024-02-03\n"
AS_SAVED = {
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": "code;unit_price;date\n007;1.234,5;31.01.2024\n8;-2;03.02.2024\n",
    "tabs": CLEAN.replace(",", "\t"),
    "Excel's hint": "sep=|\n" + CLEAN.replace(",", "|"),
    "title": "Prices, north,,\nExported:,2024-05-01,\n\n" + CLEAN,
    "comments": "# Exported, by us\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "header": CLEAN.replace("code,unit_price,date", "CODE , Unit Price,Date"),
    "last separator": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,1232.5,\n",
    "American": 'code,unit_price,date\n007,"1,234.5",1/31/2024\n8,(2),2/3/2024\n',
    "British": "code,unit_price,date\n007,1234.5,31/01/2024\n8,−2,03/02/2024\n",
    "month names": 'code,unit_price,date\n007,1234.5,"January 31st, 2024"\n8,2-,3-Feb-24\n',
}


@pytest.mark.parametrize("content", [CLEAN, *AS_SAVED.values()], ids=["clean", *AS_SAVED])
def test_a_table_gives_the_same_documents_however_it_was_saved(folder, content):
    read = folder.read("a.CSV", content)
    assert [document.fields for document in read.documents] == [
        {"code": "007", "unit_price": 1234.5, "date": "2024-01-31"},
        {"code": "8", "unit_price": -2, "date": "2024-02-03"},
    ]
    assert read.documents[0].text == "code: 007\nunit_price: 1234.5\ndate: 2024-01-31"
    assert read.documents[0].published == "2024-01-31"
    assert not read.failures


@pytest.mark.parametrize("room", [0, 1_000])
def test_a_table_too_large_to_keep_in_memory_gives_the_same_documents(folder, monkeypatch, room):
    kept = folder.read("a.csv", AS_SAVED["totals"]).documents
    monkeypatch.setattr(table, "KEPT_BYTES", room)
    assert folder.read("a.csv", AS_SAVED["totals"]).documents == kept != []


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "2.50", "n/a", "#DIV/0!"], [1, 2.5, None, None]),
        (["TRUE", "false"], [True, False]),
        (["$1,200.50", "$3"], [1200.5, 3]),
        (["$1", "€1"], ["$1", "€1"]),
        (["12345678901234567890", "1"], ["12345678901234567890", "1"]),
        (["+4412345678", "+4412345679"], ["+4412345678", "+4412345679"]),
        (["+1.5", "-2.5"], [1.5, -2.5]),
        (["NA", "NO"], ["NA", "NO"]),
        (["1.2.10", "3.4.11"], ["1.2.10", "3.4.11"]),
        (["2024-03-05 10:00+01:00", "2024/03/06"], ["2024-03-05T09:00:00Z", "2024-03-06"]),
        (["2024-02-30", "2024-02-28"], ["2024-02-30", "2024-02-28"]),
    ],
)
def test_a_column_is_typed_by_all_of_its_cells(folder, cells, values):
    content = "key,value\n" + "".join(f'k,"{cell}"\n' for cell in cells)
    assert folder.read("a.csv", content).column("value") == values


def test_a_version_is_not_a_number(folder):
    assert folder.read("a.csv", "app,Version\na,1.10\nb,1.1").column("version") == ["1.10", "1.1"]


def test_a_stray_word_among_numbers_is_named_with_the_way_out(folder):
    read = folder.read("a.csv", "key,fee\na,1\nb,2\nc,about 3\n")
    assert read.column("fee") == ["1", "2", "about 3"]
    assert 'line 4 has "about 3". Pass --column fee=number' in read.notes[0]
    assert folder.read("a.csv", columns={"Fee": "number"}).column("fee") == [1, 2, None]


def test_an_ambiguous_date_is_refused_until_its_order_is_given(folder):
    with pytest.raises(SacError) as refused:
        folder.read("a.csv", "key,due\na,05/05/2024\nb,03/04/2024\n")
    assert str(refused.value) == (
        'Line 3, column "due": "03/04/2024" could be 2024-03-04 or 2024-04-03. '
        "Pass --date-order dmy or mdy."
    )
    assert folder.read("a.csv", date_order="dmy").column("due") == ["2024-05-05", "2024-04-03"]


def test_an_ambiguous_number_is_refused_unless_the_file_or_the_user_decides(folder):
    with pytest.raises(SacError, match=r'"1,234" could be 1234 or 1.234. Pass --decimal'):
        folder.read("a.csv", "key;fee\na;1,234\n")
    assert folder.read("a.csv", decimal="point").column("fee") == [1234]
    assert folder.read("b.csv", "tax;fee\n0,5;1,234\n").column("fee") == [1.234]


def test_what_is_left_out_of_a_table_is_said(folder):
    assert folder.read("a.csv", "Prices\n" + CLEAN + "Total,1232.5\n").notes == [
        'Left out, above the header: line 1 ("Prices").',
        'Left out, as a row of totals: line 5 ("Total 1232.5").',
    ]


def test_a_row_of_units_is_left_out_and_its_columns_stay_numbers(folder):
    read = folder.read("a.csv", "item,weight,price\n,[kg],$\nbolt,2,1.5\nnut,1,0.5\n")
    assert read.column("weight") == [2, 1]
    assert read.notes == ['Left out, as a row of units: line 2 ("[kg] $").']


def test_a_table_with_no_header_loses_no_row(folder):
    assert folder.read("a.csv", "a,1\nb,2\n").column("column_2") == [1, 2]


def test_a_header_below_too_many_titles_is_not_looked_for(folder):
    read = folder.read("a.csv", "Title\n" * (limits.ROWS_ABOVE_HEADER + 1) + CLEAN)
    assert "no header" in read.notes[-1]


def test_a_row_that_has_slipped_is_named_and_the_rest_go_in(folder):
    read = folder.read("a.csv", "name,fee,day\nAnn,1,Mon\nLee, Bo,2,Tue\nCy,3,Wed\n")
    assert read.column("fee") == [1, 3]
    assert read.failures[0].startswith("Line 3 has more cells than the header's 3.")


def test_an_open_quotation_mark_swallows_no_rows_in_silence(folder):
    with pytest.raises(SacError, match="starts on line 2"):
        folder.read("a.csv", 'a,b\n1,"x\n2,y\n')
    assert folder.read("a.tsv", 'a\tb\n1\t"x" said\n2\ty\n').column("b") == ['"x" said', "y"]


def test_columns_play_the_roles_that_they_are_given(folder):
    content = "Ref,Question,Answer,Site,Score\nq1,Why?,Because.,north,3\n"
    uses = {"ref": "id", "question": "text", "answer": "text"}
    document = folder.read("a.csv", content, columns=uses).only
    assert (document.id, document.text) == ("q1", "Why?\n\nBecause.")
    assert document.fields == {"ref": "q1", "record_site": "north", "record_score": 3}


def test_columns_past_the_limit_are_still_in_the_text(folder):
    read = folder.read("a.json", json.dumps({f"c{n}": n for n in range(limits.COLUMNS + 1)}))
    assert len(read.only.fields) == limits.COLUMNS
    assert read.only.text.endswith(f"c{limits.COLUMNS}: {limits.COLUMNS}")
    assert "columns are fields" in read.notes[0]


def test_a_workbook_gives_rows_from_each_table_and_keeps_its_notes(folder):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.title = "Read me"
    book.active.append(["Prices include tax."])
    for name in ("North", "South"):
        sheet = book.create_sheet(name)
        for row in [["Prices"], [], [None, "Code", "Fee", "Date", "Twice"]]:
            sheet.append(row)
        sheet.append([None, 7, 0.1 + 0.2, datetime.date(2024, 3, 5), "=C4*2"])
        sheet["B4"].number_format = "000"
    book.save(folder.path / "a.xlsx")
    read = folder.read("a.xlsx")
    north, south, notes = read.documents
    assert north.fields == {"sheet": "North", "code": "007", "fee": 0.3, "date": "2024-03-05"}
    assert south.fields["sheet"] == "South"
    assert notes.text == "# Read me\n\nPrices include tax."
    assert read.notes[0].startswith("2 formulas have no saved value")


def test_a_jsonl_record_that_is_a_document_already_is_kept_exactly(folder):
    record = {
        "id": "007",
        "url": "https://a.example/x?y=1#z",
        "title": " 2024-01-01 ",
        "text": "e\u0301 \r\n\0 ",
        "published": "2024-03-05",
    }
    document = folder.read("a.jsonl", json.dumps(record)).only
    assert {name: getattr(document, name) for name in record} == record
    assert document.fields == {}


def test_json_keeps_its_types_and_nesting_becomes_dotted_fields(folder):
    record = '{"zip": "123", "n": 1, "x": NaN, "by": {"name": "A"}, "to": [{"k": 1}, {"k": 2}]}'
    read = folder.read("a.json", f'{{"count": 1, "results": [{record}]}}')
    assert read.only.fields == {"zip": "123", "n": 1, "by.name": "A", "to.k": [1, 2]}
    assert read.only.text.endswith("by.name: A\nto[1]: k = 1\nto[2]: k = 2\nto.k: 1, 2")
    assert read.notes == ['Its records are under "results". Left out: count.']


def test_each_value_in_nested_lists_stays_with_its_object(folder):
    order = {"items": [{"sku": "a", "parts": [{"n": 1}, {"m": [2, 3]}]}, {"by": {"name": "B"}}]}
    text = folder.read("a.json", json.dumps([order | {"grid": [[1, 2], [3]]}])).only.text
    assert text.splitlines()[:6] == [
        "items[1]: sku = a",
        "items[1].parts[1]: n = 1",
        "items[1].parts[2]: m = 2, 3",
        "items[2]: by.name = B",
        "grid[1]: 1, 2",
        "grid[2]: 3",
    ]


def test_words_in_any_column_are_found(folder, ingester):
    ingester.ingest(
        folder.write("a.csv", "id,subject,body,fix\n1,Leak,Water,New gasket\n2,Fan,Noise,")
    )
    assert [hit["title"] for hit in ingester.search("gasket")] == ["Leak"]


def test_a_ready_document_keeps_its_text_and_unsearched_words_are_said(folder):
    read = folder.read("a.jsonl", '{"id": "1", "text": "Water", "fix": "New gasket"}')
    assert read.only.text == "Water"
    assert read.notes[0].startswith("Filters see fix, but search sees only titles and texts.")


def test_a_first_row_is_data_if_its_values_recur_and_the_user_may_say_either(folder):
    assert len(folder.read("a.csv", "Alder,open\nBirch,shut\nCedar,open").documents) == 3
    assert folder.read("a.csv", header=True).column("alder") == ["Birch", "Cedar"]
    doubtful = folder.read("b.csv", "Alder,North\nBirch,South")
    assert doubtful.notes == [
        "Its first row was taken as the header. If it is data, pass --no-header."
    ]
    assert folder.read("b.csv", header=False).column("column_1") == ["Alder", "Birch"]


def test_numbers_in_quotes_and_dates_as_numbers_are_pointed_out(folder):
    read = folder.read("a.json", '[{"fee": "1.50", "date": 45322}]')
    assert "Pass --column fee=number" in read.notes[0]
    assert "holds numbers, so it dates no document" in read.notes[1]
    assert folder.read("a.json", columns={"fee": "number"}).column("fee") == [1.5]


def test_dates_in_a_spelling_that_is_not_read_are_pointed_out(folder):
    (note,) = folder.read("a.csv", "name,date\na,15 März 2024\nb,2 août 2024\n").notes
    assert note.startswith('Column "date" holds words, so it dates no document.')


def test_json_records_may_stand_under_their_names(folder):
    read = folder.read("a.json", '{"a1": {"text": "x"}, "a2": {"text": "y"}}')
    assert [(one.fields["key"], one.text) for one in read.documents] == [("a1", "x"), ("a2", "y")]
    assert folder.read("b.json", '{"lessor": {"name": "x"}, "term": {"years": 2}}').only


def test_a_bad_line_is_named_and_the_rest_go_in(folder):
    deep = '{"a":' * (limits.NESTING + 1) + "1" + "}" * (limits.NESTING + 1)
    lines = ['{"text": "a"}', '{"text": ', "3", deep, "[" * 10**5, "", r'{"text": "\ud83d"}']
    read = folder.read("a.jsonl", "\n".join(lines))
    assert [document.text for document in read.documents] == ["a", "\ufffd"]
    assert [reason[:6] for reason in read.failures] == ["Line 2", "Line 3", "Line 4", "Line 5"]


def test_a_published_that_is_no_date_is_said_to_be_left_out(folder):
    read = folder.read("a.jsonl", '{"text": "a", "published": "soon"}')
    assert read.only.published is None
    assert 'line 1 has "soon"' in read.notes[0]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rows=st.lists(
        st.tuples(
            st.text('ab ,;|\t"\né', max_size=8).map(lambda text: f"x{text}x"),
            st.decimals(-(10**7), 10**7, places=2),
            st.dates(datetime.date(1950, 1, 1), datetime.date(2050, 1, 1)),
        ),
        min_size=1,
        max_size=5,
    ),
    separator=st.sampled_from(",;\t"),
    marks=st.sampled_from([",.", ".,", " ,"]),
    spelling=st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"]),
)
def test_any_table_comes_back_as_it_was_written(folder, rows, separator, marks, spelling):
    writer = csv.writer(saved := io.StringIO(), delimiter=separator)
    writer.writerow(["Note", "Amount", "Due"])
    for note, amount, due in rows:
        digits = f"{amount:,}".translate(str.maketrans(",.", marks))
        writer.writerow([note, digits, due.strftime(spelling)])
    assert [document.fields for document in folder.read("a.csv", saved.getvalue()).documents] == [
        {"note": note, "amount": float(amount), "due": due.isoformat()}
        for note, amount, due in rows
    ]
