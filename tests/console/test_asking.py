"""From signing in to an answer, and each way in which that can stop short."""

import re
import threading
import time
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.fixtures.api import serving
from tests.fixtures.console import COUNTS, TABULATE, on_both_hosts
from tests.fixtures.model import Fail, run


@contextmanager
def held(reply):
    """A model's reply that waits until the block ends."""
    release = threading.Event()
    try:
        yield lambda request: release.wait(120) and reply
    finally:
        release.set()


@on_both_hosts
def test_a_question_shows_its_work_as_it_comes_and_then_its_evidence(console):
    page = console.page
    fan = "def twice(n):\n    return 2 * n\nprint('doubled', parallel(twice, [1, 2]))"
    with held("Otters lead [https://river.example/otters].") as answer:
        console.model.script(run(fan), run(TABULATE), answer)
        console.open()  # with no slash after the stage
        console.ask("Which animal is the most common?")
        console.shows("doubled [2, 4]")
        console.shows("2 branches")
        console.shows("3 rows so far")
        console.shows(re.compile(r"^[1-9][\d,]* tokens$"))
        expect(console.button("Cancel")).to_be_visible()
        console.column(1).get_by_text("voles").click()
    console.shows("Otters lead")
    expect(page.get_by_role("row", selected=True)).to_contain_text("voles")
    expect(console.source.locator("mark")).to_have_js_property("textContent", "Counted:  2 voles")
    console.button("Source 1 Survey of otters").first.click()
    expect(console.source).to_contain_text("10 otters")

    usage = console.host.get(f"/v1/runs/{page.url.rpartition('/')[2]}").json()["usage"]
    console.shows(f"{usage['total_tokens']:,} tokens")
    console.model.script(run("finish(f'Still {len(rows)} in hand.')"))
    console.ask("How many were there?", "Follow-up question")
    console.shows("Still 3 in hand.")
    page.get_by_role("link", name="Follows: Which animal").click()
    expect(console.column(1)).to_have_text(["herons", "otters", "voles"])


def test_the_page_keeps_up_with_the_steps_and_ends_at_the_answer(console):
    console.open()
    with held("The last word.") as answer:
        with held(run(*["print('line\\n' * 20)" + "\n#" * 20] * 2)) as steps:
            console.model.script(steps, answer)
            console.ask("Go on at length.")
            console.shows("The model is reading the question")
        console.shows("Step 2")
        expect(console.page.get_by_text("The model is reading the output")).to_be_in_viewport()
    expect(console.page.get_by_text("The last word.")).to_be_in_viewport()


def test_the_chosen_collection_is_searched_and_remembered(console):
    console.host.post("/v1/collections/default/documents", {"documents": COUNTS}).raise_for_status()
    console.open(key=console.host.key)
    expect(console.field("Collection")).to_have_value("default")
    console.field("Collection").select_option(console.collection)
    console.page.get_by_text(f"What is in {console.collection}").click()
    console.shows("river.example")
    console.button("Program").click()
    console.field("Program").fill("print('found', count())")
    console.button("Run").click()
    console.shows("found 3")
    console.page.get_by_role("link", name="New").click()
    expect(console.field("Collection")).to_have_value(console.collection)


def test_an_edited_step_runs_with_the_variables_of_the_steps_before(console):
    console.model.script(run(TABULATE), run("print(len(rows))"), "Three.")
    console.open()
    console.ask("How many kinds?")
    console.button("Edit step 2").click()
    console.field("Program").fill("emit(rows[:1])\nmissing")
    console.page.keyboard.press("Control+Enter")
    console.shows("The program raised an error")
    console.shows("NameError")
    console.button("Edit step 1").click()
    console.field("Program").fill("emit([row for row in rows if row['n'] > 5])")
    console.button("Run").click()
    expect(console.column(1)).to_have_count(2)
    console.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    console.button("Copy link").click()
    console.shows("Link copied")
    assert console.page.evaluate("navigator.clipboard.readText()") == console.page.url


def test_a_cancelled_run_keeps_its_rows_and_can_be_resumed(console):
    with held(run("print('late')")) as late:
        console.model.script(run(TABULATE), late, otherwise="All counted.")
        console.open()
        console.ask("Count them.")
        console.shows("3 rows so far")
        console.button("Cancel").click()
        console.shows("Cancelled")
    console.shows("Its 3 rows so far can be read")
    console.button("Resume").click()
    console.page.get_by_role("dialog").get_by_role("button", name="Resume").click()
    console.shows("All counted.")


