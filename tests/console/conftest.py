"""One browser for all of these tests, and a tab of its own for each."""

import os

import pytest

from tests.fixtures.console import Console, browser_path

PATIENCE = 60_000  # milliseconds; only a failure waits this long


# Not for the session: while Playwright is open, no other test in the process can start asyncio.
@pytest.fixture(scope="package")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    if not (path := browser_path()):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("No browser: put chromium on PATH, or its path in SAC_TEST_CHROMIUM.")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def host(request):
    """`sac serve`, or for a test that is `on_both_hosts`, the local stack too.

    `make test-console-stack` puts the others on the stack.
    """
    name = getattr(request, "param", os.environ.get("SAC_TEST_CONSOLE_HOST", "serve"))
    return request.getfixturevalue("hosted" if name == "stack" else "served")


@pytest.fixture
def console(chromium, host):
    """Fails a test whose page throws, breaks its policy, or asks for anything from elsewhere."""
    faults = []
    with chromium.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(host.url) or faults.append(sent.url))
        yield Console(page, host)
    assert not faults
