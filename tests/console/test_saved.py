"""Saving a program, running it again, and seeing what changed or drifted."""

import pytest
from playwright.sync_api import expect

from tests.fixtures.console import COUNTS, TABULATE, on_both_hosts
from tests.fixtures.model import run
from tests.fixtures.reading import FIND, LEAK, letter, reads

NEW_LAYOUT = {
    "id": "newts",
    "url": "https://river.example/newts",
    "title": "Survey of newts",
    "text": "# Field sheet\n\n## Tally\n\n| Kind | Seen |\n|---|---|\n| newts | 4 |\n",
}
MENDED = (
    TABULATE
    + """\
for doc in scan():
    for table in tables(doc):
        emit([{"animal": row["cells"]["Kind"], "n": int(row["cells"]["Seen"]),
               "source": doc["url"], "quote": row["quote"]} for row in table], key="animal")
"""
)


def save(console, name=None):
    console.button("Save program").click()
    if name:
        console.field("Name").fill(name)
    console.button("Save").click()
    console.shows("confirmed by replay")


@on_both_hosts
def test_a_saved_program_reports_the_rows_added_changed_and_removed(console):
    page = console.page
    code = TABULATE.replace("sorted(rows,", 'sorted([row for row in rows if row["n"]],')
    console.open_run(code)
    save(console, "weekly count é")
    page.get_by_role("link", name="Open the program").click()
    console.button("Run and compare").click()
    console.shows("No row was added, changed or removed")

    herons, otters, _ = COUNTS
    stoats = {name: value.replace("herons", "stoats") for name, value in herons.items()}
    recounts = ((herons, "9", "12"), (otters, "10", "0"))
    console.put([stoats, *(one | {"text": one["text"].replace(*n)} for one, *n in recounts)])
    console.host.post(f"/v1/collections/{console.collection}/reread").raise_for_status()
    console.button("Run again").click()
    console.shows("Differences from that run may come from the readers")
    expect(console.column(1)).to_have_text(["added", "changed", "removed"])
    expect(console.column(2)).to_have_text(["stoats", "herons", "otters"])
    expect(console.column(3)).to_have_text(["9", "9 → 12", "10"])
    console.shows("0 tokens")
    assert b"removed,otters,10" in console.exported("CSV")
    console.button("All rows").click()
    expect(console.column(1)).to_have_text(["herons", "stoats", "voles"])


def test_changes_after_a_partial_reading_come_with_a_warning(console):
    def put(*letters):
        console.put([{"id": one.id, "title": one.title, "text": one.text} for one in letters])

    put(*map(letter, range(60)))
    console.model.script(otherwise=reads)
    console.open_run(FIND)
    save(console, "leaks")
    put(letter(101, says=[LEAK.format("June")]))
    console.page.get_by_role("link", name="Open the program").click()
    console.button("Run and compare").click()
    console.shows("A difference may come from how far the reading went")


def run_into_drift(console):
    console.open_run()
    save(console, "weekly")
    console.put([NEW_LAYOUT])
    console.page.get_by_role("link", name="Open the program").click()
    console.button("Run and compare").click()


@on_both_hosts
def test_drift_names_its_source_and_a_repair_becomes_the_next_version(console):
    run_into_drift(console)
    expect(console.page.locator(".notice")).to_contain_text("river.example has")
    console.shows("This run is incomplete, so there may be more")
    console.button("Open Survey of newts").click()
    expect(console.source.get_by_role("cell")).to_have_text(["newts", "4"])

    console.model.script(run(MENDED), otherwise="Mended.")
    console.button("Repair").click()
    console.shows("This repair of weekly is not saved yet")
    save(console)
    console.shows("Saved weekly, version 2")
    expect(console.page.get_by_label("Changes to the program")).to_contain_text("+for doc in")
    console.button("Close").click()
    console.shows("Saved as version 2 of weekly")
    console.page.reload()
    console.shows("Saved as version 2 of weekly")
    expect(console.page.get_by_text("not saved yet")).to_have_count(0)


@on_both_hosts
def test_run_again_keeps_the_version_and_the_parameters(console):
    for word in ("first", "second"):
        code = f'print("{word}", params.get("least", 1))'
        console.host.send("PUT", "/v1/programs/sums", {"code": code}, key=console.key)
    console.open("/#/programs/sums?version=1")
    console.field("least").fill("4")
    console.button("Run and compare").click()
    console.shows("first 4")
    earlier = console.page.url
    console.button("Run again").click()
    expect(console.page).not_to_have_url(earlier)
    console.shows("first 4")


def test_drift_can_be_accepted(console):
    run_into_drift(console)
    console.button("Accept").click()
    console.shows("Completed")


def test_a_program_takes_parameters_and_can_be_edited_downloaded_and_deleted(console):
    page = console.page
    code = (
        'print(params.get("least", 1) + 1, params.get("word", "7") * 2, params.get("sites", []))\n'
    )
    console.host.send("PUT", "/v1/programs/sums", {"code": code}, key=console.key)
    console.open()
    page.get_by_role("link", name="sums").click()
    console.field("least").fill("many")
    console.button("Run and compare").click()
    expect(page.get_by_role("alert")).to_contain_text("must be a number")
    for name, value in {"least": "4", "word": "08", "sites": '["a"]'}.items():
        console.field(name).fill(value)
    console.button("Run and compare").click()
    console.shows("5 0808 ['a']")

    page.get_by_role("link", name="sums").click()
    console.button("Edit").click()
    console.field("Program").fill("print(2)\n")
    console.button("Save a version").click()
    page.get_by_role("link", name="Version 2").wait_for()
    page.get_by_role("link", name="Version 1").click()
    console.field("least").wait_for()
    with page.expect_download() as download:
        console.button("Download").click()
    assert download.value.path().read_text() == code
    console.button("Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    console.shows("None yet")


def test_a_narrow_key_runs_a_saved_program_without_seeing_its_text(console):
    console.host.send("PUT", "/v1/programs/weekly", {"code": TABULATE}, key=console.key)
    scope = {"url_prefix": "https://river.example/voles"}
    console.open(key=console.host.new_key(programs_only=True, scope=scope))
    console.shows("This key may only run saved programs")
    console.page.get_by_role("link", name=f"weekly {console.collection}").click()
    console.shows("you can run it but not read it")
    console.button("Run and compare").click()
    expect(console.column(1)).to_have_text(["voles"])
    console.shows("its text is hidden")
    expect(console.field("Follow-up question")).to_be_hidden()


def test_a_refused_save_is_reported_even_if_its_dialog_was_closed(console):
    console.open_run()
    console.put([COUNTS[0] | {"text": "The count was withdrawn."}])
    console.page.route("**/v1/programs/weekly", lambda route: None)
    console.button("Save program").click()
    console.ask("weekly", "Name")
    console.shows("Replaying the program")
    console.page.keyboard.press("Escape")
    expect(console.page.locator("dialog")).to_have_count(0)
    console.page.unroute_all()
    expect(console.page.locator("#toast")).to_contain_text("Not saved")


@pytest.mark.parametrize("host", ["serve"], indirect=True)  # where the wait can be patched
def test_a_save_that_outlasts_its_request_is_seen_through(console, monkeypatch):
    console.open_run()
    monkeypatch.setattr("sac_api.limits.WAIT_SECONDS", 0)
    with console.page.expect_response(lambda reply: reply.status == 202):
        save(console, "weekly")
