"""`python -m tests.console.picture` takes the README's picture of the review grid.

The agreements are invented, and a scripted reader answers from the table below. All the rest is the
product's own work: reading the PDFs, checking the quotes, and drawing the page.
"""

import json
import re
import tempfile
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.fixtures.api import serving
from tests.fixtures.console import browser_path
from tests.fixtures.model import ModelServer

PICTURE = Path(__file__).parents[2] / "docs/images/console.png"
COLLECTION = "Supplier-agreements"
COLUMNS = {
    "Governing law": ("Which law governs the agreement?", "str"),
    "Start": ("On what date does it take effect?", "date"),
    "Notice (days)": ("How many days' notice ends it without cause?", "int"),
    "Liability cap": ("What is the most that the supplier can be liable for?", "str"),
}
# The supplier, its law, its start, its notice as written and in days, and its cap.
AGREEMENTS = [
    ("Alder Freight", "England and Wales", "2024-03-01", "90 days'", 90, "£2,000,000"),
    ("Birchline Packaging", "Delaware", "2023-11-15", "60 days'", 60, "$500,000"),
    ("Calloway Analytics", "New York", "2025-01-06", "30 days'", 30, "12 months' fees"),
    ("Dunmore Facilities", "Ireland", "2022-07-01", "120 days'", 120, None),
    ("Eskdale Components", "Scotland", "2024-09-23", "45 days'", 45, "£750,000"),
    ("Fenwright Security", "England and Wales", "2023-04-03", "six weeks'", 42, "£1,000,000"),
    ("Glenholt Catering", "Ontario", "2024-01-08", None, None, "CAD 250,000"),
    ("Harrowgate Print", "California", "2021-10-01", "30 days'", 30, "$100,000"),
    ("Isenbrück Logistik", "Germany", "2025-02-01", "90 days'", 90, "€1,500,000"),
    ("Juniper Lane Staffing", "Texas", "2023-06-12", "15 days'", 15, None),
    ("Kestrel Bay Hosting", "Singapore", "2024-05-20", "180 days'", 180, "24 months' fees"),
    ("Larkfield Cleaning", "England and Wales", "2022-02-14", "a fortnight's", 14, "£50,000"),
    ("Marlowe Fleet Care", "New South Wales", "2024-12-02", "60 days'", 60, "AUD 400,000"),
    ("Northolm Energy", "Sweden", "2023-01-01", None, None, "SEK 9,000,000"),
]
STYLE = "body { font: 13.5pt/1.45 serif } h1 { font-size: 19pt } h2 { font-size: 14pt }"


def answers(law, start, notice, days, cap):
    """For each column its value and its sentence, or None."""
    written = "{0.day} {0:%B %Y}".format(date.fromisoformat(start))
    ending = f"Either party may end this Agreement without cause on {notice} written notice."
    return [
        (law, f"This Agreement is governed by the law of {law}."),
        (start, f"This Agreement takes effect on {written}."),
        notice and (days, ending),
        cap and (cap, f"The Supplier's total liability will not exceed {cap}."),
    ]


def agreement(supplier, *terms):
    law, start, notice, cap = (each[1] if each else "" for each in answers(*terms))
    clauses = {
        "Term": f"{start} It runs for two years, and then from year to year.",
        "Services": "The Supplier will perform the services in each order with reasonable skill "
        "and care, and will tell the Customer promptly of anything that may delay them.",
        "Charges": "The Supplier will invoice monthly in arrears. The Customer will pay each "
        "undisputed invoice by the end of the following month.",
        "Termination": "Either party may end this Agreement at once if the other commits a "
        f"material breach and does not remedy it when asked. {notice} Rights that have already "
        "accrued are not affected.",
        "Liability": f"Neither party is liable for indirect loss. {cap} Nothing here limits "
        "liability for fraud.",
        "Governing law": f"{law} The parties will try mediation before going to court.",
    }
    body = (f"<h2>{n}. {name}</h2><p>{text}" for n, (name, text) in enumerate(clauses.items(), 1))
    parties = f"<p>Between Wrenfield Holdings (the Customer) and {supplier} (the Supplier)."
    title = f"<title>Services Agreement: {supplier}</title><h1>Services Agreement</h1>"
    return f"<style>{STYLE}</style>{title}{parties}{''.join(body)}"


def reads(request):
    system, text = (message["content"] for message in request["messages"])
    terms = next(terms for supplier, *terms in AGREEMENTS if supplier in text)
    known = dict(zip(COLUMNS, answers(*terms), strict=True))
    asked = re.findall(r"^(\d+)\. ([^:]+):", system, re.MULTILINE)
    given = {n: known[name] for n, name in asked if known[name]}
    return json.dumps({n: {"value": value, "quote": quote} for n, (value, quote) in given.items()})


@contextmanager
def stocked():
    """A server that has the agreements, and a page that is signed in to it."""
    with (
        tempfile.TemporaryDirectory() as home,
        ModelServer() as model,
        serving(Path(home), model.environment, model) as served,
        sync_playwright() as playwright,
    ):
        model.script(otherwise=reads)
        browser = playwright.chromium.launch(executable_path=browser_path())
        page = browser.new_page(viewport={"width": 1440, "height": 780}, device_scale_factor=1.5)
        margin = dict.fromkeys(("top", "left", "right", "bottom"), "18mm")
        for terms in AGREEMENTS:
            page.set_content(agreement(*terms))
            served.upload(f"{terms[0]}.pdf", page.pdf(format="A4", margin=margin), COLLECTION)
        page.goto(f"{served.url}/#/review?collections={COLLECTION}")
        page.get_by_label("API key").fill(served.key)
        page.keyboard.press("Enter")
        yield served, page


def review(page):
    for name, (question, kind) in COLUMNS.items():
        page.get_by_role("button", name="Add column").click()
        page.get_by_label("Question").fill(question)
        page.get_by_label("Heading").fill(name)
        page.get_by_role("dialog").get_by_label("Answer").select_option(kind)
        page.get_by_text("tokens for").wait_for()
        page.get_by_role("button", name="Run on all").click()
        page.get_by_role("button", name=name, exact=True).wait_for()
        page.get_by_text("Full coverage").wait_for()
    page.get_by_role("gridcell").nth(1).click()
    page.get_by_role("button", name="Confirm").wait_for()
    for _ in range(18):
        page.keyboard.press("c")
    page.get_by_role("button", name="Page", exact=True).click()
    page.locator(".printed mark").first.wait_for()
    page.get_by_role("grid").focus()


if __name__ == "__main__":
    with stocked() as (_, page):
        review(page)
        page.screenshot(path=PICTURE)
