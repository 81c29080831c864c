"""The console's table at 10,000 rows by 20 columns, beside a plain HTML table of the same rows."""

import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.measure import report
from sac.demo.documents import documents, service_files
from tests.fixtures.api import serving
from tests.fixtures.console import browser_path

ROWS = 10_000
ROUNDS = 3
# Twenty columns. Each cell has its own quote, and one in seven is not stated.
PROGRAM = """
for d in scan():
    words = (d["text"].split() or [d["operation"]]) * 18
    row = {"operation": d["operation"], "service": d["service"]}
    row |= {f"word {n}": words[n] if (n + len(d["text"])) % 7 else None for n in range(18)}
    quotes = {name: row[name] and row[name][:40] for name in list(row)[2:]}
    emit([row | {"source": d["url"], "quote": quotes}])
"""
# It returns once the frame that shows the action has been drawn.
DRAWN = """async round => {
    ACTION;
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
}"""
PLAIN = """json => {
    const table = document.body.appendChild(document.createElement("table"));
    window.draw = shown => table.replaceChildren(...shown.map(row => {
        const line = document.createElement("tr");
        for (const value of Object.values(row)) line.insertCell().textContent = value;
        return line;
    }));
    window.rows = JSON.parse(json);
}"""
WORD = "['delete', 'list'][round % 2]"
ACTIONS = {
    # Each round presses another column, so that none is the press that only undoes a sort.
    "Sorting": (
        "document.querySelectorAll('[role=columnheader] button')[round % 2].click()",
        "const by = ['operation', 'service'][round % 2], { compare } = new Intl.Collator();"
        "draw(rows.toSorted((a, b) => compare(a[by], b[by])))",
    ),
    "Scrolling": (
        "document.querySelector('[role=grid]').scrollTop = 40_000 * (round + 1)",
        "scrollTo(0, 40_000 * (round + 1))",
    ),
    "Filtering": (
        f"const box = document.querySelector('[type=search]'); box.value = {WORD};"
        "box.dispatchEvent(new Event('input'))",
        f"draw(rows.filter(row => Object.values(row).join().toLowerCase().includes({WORD})))",
    ),
}


def busy(page: Page, action: str, round_: int) -> float:
    """Milliseconds of CPU time on the page's main thread, which other work does not inflate."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.evaluate(DRAWN.replace("ACTION", action), round_)
    metrics = session.send("Performance.getMetrics")["metrics"]
    session.detach()
    return next(1000 * each["value"] for each in metrics if each["name"] == "TaskDuration")


def main() -> None:
    if not (path := browser_path()):
        print("Skipped: put chromium on PATH, or its path in SAC_TEST_CHROMIUM.")
        return
    found = {each.url: each for file in service_files() for each in documents(file)}
    with (
        tempfile.TemporaryDirectory() as home,
        serving(Path(home), {}) as served,
        sync_playwright() as playwright,
    ):
        served.services.writer.put("operations", list(found.values())[:ROWS])
        run = served.post("/v1/runs", {"code": PROGRAM, "collection": "operations"}).json()
        while not run["ended"]:
            run = served.get(f"/v1/runs/{run['id']}?wait=20").json()
        assert run["row_count"] == ROWS, run["error"]
        browser = playwright.chromium.launch(executable_path=path)
        console, plain = browser.new_page(), browser.new_page()
        console.goto(f"{served.url}/#/runs/{run['id']}")
        console.get_by_label("API key").fill(served.key)
        console.keyboard.press("Enter")
        console.locator(f"[aria-rowcount='{ROWS + 1}']").wait_for(timeout=120_000)
        plain.evaluate(PLAIN, served.get(f"/v1/runs/{run['id']}/rows?format=json").text)
        for name, (ours, theirs) in ACTIONS.items():
            sides = [(console, ours), (plain, theirs)]
            taken = [[busy(page, action, n) for page, action in sides] for n in range(ROUNDS)]
            medians = map(statistics.median, zip(*taken, strict=True))
            report(f"{name} {ROWS:,} rows", *medians, baseline_name="a plain table")


if __name__ == "__main__":
    main()
