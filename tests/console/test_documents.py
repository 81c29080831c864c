"""Making a collection, adding files, and browsing and removing its documents."""

import re

from playwright.sync_api import expect

from tests.fixtures.console import on_both_hosts
from tests.fixtures.printed import LEASE


@on_both_hosts
def test_a_dropped_folder_becomes_a_collection_with_each_files_fate_and_its_originals(
    console, tmp_path
):
    page = console.page
    (folder := tmp_path / "Leases" / "Köln").mkdir(parents=True)
    (folder / "mill.pdf").write_bytes(LEASE)
    (folder / "fees.csv").write_text("tenant,fee,notes\nAnn,1,Pays late\nBo,2,Keeps otters\n")
    (folder / "torn.pdf").write_text("not a PDF")
    (folder / "setup.exe").write_text("MZ")
    (folder / "~$draft.docx").write_text("lock")
    console.open("/#/documents", key=console.host.key)
    console.button("New collection").click()
    console.ask(f"{console.collection} leases", "Name")
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{console.collection}-leases")
    console.drop(folder.parent)
    console.shows("5 files: 2 read, 2 not read, 1 left out")
    added = page.get_by_role("region", name="Added files").get_by_role("listitem")
    expect(added).to_contain_text(
        ["no reader for .exe", "damaged", "hidden", "2 documents", "Read"]
    )
    console.shows("3 documents")
    console.button("Dismiss").click()

    console.field("Search documents").fill("rent")
    expect(page.locator(".listing li")).to_have_count(1)
    page.get_by_role("button", name="Leases/Köln/mill.pdf").click()
    expect(console.source).to_contain_text("Page 2")
    with page.expect_download() as download:
        console.button("Download the original").click()
    assert (download.value.suggested_filename, download.value.path().read_bytes()) == (
        "mill.pdf",
        LEASE,
    )
    console.button("Page").click()
    console.button("Next").click()
    expect(page.get_by_alt_text("Page 2")).to_have_js_property("naturalHeight", 1800)
    console.button("Remove mill").click()
    console.button("Remove").click()
    console.shows("No document has those words")

    page.get_by_role("link", name="Review in a table").click()
    console.shows(re.compile(r"2 files of \S+ could not be read"))
    page.get_by_role("link", name="See which").click()
    expect(page.locator(".listing li")).to_contain_text(["setup.exe", "torn.pdf", "fees.csv"])
    console.button("Remove Leases/Köln/fees.csv").click()
    console.button("Remove").click()
    console.shows("0 documents")


def test_a_dropped_file_is_added_through_a_lost_reply_and_a_change_of_page(console, tmp_path):
    (tmp_path / "mill.pdf").write_bytes(LEASE)
    page, held = console.page, []
    page.route("**/uploads/*?*", lambda route: held.append(route), times=1)
    console.open("/#/documents")
    with page.expect_request("**/uploads/*?*"):
        console.drop(tmp_path / "mill.pdf")
    console.shows("Adding files: 0 of 1")
    page.get_by_role("link", name="Ask", exact=True).click()
    held[0].fetch()
    held[0].abort()
    page.get_by_role("link", name="Documents").click()
    console.shows("1 file: 1 read")
    console.shows("4 documents")
    console.button("Delete this collection").click()
    console.button("Delete").click()
    console.shows("Name a collection")


def test_a_file_that_is_never_done_with_can_be_stopped(console, tmp_path):
    (tmp_path / "mill.pdf").write_bytes(LEASE)
    console.page.route("**/uploads/*", lambda route: route.fulfill(json={"status": "indexing"}))
    console.open("/#/documents")
    console.drop(tmp_path / "mill.pdf")
    console.shows("Reading")
    console.button("Stop").click()
    console.shows("You stopped waiting")
    expect(console.button("Dismiss")).to_be_visible()


@on_both_hosts
def test_a_key_with_a_filter_browses_its_own_documents_and_is_offered_no_change(console):
    scope = {"url_prefix": "https://river.example/voles"}
    key = console.host.new_key(collections=[console.collection], scope=scope)
    console.open("/#/documents", key=key)
    expect(console.page.locator(".listing li")).to_contain_text(["Survey of voles"])
    expect(console.page.locator("main").get_by_role("button")).to_have_count(1)


def test_a_date_that_could_be_read_two_ways_is_the_users_choice(console, tmp_path):
    (folder := tmp_path / "Moves").mkdir()
    (folder / "moves.csv").write_text("tenant,moved\nAnn,03/04/2024\nBo,05/06/2024\n")
    console.open("/#/documents")
    with console.page.expect_file_chooser() as chooser:
        console.button("Add a folder").click()
    chooser.value.set_files(folder)
    console.shows("Moves/moves.csv")
    expect(console.button("Day first")).to_be_visible()
    expect(console.page.get_by_text("--date-order")).to_have_count(0)
    console.button("Day first").click()
    console.shows("5 documents")
    console.field("Search documents").fill("Ann")
    expect(console.page.locator(".listing li")).to_have_count(1)
    console.page.locator(".listing li button").first.click()
    expect(console.source).to_contain_text("2024-04-03")