@on_both_hosts
def test_a_run_out_of_budget_goes_on_with_a_larger_one(console):
    console.model.script(run(TABULATE), run("finish('Done at last.')"))
    asked = {"question": "Count them.", "budget": {"max_tokens": 1}}
    stopped = console.host.post("/v1/runs", asked, key=console.key).json()
    console.open(f"/#/runs/{stopped['id']}")
    console.shows("This run is incomplete")
    console.shows("To go further, resume with more tokens.")
    expect(console.page.get_by_text("max_tokens")).to_have_count(0)
    console.button("Resume").click()
    ceiling = console.host.get("/v1/caller").json()["ceilings"]["max_tokens"]
    console.shows(f"At most {ceiling:,} on this server")
    console.page.get_by_label("Tokens").fill(str(ceiling + 1))
    console.page.keyboard.press("Enter")
    console.shows(f"This server allows a run {ceiling:,} tokens")
    console.page.get_by_label("Tokens").fill("90000")
    console.page.keyboard.press("Enter")
    console.shows("Done at last.")


def test_a_program_over_every_document_says_how_far_it_has_come(console):
    work = 'def work(d):\n    return d["id"] == "voles" and extract([d], "Count.", {"n": "int"})'
    with held("{}") as reply:
        console.model.script(otherwise=reply)
        asked = {"code": f"{work}\nmap_docs(work)", "background": True}
        started = console.host.post("/v1/runs", asked, key=console.key).json()
        console.open(f"/#/runs/{started['id']}")
        console.shows("The program has been through 2 of 3 documents")
    expect(console.page.get_by_text("has been through")).to_have_count(0)


def test_a_failed_run_says_why_and_can_be_asked_again(console):
    console.model.script(Fail(400, "no such model"), "Nothing on that.")
    console.open()
    console.ask("Any stoats?")
    console.shows("no such model")
    console.button("Ask again").click()
    console.shows("This answer has no citations and no rows")


def test_a_run_is_followed_through_a_break_in_the_network(console):
    with held("Back again.") as answer:
        console.model.script(answer)
        console.open()
        console.ask("Still there?")
        console.shows("The model is reading the question")
        console.page.context.set_offline(True)
        console.shows("Out of touch")
    console.page.context.set_offline(False)
    console.shows("Back again.")
    expect(console.page.get_by_text("Out of touch")).to_have_count(0)


def test_a_new_server_says_how_to_get_a_model_and_documents(console, tmp_path):
    with serving(tmp_path / "bare", {}) as bare, console.page.context.new_page() as page:
        page.goto(bare.url)
        page.get_by_label("API key").fill(f"export SAC_API_URL={bare.url} SAC_API_KEY={bare.key}")
        page.keyboard.press("Enter")
        page.get_by_label("Question", exact=True).fill("Any herons?")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("export OPENAI_API_KEY")
        expect(page.get_by_label("Question", exact=True)).to_have_value("Any herons?")
        bare.send("DELETE", "/v1/collections/default").raise_for_status()
        page.reload()
        expect(page.get_by_text("sac ingest FOLDER")).to_be_visible()


@on_both_hosts
def test_a_link_opens_its_run_after_a_wrong_key_and_then_the_right_one(console):
    page = console.page
    run_id = console.host.run(TABULATE, key=console.key)["id"]
    console.open(f"/#/runs/{run_id}", key="sac_wrong")
    expect(page.get_by_role("alert")).to_contain_text("That key is not known")
    console.ask(console.key, "API key")
    expect(console.column(1)).to_have_count(3)
    page.goto(f"{console.host.url}/#/runs/nothing%")
    console.shows("No run has that id")
    page.get_by_role("link", name="Back to the start").click()
    page.get_by_role("link", name="3 rows").click()
    expect(page).to_have_url(re.compile(run_id))


@on_both_hosts
def test_a_key_outlasts_its_tab_only_if_asked_and_goes_when_signed_out_or_revoked(console):
    def kept():
        return page.evaluate("[sessionStorage, localStorage].map(each => JSON.stringify(each))")

    page = console.page
    console.open()
    console.shows("Recent runs")
    assert [console.key in each for each in kept()] == [True, False]
    console.button("Sign out").click()
    assert console.key not in str(kept())

    console.field("Stay signed in on this browser").check()
    console.ask(console.key, "API key")
    console.shows("Recent runs")
    assert console.key in kept()[1]
    keys = console.host.get("/v1/keys").json()["keys"]
    [key] = [each for each in keys if each["collections"] == [console.collection]]
    console.host.send("DELETE", f"/v1/keys/{key['id']}").raise_for_status()
    page.reload()
    console.shows("Your key is no longer accepted")
    assert console.key not in str(kept())


