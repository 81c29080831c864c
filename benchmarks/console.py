"""The review grid and a run's table at 10,000 rows by 20 columns, beside the first release's table.

One server gives one run to all three pages. The first release's page comes from this clone's
history. The review grid is told that the run is a review, which spares 10,000 calls of a reader.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.measure import first_release, report
from sac.demo.documents import documents, service_files
from sac_api.http.gateway import WORKING_SHARE
from tests.fixtures.api import Served, serving
from tests.fixtures.console import browser_path

ROWS = 10_000
LOADS = 3  # of each page, since only a fresh one has a first filter
ROUNDS = 6
HOSTED_SECONDS = 29 * WORKING_SHARE
# Each cell has its own quote. One in seven is not stated, and one in twenty is flagged.
PROGRAM = """
for d in scan():
    words = (d["text"].split()[:20] or [d["operation"]]) * 20
    row, quotes = {}, {}
    for n in range(20):
        name, turn = f"word {n}", n + len(d["text"])
        quotes[name] = words[n][:40] if turn % 7 else None
        row[name] = quotes[name] and (quotes[name] if turn % 20 else "a summary")
    row["word 0"] = quotes["word 0"] = d["title"]  # so that a column has no two alike
    emit([row | {"source": d["url"], "quote": quotes}])
"""
REVIEW = 'emit(review(params["columns"], params["docs"] or params["query"]))\n'
RELEASED_PAGE = """
import sys
sys.path[:0] = ["layers", "sdk"]
from sac_api.console.page import _page
sys.stdout.buffer.write(_page()[0])
"""
# It returns once the frame that shows the action has been drawn.
DRAWN = """async round => {
    const grid = document.querySelector("[role=grid]");
    const box = document.querySelector("[type=search]");
    const buttons = [...grid.querySelectorAll("button")];
    const sort = name => buttons.find(button => button.textContent == name).click();
    const filter = value => Object.assign(box, { value }).dispatchEvent(new Event("input"));
    ACTION;
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
}"""
ACTIONS = {
    "Scrolling by a few rows": ("grid.scrollTop += 120", ROUNDS),
    "Scrolling by a thousand": ("grid.scrollTop = 36_000 * (round + 1)", ROUNDS),
    # Each round presses another column, so that none is the press that only undoes a sort.
    "Sorting": ("sort(`word ${round % 3}`)", ROUNDS),
    "The first filter": ("filter('create')", 1),
    "Filtering": ("filter(['delete', 'list'][round % 2])", ROUNDS),
}


def large_run(served: Served) -> dict[str, Any]:
    found = {each.url: each for file in service_files() for each in documents(file)}
    served.services.writer.put("operations", list(found.values())[:ROWS])
    run = served.post("/v1/runs", {"code": PROGRAM, "collection": "operations"}).json()
    while not run["ended"]:
        run = served.get(f"/v1/runs/{run['id']}?wait=20").json()
    assert run["row_count"] == ROWS, run["error"]
    return run


def opened(browser: Browser, served: Served, run: dict[str, Any], released: bytes) -> list[Page]:
    """The first release's table, the review grid and a run's table, each with all the rows."""
    pages = [browser.new_page(viewport={"width": 1440, "height": 900}) for _ in range(3)]
    pages[0].route(f"{served.url}/", lambda to: to.fulfill(body=released, content_type="text/html"))
    columns = {name: [name, "str"] for name in run["evidence"][0]["cells"]}
    review = run | {"steps": [run["steps"][0] | {"code": REVIEW}], "params": {"columns": columns}}
    pages[1].route(f"**/v1/runs/{run['id']}", lambda to: to.fulfill(json=review))
    for page, kind in zip(pages, ("runs", "review", "runs"), strict=True):
        page.goto(f"{served.url}/#/{kind}/{run['id']}")
        page.get_by_label("API key").fill(served.key)
        page.keyboard.press("Enter")
        page.locator(f"[aria-rowcount='{ROWS + 1}']").wait_for(timeout=120_000)
    pages[-1].wait_for_timeout(1_000)  # for its verdicts
    assert pages[1].get_by_role("button", name="Add column").is_visible()
    return pages


def busy(page: Page, action: str, round_: int) -> float:
    """Milliseconds of CPU time on the page's main thread, which other work does not inflate."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.evaluate(DRAWN.replace("ACTION", action), round_)
    metrics = session.send("Performance.getMetrics")["metrics"]
    session.detach()
    return next(1000 * each["value"] for each in metrics if each["name"] == "TaskDuration")


def compare(browser: Browser, served: Served, run: dict[str, Any], released: bytes) -> None:
    taken: dict[str, list[list[float]]] = {work: [] for work in ACTIONS}
    for _ in range(LOADS):
        pages = opened(browser, served, run, released)
        for work, (action, rounds) in ACTIONS.items():
            taken[work] += [[busy(page, action, n) for page in pages] for n in range(rounds)]
        for page in pages:
            page.close()
    for work, rounds_taken in taken.items():
        theirs, *ours = map(statistics.median, zip(*rounds_taken, strict=True))
        for name, each in zip(("the review grid", "a run's table"), ours, strict=True):
            report(f"{work}, {name}", each, theirs, baseline_name="first release", at_most=1)


def main() -> None:
    if not (path := browser_path()):
        print("Skipped: put chromium on PATH, or its path in SAC_TEST_CHROMIUM.")
        return
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(Path(scratch, "home"), {}) as served,
        sync_playwright() as playwright,
    ):
        source = first_release(Path(scratch))
        released = subprocess.check_output([sys.executable, "-c", RELEASED_PAGE], cwd=source)
        browser = playwright.chromium.launch(executable_path=path)
        compare(browser, served, run := large_run(served), released)
        start = time.process_time()
        book = served.get(f"/v1/runs/{run['id']}/rows?format=xlsx").raise_for_status().content
        name, taken = f"Writing its workbook of {len(book):,} bytes", time.process_time() - start
        report(name, taken, HOSTED_SECONDS, unit="s", baseline_name="a hosted request", at_most=1)


if __name__ == "__main__":
    main()
