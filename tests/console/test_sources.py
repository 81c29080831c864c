"""Questions over the web, and over several collections."""

import pytest
from playwright.sync_api import expect

from tests.console.test_review import add_column
from tests.fixtures.api import serving
from tests.fixtures.console import COUNTS, watched
from tests.fixtures.model import run
from tests.fixtures.reading import reads

URL = "http://weir.example/levels"
PROGRAM = """
[page] = web_fetch(web_search("weir levels", k=1))
emit([{"level": 2, "source": page["url"], "quote": "stood at 2 metres"}])
"""


@pytest.fixture
def web_console(chromium, tmp_path, model_server, web):
    environment = model_server.environment | web.environment()
    with serving(tmp_path, environment, model_server) as host, watched(chromium, host) as console:
        yield console


def test_the_web_is_offered_to_a_key_that_may_use_it_and_its_page_is_shown_as_fetched(
    web_console, web
):
    console, page = web_console, web_console.page
    web.publish(URL, "The weir stood at 2 metres on Monday.", title="Weir levels")
    console.open()
    console.field("Question").wait_for()
    expect(console.field("The web too")).to_be_hidden()
    console.button("Sign out").click()

    console.model.script(run(PROGRAM), f"Two metres [{URL}].")
    console.open(key=console.host.new_key(collections=[console.collection], web=True))
    console.field("The web too").check()
    console.ask("How high is the weir?")
    console.shows("Two metres")
    console.shows(f"{console.collection} and the web")
    web.publish(URL, "The weir gauge is broken.", title="Weir levels")
    for opener in (console.column(1), console.button("Source 1 Weir levels").first):
        opener.click()
        expect(console.source).to_contain_text("stood at 2 metres on Monday")
        console.button("Close the source").click()
    page.get_by_text("Asked of the web: 1 search and 1 page").click()
    console.shows("“weir levels”")

    console.model.script(run(PROGRAM.replace("stood at 2 metres", "gauge is broken")), "Unknown.")
    page.get_by_role("link", name="New").click()
    expect(console.field("The web too")).not_to_be_checked()
    console.field("Collection").select_option(label="The web alone")
    console.ask("And now?")
    console.shows("Unknown.")
    console.column(1).click()
    expect(console.source.locator("mark")).to_have_text("gauge is broken")
    assert console.exported("Excel").startswith(b"PK")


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


def test_documents_of_one_id_in_two_collections_open_apart_and_their_program_is_saved(
    either_console,
):
    console, page = either_console, either_console.page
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
