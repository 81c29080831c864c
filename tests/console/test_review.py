"""The review grid: columns, their cost, coverage and verdicts. The reader is scripted."""

import io
import re
import threading

import openpyxl
from msgspec.structs import replace
from playwright.sync_api import expect

from sac_agent.limits import EXTRACT_BATCH
from tests.fixtures.console import TABULATE, on_both_hosts
from tests.fixtures.printed import pdf_of
from tests.fixtures.reading import letter, messages, reads

MARKUP = "<img src=x onerror=alert(1)> \"'\\"


def put_letters(console, letters):
    console.put([{"id": one.id, "title": one.title, "text": one.text} for one in letters])


def start(console, letters, words=""):
    """A review of these letters alone, with no column yet."""
    console.host.send("DELETE", f"/v1/collections/{console.collection}").raise_for_status()
    put_letters(console, letters)
    console.model.script(otherwise=reads)
    console.open("/#/review")
    console.field("Only those with these words").fill(words)
    console.button("Start a review").click()


def describe_column(console, heading, question, kind="Text"):
    console.button("Add column").click()
    console.field("Question").fill(question)
    console.field("Heading").fill(heading)
    console.page.get_by_role("dialog").get_by_role("combobox").select_option(label=kind)
    console.shows(re.compile(r"About [\d,]+ tokens for \d+ document"))


def add_column(console, *column):
    describe_column(console, *column)
    console.button("Run on all").click()
    console.button(column[0]).wait_for()
    console.shows(re.compile("(Full|Partial) coverage"))


def documents_read(console):
    requests, console.model.requests = console.model.requests, []
    return sorted(messages(request)[1].partition("\n")[0] for request in requests)


@on_both_hosts
def test_a_column_is_costed_tried_run_and_checked_and_a_new_file_costs_one_row(console):
    page = console.page
    leases = [replace(one := letter(n, 4), text=f"Lease. {one.text}") for n in range(7)]
    start(console, [*leases, letter(8, 4)], "lease")
    expect(console.column(1)).to_have_count(7)
    documents_read(console)
    describe_column(console, "Rent", "What is the rent?", "Whole number")
    assert documents_read(console) == []
    console.button("Try on 5").click()
    console.shows("This is a trial on 5 of 7 documents")
    assert len(documents_read(console)) == 5
    trial = console.host.get("/v1/runs", key=console.key).json()["runs"][0]
    assert trial["title"] == "Review: a trial on 5 documents, of Rent"
    console.button("Run on all").click()
    console.button("Run").click()
    rents = ["100", "Not stated", "102", "Not stated", "104", "Not stated", "106"]
    expect(console.column(2)).to_have_text(rents)
    console.shows("Full coverage")
    assert documents_read(console) == ["Letter 5", "Letter 6"]

    console.column(2).nth(2).click()
    expect(console.source.locator("mark")).to_have_text("The rent is 102 pounds a month.")
    page.get_by_role("button", name="Correct").click()
    with page.expect_response("**/verdicts"):
        console.ask("120", "Correct Rent")
    lease = pdf_of(["Lease"], ["The rent is 900 pounds a month."])
    console.host.upload("Mill.pdf", lease, console.collection)
    page.reload()
    expect(console.column(2).last).to_have_text("Not read yet")
    console.button("Bring it up to date").click()
    console.button("Run").click()
    console.shows("1 of 8 cells checked")
    expect(console.column(2)).to_have_text([*rents[:2], "120", *rents[3:], "900"])
    assert len(documents_read(console)) == 1

    console.column(2).last.click()
    console.button("Page").click()
    expect(page.get_by_alt_text("Page 2")).to_be_visible()
    expect(page.locator(".printed mark")).to_be_in_viewport()
    book = openpyxl.load_workbook(io.BytesIO(console.exported("Excel")))
    assert [row[1] for row in book["Table"].values][3::5] == [120, 900]
    assert list(book["Verdicts"].values)[1][2:6] == ("Rent", "corrected", 102, 120)


def test_cells_fill_while_the_reader_works_and_a_stopped_review_goes_on(console):
    console.page.set_viewport_size({"width": 1280, "height": 1400})
    release, half = threading.Event(), EXTRACT_BATCH // 2
    cells = [cell for n in range(half + 1) for cell in (str(100 + 2 * n), "Not stated")]
    start(console, [letter(n, 4) for n in range(EXTRACT_BATCH + 2)])
    console.model.script(
        *[reads] * EXTRACT_BATCH, otherwise=lambda sent: release.wait(60) and reads(sent)
    )
    describe_column(console, "Rent", "What is the rent?", "Whole number")
    try:
        console.button("Run on all").click()
        expect(console.column(2)).to_have_text([*cells[:-2], "", ""])
        expect(console.page.get_by_label("Being read")).to_have_count(2)
        with console.page.expect_response("**/cancel"):
            console.button("Stop").click()
    finally:
        release.set()
    console.shows("This review is cancelled")
    console.button("Run again").click()
    console.button("Run").click()
    console.shows("Full coverage")
    expect(console.column(2)).to_have_text(cells)
    assert documents_read(console).count("Letter 0") == 1


