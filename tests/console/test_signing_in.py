"""The link of `sac serve`, and signing out."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.fixtures.console import on_both_hosts


@contextmanager
def sac_serve(port=0):
    command = [sys.executable, "-m", "sac", "serve", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = "".join(server.stdout.readline() for _ in range(3))
            yield re.search(r"http://127.0.0.1:(\d+)/#/signin/\S+", printed)
        finally:
            server.send_signal(signal.SIGINT)


def test_the_link_works_once_and_its_sign_in_outlasts_a_restart_until_revoked(chromium, sac):
    with chromium.new_context() as mine, chromium.new_context() as other:
        page, stranger = mine.new_page(), other.new_page()
        with sac_serve() as link:
            stranger.goto(link[0][:-1])
            expect(stranger.get_by_text("The link did not sign you in")).to_be_visible()
            page.goto(link[0])
            expect(page.get_by_text("There are no documents yet")).to_be_visible()
            assert "signin" not in page.url
            stranger.goto(link[0])
            expect(stranger.get_by_text("This link has been used")).to_be_visible()
        with sac_serve(link[1]) as again:
            page.reload()
            expect(page.get_by_text("There are no documents yet")).to_be_visible()
            [key] = sac("keys", "list", "--json").json["keys"]
            sac("keys", "revoke", key["id"])
            page.reload()
            expect(page.get_by_text("Your key is no longer accepted")).to_be_visible()
            page.goto(again[0])
            with page.expect_response(lambda reply: reply.request.method == "DELETE"):
                page.get_by_role("button", name="Sign out").click()
    assert [key["revoked"] for key in sac("keys", "list", "--json").json["keys"]] == [True, True]


@on_both_hosts
def test_signing_out_signs_out_every_tab_and_drops_what_was_typed(console):
    console.open()
    console.field("Question").fill("A private matter")
    with console.page.context.new_page() as second:
        second.goto(console.host.url)
        second.get_by_label("API key").fill(console.key)
        second.keyboard.press("Enter")
        second.get_by_role("button", name="Sign out").click()
    expect(console.field("API key")).to_be_visible()
    kept = console.page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    assert console.key not in kept and "private" not in kept
