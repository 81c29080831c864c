"""The table, its export, and a row's source."""

import json

import pytest
from playwright.sync_api import expect

from tests.fixtures.console import COUNTS, on_both_hosts

EVIDENCE = '"source": "herons", "quote": "9 herons"'


@on_both_hosts
def test_ten_thousand_rows_sort_filter_and_export_with_few_of_them_drawn(console):
    page = console.page
    row = f'{{"n": n, "kind": "k" + str(n % 100), "a \\"long\\"\\nnote": "é" * 40, {EVIDENCE}}}'
    run = console.open_run(f"emit([{row} for n in range(10_000)])")
    expect(page.get_by_role("grid")).to_have_attribute("aria-rowcount", "10001")
    assert page.get_by_role("row").count() < 60
    page.get_by_role("grid").press("End")
    expect(page.get_by_role("row", selected=True)).to_contain_text("9999")
    expect(page.get_by_role("row", selected=True)).to_be_in_viewport()

    console.button("n").dblclick()
    expect(console.column(1).first).to_have_text("9999")
    console.field("Filter").fill("kind:K42 herons")
    console.shows("100 of 10,000 rows")
    expect(console.column(1).first).to_have_text("9942")
    console.field("Filter").fill("stoat")
    console.shows("No row matches")

    def whole(kind):
        return console.host.get(f"/v1/runs/{run['id']}/rows?format={kind}").content

    assert console.exported("CSV") == whole("csv")
    if console.host.services:
        assert console.exported("JSON Lines") == whole("jsonl")
        assert json.loads(console.exported("JSON")) == json.loads(whole("json"))


def test_each_kind_of_value_is_shown_as_it_is_and_sorted_with_blanks_last(console):
    rows = [
        {"score": "0.5", "version": "v1.10", "id": 2**62 + 1, "constructor": ["a", "b"]},
        {"score": None, "version": "v1.9", "id": 0, "constructor": {"k": False}},
        {"score": "0.25", "version": "v1.2", "id": -1},
    ]
    console.open_run(f"emit([{{**row, {EVIDENCE}}} for row in {rows!r}])")
    expect(console.column(3)).to_have_text([str(2**62 + 1), "0", "-1"])
    expect(console.column(4)).to_have_text(["a, b", '{"k":false}', ""])
    for order in (["0.25", "0.5", ""], ["0.5", "0.25", ""], ["0.5", "", "0.25"]):
        console.button("score").click()
        expect(console.column(1)).to_have_text(order)
    console.button("version").click()
    expect(console.column(2)).to_have_text(["v1.2", "v1.9", "v1.10"])


def test_quotes_far_apart_in_a_long_document_are_each_brought_into_view(console):
    filler = "🦆 quack\n" * 6000
    text = f"Opening. {filler}A kingfisher dived.{filler}It rose with a minnow. {filler}"
    console.put([{"id": "diary", "text": text}])
    quotes = ["A kingfisher dived.", "It rose with a minnow."]
    console.open_run(f'emit([{{"bird": "wren", "source": "diary", "quote": {quotes}}}])')
    console.column(1).click()
    mark = console.source.locator("mark")
    for number, quote in enumerate(quotes, 1):
        expect(mark).to_have_js_property("textContent", quote)
        expect(mark).to_be_in_viewport()
        console.button(f"Quote {number} of 2").click()
    expect(console.source.get_by_role("term")).to_have_text("birdnot in the quote")
    expect(mark).to_have_text(quotes[0])
    for way in ("Read earlier", "Read earlier", "Read earlier", "Read on"):
        console.source.get_by_role("button", name=way).click()
        expect(console.source.locator("[aria-busy]")).to_have_count(0)
    shown = console.source.locator(".prose").text_content()
    assert len(shown) > 80_000 and text.startswith(shown)


def test_a_wide_table_draws_the_columns_that_scrolling_or_the_keyboard_brings_in(console):
    console.open_run(f'emit([{{**{{f"column {{n}}": n for n in range(1, 41)}}, {EVIDENCE}}}])')
    expect(console.column(1)).to_have_text("1")
    assert console.page.get_by_role("gridcell").count() < 15
    console.button("column 30").scroll_into_view_if_needed()
    console.column(30).click()
    heading = console.page.get_by_role("columnheader").nth(29)
    assert console.column(30).bounding_box()["x"] == heading.bounding_box()["x"]
    for _ in range(10):
        console.page.keyboard.press("ArrowRight")
    expect(console.page.locator("#chosen-cell")).to_have_text("40")
    expect(console.page.locator("#chosen-cell")).to_be_in_viewport()


def test_a_yes_or_no_is_told_from_a_flagged_value_and_a_computed_one_takes_a_verdict(console):
    rows = f"[{{'seen': True, {EVIDENCE}}}, {{'seen': 'often', {EVIDENCE}}}]"
    console.open_run(
        f"emit({rows} + [{{'seen': 19, 'source': ['herons', 'otters'], 'quote': None}}])"
    )
    expect(console.page.get_by_label("Flagged: the value")).to_have_count(1)
    console.column(1).last.click()
    with console.page.expect_response(lambda reply: reply.request.method == "PUT" and reply.ok):
        console.page.get_by_role("button", name="Confirm").click()
    console.field("Show").select_option("Judged yes or no")
    expect(console.column(1)).to_have_text(["true"])
    console.column(1).click()
    console.shows("Judged from its quote")


