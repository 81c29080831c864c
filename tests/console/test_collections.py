"""Questions and reviews over several collections."""

from playwright.sync_api import expect

from tests.console.test_review import add_column
from tests.fixtures.console import COUNTS, on_both_hosts
from tests.fixtures.model import run
from tests.fixtures.reading import reads


def second_collection(console, documents):
    name = f"{console.collection}-2"
    console.host.post(
        f"/v1/collections/{name}/documents", {"documents": documents}
    ).raise_for_status()
    console.key = console.host.new_key(collections=[console.collection, name])
    return name


def choose_also(console, name):
    console.page.get_by_text("Add a collection").click()
    console.field(name).check()
    console.shows("1 more")
    console.page.keyboard.press("Escape")


@on_both_hosts
def test_documents_of_one_id_in_two_collections_open_apart_and_their_program_is_saved(
    console,
):
    page = console.page
    other = second_collection(console, [COUNTS[0] | {"text": "Counted: 4 herons"}])
    code = 'emit([{"n": 1, "source": d["cite_as"], "quote": "herons"} for d in scan("herons")])'
    console.model.script(run(code), f"Four [{other}:{COUNTS[0]['url']}].")
    console.open()
    choose_also(console, other)
    console.ask("How many herons?")
    console.shows(f"{console.collection} and {other}")
    console.button("Source 1 Survey of herons").first.click()
    expect(console.source).to_contain_text("4 herons")
    for row, words in enumerate(("9 herons", "4 herons")):
        console.column(1).nth(row).click()
        expect(console.source.locator(".prose")).to_contain_text(words)
    console.button("Save program").click()
    console.ask("both", "Name")
    page.get_by_role("link", name="Open the program").click()
    console.button("Run and compare").click()
    console.shows("No row was added, changed or removed")


@on_both_hosts
def test_a_review_over_two_collections_keeps_their_rows_and_verdicts_apart(console):
    other = second_collection(console, [{"id": "herons", "text": "The rent is 40 pounds a month."}])
    console.model.script(otherwise=reads)
    console.open("/#/review")
    choose_also(console, other)
    console.button("Start a review").click()
    add_column(console, "Rent", "What is the rent?", "Whole number")
    expect(console.column(2)).to_have_text([console.collection] * 3 + [other])
    expect(console.column(3)).to_have_text(["Not stated"] * 3 + ["40"])
    console.column(3).last.click()
    expect(console.source.locator("mark")).to_contain_text("40 pounds")
    with console.page.expect_response(lambda reply: reply.request.method == "PUT"):
        console.page.get_by_role("button", name="Confirm").click()
    console.page.reload()
    expect(console.column(3).last.get_by_label("Confirmed")).to_be_visible()
    console.shows("1 of 4 cells checked")
