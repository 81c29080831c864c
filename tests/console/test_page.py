"""The page itself: its policy, text that stays text, the keyboard, themes and narrow windows."""

from playwright.sync_api import expect

from tests.fixtures.console import TABULATE, on_both_hosts
from tests.fixtures.model import run

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b>bold</b>'
SCRIPT_URL = "javascript:document.title=1//https://a.example/"


@on_both_hosts
def test_the_page_needs_no_key_and_the_browser_keeps_it_to_its_own_script(console):
    reply = console.host.http.get("/")
    policy = reply.headers["content-security-policy"]
    assert reply.status_code == 200
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy and "*" not in policy
    with console.page.context.new_page() as page:
        page.goto(console.host.url)
        assert "TrustedHTML" in page.evaluate(
            "() => { try { document.body.innerHTML = '<b>'; } catch (e) { return e.message; } }"
        )


def test_markup_in_a_document_a_row_or_an_answer_stays_text(console):
    page = console.page
    console.put([{"id": "trap", "url": SCRIPT_URL, "title": MARKUP, "text": f"A {MARKUP} trap."}])
    row = {MARKUP: MARKUP, "link": SCRIPT_URL, "source": "trap", "quote": MARKUP}
    answer = f"{MARKUP} [press]({SCRIPT_URL}) [go](data:text/html,hi) ![pic](/x.png) [{SCRIPT_URL}]"
    answer += " [here](JavaScript:void(0))"
    console.model.script(run(f"emit([{row!r}])\nprint({MARKUP!r})"), answer)
    console.open()
    console.ask(MARKUP)
    expect(page.locator(".answer")).to_contain_text(MARKUP)
    console.column(1).click()
    for place in ("h1", ".python", ".output", "[role=columnheader]", "[role=gridcell]", ".cited"):
        expect(page.locator(place).first).to_contain_text(MARKUP)
    for place in ("h2", "mark", "dt", "dd"):
        expect(console.source.locator(place).first).to_contain_text(MARKUP)
    expect(console.source).to_contain_text(SCRIPT_URL)
    expect(page.locator("main").locator("img, script, b, a")).to_have_count(0)
    page.get_by_role("link", name="New").click()
    expect(page.get_by_role("region", name="Recent runs")).to_contain_text(MARKUP)


def test_an_answers_markdown_is_set_and_none_of_its_text_is_lost(console):
    answer = (
        "## Found\nIt is **ten**, or `2 * 5` [sic].\n\n3. otters\n4. herons\n\n"
        "| Kind | N |\n|---|--:|\n| a \\| b | 1 |\n\n```\nx = [1]\n```\n| stray\n```open"
    )
    console.open_run(f"finish({answer!r})")
    shown = console.page.locator(".answer")
    expect(shown.locator("strong")).to_have_text(["Found", "ten"])
    expect(shown.locator("li[value='3']")).to_have_text("otters")
    expect(shown.locator("td")).to_have_text(["a | b", "1"])
    expect(shown.locator("code, pre")).to_have_text(["2 * 5", "x = [1]"])
    for text in ("[sic].", "| stray", "```open"):
        expect(shown).to_contain_text(text)


def test_the_keyboard_alone_asks_reads_sorts_edits_and_saves(console):
    page, keys = console.page, console.page.keyboard

    def tab_to(target):
        target.wait_for()
        for _ in range(40):
            if target.evaluate("element => element === document.activeElement"):
                return
            keys.press("Tab")
        raise AssertionError(f"Tab never reaches {target}")

    def enter(text=""):
        keys.type(text)
        keys.press("Enter")

    console.model.script(run(TABULATE), "Three kinds.")
    page.goto(console.host.url)
    expect(console.field("API key")).to_be_focused()
    enter(console.key)
    expect(console.field("Question")).to_be_focused()
    enter("What was counted?")
    console.shows("Three kinds.")
    tab_to(console.button("n"))
    enter()
    expect(console.column(2)).to_have_text(["2", "9", "10"])
    tab_to(page.get_by_role("grid"))
    for key, quote in (("ArrowDown", "2 voles"), ("End", "10 otters"), ("ArrowUp", "9 herons")):
        keys.press(key)
        expect(console.source.locator("mark")).to_contain_text(quote)
    tab_to(console.button("Close the source"))
    keys.press("Escape")
    expect(console.source).to_be_hidden()
    expect(page.get_by_role("grid")).to_be_focused()
    keys.type("/vol")
    expect(console.column(1)).to_have_text(["voles"])
    tab_to(page.get_by_text("Export", exact=True))
    enter()
    keys.press("Tab")
    with page.expect_download():
        enter()

    tab_to(console.button("Edit step 1"))
    enter()
    enter("if True:")
    enter("print('edited')")
    for _ in range(4):
        keys.press("Backspace")
    keys.press("Control+Enter")
    expect(page.get_by_label("Output")).to_contain_text("edited")
    tab_to(console.button("Save program"))
    enter()
    enter("kinds")
    expect(page.get_by_role("link", name="Open the program")).to_be_focused()


def test_the_theme_follows_the_system_until_it_is_switched(console):
    def is_dark():
        colour = console.page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 64

    console.open()
    assert not is_dark()
    console.page.emulate_media(color_scheme="dark")
    assert is_dark()
    console.button("Switch between light and dark").click()
    console.page.reload()
    assert not is_dark()


def test_a_narrow_window_never_scrolls_sideways(console):
    def fits():
        return page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page = console.page
    page.set_viewport_size({"width": 340, "height": 640})
    console.model.script(run(TABULATE), f"See {'x' * 200} [https://river.example/otters].")
    console.open()
    console.field("Question").wait_for()
    assert fits()
    console.ask("y" * 200)
    console.shows("Completed")
    console.column(1).first.click()
    expect(console.source.locator("mark")).to_be_in_viewport()
    expect(page.get_by_role("row", selected=True)).to_be_in_viewport()
    assert fits()
    console.button("Save program").click()
    expect(console.button("Save")).to_be_in_viewport(ratio=1)