@pytest.mark.parametrize("fate", ["rewritten", "deleted"])
def test_a_quote_whose_document_has_since_changed_is_still_shown(console, fate):
    console.open_run()
    if fate == "rewritten":
        console.put([COUNTS[0] | {"text": "The count was withdrawn."}])
    else:
        console.host.send("DELETE", f"/v1/collections/{console.collection}").raise_for_status()
    console.column(1).first.click()
    console.shows("no longer says this" if fate == "rewritten" else "cannot be shown")
    expect(console.source.get_by_role("blockquote")).to_have_text("Counted: 9 herons")


def test_rows_that_could_not_be_read_are_said_to_be_missing_and_can_be_fetched_again(console):
    console.page.route("**/rows?*", lambda route: route.abort(), times=1)
    console.open_run(f'emit([{{"n": n, {EVIDENCE}}} for n in range(1500)])')
    console.shows("Not all rows were read")
    console.shows("1,000 of 1,500 rows")
    console.button("Try again").click()
    expect(console.page.get_by_role("grid")).to_have_attribute("aria-rowcount", "1501")


@on_both_hosts
def test_versions_amounts_and_dates_kept_as_text_sort_as_a_person_expects(console):
    ordered = {
        "fixed": ["1.2", "1.9", "1.10", "2.0"],
        "build": ["1.2.9", "1.2.10", "1.9", "1.10.0"],
        "fee": ["-5", "950", "1,200", "on request"],
        "price": ["$9.50", "$10.25", "$999", "$1,200.00"],
        "preis": ["0,25", "0,5", "950", "1.200,50"],
        "term": ["USD 30", "USD 950", "USD 1,200", "USD 10,000"],
        "signed": ["March 3, 2023", "1 December 2023", "Feb 9, 2024", "April 1, 2024"],
    }
    rows = [{name: values[n] for name, values in ordered.items()} for n in (2, 0, 3, 1)]
    console.open_run(f"emit([{{**row, {EVIDENCE}}} for row in {rows!r}])")
    for number, (name, values) in enumerate(ordered.items(), 1):
        console.button(name).click()
        expect(console.column(number)).to_have_text(values)


@on_both_hosts
def test_the_filter_ignores_accents_and_takes_phrases(console):
    names = ["Köln\n am Rhein", "Rhein am Köln", "Straße (b.c)", "Bach"]
    console.open_run(f"emit([{{'home town': name, {EVIDENCE}}} for name in {names!r}])")
    for typed, found in {
        "koln": names[:2],
        '"koln am"': names[:1],
        "“AM KÖLN”": names[1:2],
        '"home town":strasse': names[2:3],
        "(b.c": names[2:3],
    }.items():
        console.field("Filter").fill(typed)
        expect(console.column(1)).to_have_text(found)


@on_both_hosts
def test_each_cell_opens_its_own_quote_in_a_title_a_table_or_a_second_occurrence(console):
    text = (
        "Fee: 9 pounds.\n\f\n| Kind | Seen |\n|---|---|\n| 🦆 a \\| b | 4 |\n\nLate. Fee: 9 pounds."
    )
    fields = {"warden": "Ann"}
    console.put([{"id": "log", "title": "Log of the weir", "text": text, **fields}])
    second = {"text": "Fee: 9 pounds", "start": text.rindex("Fee")}
    quotes = {"place": "of the weir", "seen": "a \\| b | 4", "fee": second}
    row = {"place": "weir", "seen": 4, "fee": 9, "source": "log", "quote": quotes}
    console.open_run(f"emit([{row!r}])")
    console.column(1).click()
    expect(console.source.locator("h2 mark")).to_have_text("of the weir")
    expect(console.source.locator(".fields")).to_have_text("wardenAnn")
    expect(console.source.locator(".notice")).to_have_count(0)
    console.page.keyboard.press("ArrowRight")
    expect(console.source.locator("td:has(mark)")).to_have_text(["🦆 a | b", "4"])
    console.page.keyboard.press("ArrowRight")
    expect(console.source.locator("p:has(mark)")).to_have_text("Late. Fee: 9 pounds.")


def test_what_a_run_lacks_stands_above_its_table(console):
    rows = f"[{{'n': 9, {EVIDENCE}}}, {{'n': 1, 'source': 'voles', 'quote': 'one stoat'}}]"
    run = console.host.run(f"emit({rows})", key=console.key)
    console.open(f"/#/runs/{run['id']}")
    results = console.page.get_by_role("region", name="Results")
    expect(results).to_contain_text(run["shortfalls"][0]["message"].splitlines()[0][:100])
    expect(console.button("Resume")).to_have_count(0)