def test_earlier_runs_are_listed_a_page_at_a_time(console):
    for _ in range(9):
        console.host.run("1", key=console.key)
    console.open()
    entries = console.page.get_by_role("region", name="Recent runs").get_by_role("link")
    expect(entries).to_have_count(8)
    console.button("More runs").click()
    expect(entries.nth(8)).to_be_focused()
    expect(console.button("More runs")).to_have_count(0)


@on_both_hosts
def test_a_model_that_hangs_is_named_with_the_tokens_at_stake(console):
    with held("At last.") as answer:
        console.model.script(answer)
        console.open()
        console.ask("Anyone there?")
        console.shows(re.compile(r"up to [1-9][\d,]+ more in calls under way"))
        console.page.clock.set_fixed_time(time.time() + 10)
        console.shows(re.compile(r"Waiting for \S+ at \S*127\.0\.0\.1.*no reply for"))
    console.shows("At last.")
    expect(console.page.get_by_text("calls under way")).to_have_count(0)


@on_both_hosts
def test_a_follow_up_on_a_program_shows_the_model_the_program_and_its_result(console):
    console.open_run(f"{TABULATE}print('kinds:', len(rows))")
    console.model.script("Otters.", "Ten.")
    console.ask("Which was the most common?", "Follow-up question")
    console.shows("Otters.")
    console.ask("How many?", "Follow-up question")
    console.shows("Ten.")
    for request in map(str, console.model.requests):
        assert request.count("for doc in scan():\\n    if found") == 1
        assert "kinds: 3" in request and '"animal":"herons","n":9' in request
        assert "river.example" in request.partition("The user ran")[0]  # the card


@on_both_hosts
def test_a_question_sent_again_after_a_lost_reply_starts_one_run(console):
    console.model.script(otherwise="Once.")
    console.page.route("**/v1/runs", lambda route: (route.fetch(), route.abort()), times=1)
    console.open()
    console.ask("Any stoats?")
    console.shows("The server did not answer")
    console.button("Ask").click()
    console.shows("Once.")
    assert len(console.host.get("/v1/runs", key=console.key).json()["runs"]) == 1
    console.page.go_back()
    expect(console.field("Question")).to_be_empty()
    console.ask("Any stoats?")
    console.shows("Once.")
    assert len(console.host.get("/v1/runs", key=console.key).json()["runs"]) == 2


@on_both_hosts
def test_a_program_is_kept_while_away_and_its_faulty_line_is_marked(console):
    page, code = console.page, 'note = """a\nb"""\nprint(missing)\nprint(2)'
    console.open()
    console.button("Program").click()
    console.field("Program").fill(code)
    page.get_by_role("link", name="Documents").click()
    page.reload()
    page.get_by_role("link", name="Ask", exact=True).click()
    expect(console.field("Program")).to_have_value(code)
    console.button("Run").click()
    expect(page.locator(".python .faulty")).to_have_text("print(missing)")
    console.button("Edit step 1").click()
    expect(page.locator(".editor .line")).to_have_count(4)
    expect(page.locator(".editor .faulty")).to_have_text("print(missing)")
    console.field("Program").fill("print('mended')")
    page.reload()
    expect(console.field("Program")).to_have_value("print('mended')")


@on_both_hosts
def test_recent_runs_are_named_searchable_and_kept_up_to_date(console):
    for code in ('"""Count the voles."""\n1', "import re\n# Weigh the otters\n1", "print(count())"):
        console.host.run(code, key=console.key)
    entries = console.page.get_by_role("region", name="Recent runs").get_by_role("link")
    with held("None.") as answer:
        console.model.script(answer)
        console.host.post("/v1/runs", {"question": "Stoats?", "background": True}, key=console.key)
        console.open()
        names = ["Stoats?", "print(count())", "Weigh the otters", "Count the voles."]
        expect(entries.locator(".name")).to_have_text(names)
        expect(entries.first).to_contain_text("Running")
    expect(entries.first).to_contain_text("Completed")
    console.field("Search runs").fill("OTTERS weigh")
    expect(entries.locator(".name")).to_have_text(["Weigh the otters"])