def test_a_partial_reading_says_what_it_may_miss_and_can_read_on_or_read_everything(console):
    start(console, [letter(n) for n in range(60)])
    add_column(console, "Leak", "When did the roof leak?")
    coverage = console.page.get_by_role("group", name="Coverage")
    expect(coverage).to_contain_text(re.compile(r"\d% of the text was read, and probably \d"))
    expect(console.column(2).nth(1)).to_have_text("Not found")
    console.column(2).nth(1).click()
    console.shows("No answer was in the part that was read")
    before = coverage.text_content()
    console.button("Read on").click()
    console.button("Read").click()
    expect(coverage).not_to_have_text(before)
    console.button("Read everything").click()
    console.shows(re.compile(r"About [\d,]+ tokens"))
    console.button("Read").click()
    console.shows("Full coverage")
    expect(console.column(2).nth(1)).to_have_text("Not stated")


def test_the_keyboard_alone_steps_through_the_unchecked_cells(console):
    page, keys = console.page, console.page.keyboard
    start(console, [letter(n, 4) for n in (0, 1)])
    expect(console.button("Add column")).to_be_focused()
    keys.press("Enter")
    for typed in ("What is the rent?", "Rent", "W"):
        keys.type(typed)
        keys.press("Tab")
    console.shows("tokens for 2 documents")
    page.route("**/verdicts", lambda route: None)
    keys.press("Tab")
    keys.press("Enter")
    expect(console.column(2)).to_have_text(["100", "Not stated"])
    console.shows("Full coverage")
    keys.press("n")  # before the cells can be judged
    console.shows("once the table is ready")
    page.unroute_all()
    expect(console.source.locator("mark")).to_contain_text("100 pounds")
    keys.press("c")
    console.shows("The whole document was read")
    keys.press("e")
    keys.type("75\n")
    console.shows("No cell that is shown is waiting to be checked")
    expect(page.get_by_role("grid")).to_be_focused()
    keys.press("ArrowUp")
    with page.expect_response(lambda reply: reply.request.method == "DELETE"):
        keys.press("u")
    page.reload()
    console.shows("1 of 2 cells checked")
    console.field("Show").select_option("Corrected")
    expect(console.column(2)).to_have_text(["75"])


@on_both_hosts
def test_a_verdict_that_was_not_saved_is_taken_back_and_a_reader_is_offered_none(console):
    console.open_run()
    console.page.route(
        "**/verdicts",
        lambda route: route.abort() if route.request.method == "PUT" else route.continue_(),
    )
    console.column(1).first.click()
    console.page.get_by_role("button", name="Confirm").click()
    console.shows("Not saved")
    expect(console.page.get_by_label("Confirmed")).to_have_count(0)
    console.button("Sign out").click()
    console.key = console.host.new_key(collections=[console.collection], read_only=True)
    console.open_run()
    console.column(1).first.click()
    expect(console.source.locator("mark")).to_be_visible()
    expect(console.page.get_by_role("button", name="Confirm")).to_have_count(0)


@on_both_hosts
def test_a_key_with_a_filter_sees_and_gives_verdicts_on_its_own_documents_alone(console):
    run = console.host.run(TABULATE, key=console.key)["id"]
    for row in (0, 2):
        verdict = {"row": row, "column": "n", "verdict": "corrected", "value": 70 + row}
        console.host.send("PUT", f"/v1/runs/{run}/verdicts", verdict).raise_for_status()
    scope = {"url_prefix": "https://river.example/voles"}
    console.key = console.host.new_key(collections=[console.collection], scope=scope, name="Ann")
    console.open_run()
    expect(console.column(2)).to_have_text(["72"])
    console.column(1).click()
    with console.page.expect_response(lambda reply: reply.request.method == "PUT"):
        console.page.get_by_role("button", name="Confirm").click()
    given = console.host.get(f"/v1/runs/{run}/verdicts").json()["verdicts"]
    assert [(each["row"], each["column"]) for each in given if each["by"] == "Ann"] == [
        (2, "animal")
    ]
    console.page.goto(f"{console.host.url}/#/runs/{run}")
    console.shows("No run has that id")


def test_a_column_is_changed_and_removed_on_a_phone_and_its_words_stay_text(console):
    page = console.page
    page.set_viewport_size({"width": 340, "height": 640})
    start(console, [letter(0, 4)])
    add_column(console, MARKUP, "What is the rent?")
    add_column(console, "Leak", "When did the roof leak?")
    console.button("Change Leak").click()
    console.field("Heading").fill(MARKUP)
    console.shows("Another column has that heading")
    console.field("Heading").fill("source")
    console.shows("cannot be called")
    console.field("Heading").fill("Document")
    console.shows("Another column has that heading")
    console.button("Remove").click()
    expect(page.get_by_role("columnheader")).to_have_text(["Document", MARKUP])
    expect(console.column(2)).to_have_text("100")
    console.column(2).click()
    expect(console.source.locator("mark")).to_be_in_viewport()
    expect(page.locator("main img")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.get_by_role("region", name="Earlier reviews").get_by_role("link")).to_have_count(3)
