"""Questions over the web."""

import io

import openpyxl
import pytest
from playwright.sync_api import expect

from infra.parameters import parameters_from
from tests.fixtures.api import serving
from tests.fixtures.model import run

URL = "http://weir.example/levels"
PROGRAM = """
[page] = web_fetch(web_search("weir levels", k=1))
emit([{"level": 2, "source": page["url"], "quote": "stood at 2 metres"}])
"""


@pytest.fixture(params=["serve", "stack"])
def host(request, tmp_path, web):
    if request.param == "stack":
        with request.getfixturevalue("stack").configured(**parameters_from(web.environment(), [])):
            yield request.getfixturevalue("hosted")
    else:
        model = request.getfixturevalue("model_server")
        with serving(tmp_path, model.environment | web.environment(), model) as served:
            yield served


def test_the_web_is_offered_to_a_key_that_may_use_it_and_its_page_is_shown_as_fetched(console, web):
    page = console.page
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

    changed = PROGRAM.replace("stood at 2 metres", "gauge is broken").replace("2", '"broken"')
    console.model.script(run(changed), "Unknown.")
    page.get_by_role("link", name="New").click()
    expect(console.field("The web too")).not_to_be_checked()
    console.field("Collection").select_option(label="The web alone")
    console.ask("And now?")
    console.shows("Unknown.")
    console.column(1).click()
    expect(console.source.locator("mark")).to_have_text("gauge is broken")
    with page.expect_response(lambda reply: reply.request.method == "PUT" and reply.ok):
        page.get_by_role("button", name="Confirm").click()
    assert "Verdicts" in openpyxl.load_workbook(io.BytesIO(console.exported("Excel")))

    console.button("Save program").click()
    console.ask(console.collection, "Name")
    page.get_by_role("link", name="Open the program").click()
    expect(console.field("Let it reach the web")).to_be_checked()
    console.button("Run and compare").click()
    console.shows("No row was added, changed or removed")
    console.button("All rows").click()
    console.shows("1 of 1 cell checked")
