"""The console's table at 10,000 rows by 20 columns, beside a plain HTML table of the same rows."""

import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.measure import report
from sac.demo.documents import documents, service_files
from tests.fixtures.api import serving
from tests.fixtures.console import browser_path

ROWS = 10_000
ROUNDS = 5
# Twenty columns. Each cell has its own quote, and one in seven is not stated.
PROGRAM = """
for d in scan():
    words = (d["text"].split() or [d["operation"]]) * 18
    row = {"operation": d["operation"], "service": d["service"]}
    row |= {f"word {n}": words[n] if (n + len(d["text"])) % 7 else None for n in range(18)}
    quotes = {name: row[name] and row[name][:40] for name in list(row)[2:]}
    emit([row | {"source": d["url"], "quote": quotes}])
"""
# From the action until the frame that shows it has been drawn.
TIMED = """async round => {
    const drawn = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    await drawn();
    const start = performance.now();
    ACTION;
    await drawn();
    return performance.now() - start;
}"""
PLAIN = """rows => {
    const table = document.body.appendChild(document.createElement("table"));
    window.draw = shown => table.replaceChildren(...shown.map(row => {
        const line = document.createElement("tr");
        for (const value of Object.values(row)) line.insertCell().textContent = value;
        return line;
    }));
    window.rows = rows;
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
        run = served.run(PROGRAM, collection="operations")
        browser = playwright.chromium.launch(executable_path=path)
        console, plain = browser.new_page(), browser.new_page()
        console.goto(f"{served.url}/#/runs/{run['id']}")
        console.get_by_label("API key").fill(served.key)
        console.keyboard.press("Enter")
        console.locator(f"[aria-rowcount='{ROWS + 1}']").wait_for()
        plain.evaluate(PLAIN, served.get(f"/v1/runs/{run['id']}/rows?format=json").json())
        for name, (ours, theirs) in ACTIONS.items():
            timed = [
                (console, TIMED.replace("ACTION", ours)),
                (plain, TIMED.replace("ACTION", theirs)),
            ]
            taken = [[page.evaluate(script, n) for page, script in timed] for n in range(ROUNDS)]
            medians = map(statistics.median, zip(*taken, strict=True))
            report(f"{name} {ROWS:,} rows", *medians, baseline_name="a plain table")


if __name__ == "__main__":
    main()
