"""Identifiers in headings are part of a layout, and the first release knew only `ABC-123`."""

import shutil
from pathlib import Path

import pytest

from sac import Client
from sac_sdk.prompt.layouts import signature

PROGRAM = 'emit([{"source": d["url"], "quote": d["text"][:9]} for d in scan() if d["parsed"]])'
RELEASED = Path(__file__).with_name("identifiers-baseline-1.json")
IDENTIFIERS = {"hyphen": "REC-10{n}", "joined": "INV2040{n}", "lower": "case_88{n}"}
TEMPLATES = {
    "title": "# {id}: a flaw found in the kettle\n\nIts lid may open under pressure.",
    "labels": "# {id}: a flaw found in the kettle\n\nRisk: some\n\nBatch: 1.{n}",
    "entries": "# Recalls\n\n## {id}: a flaw found in the kettle\n\nRisk: some",
    "mixed": "# Notice {id} on our kettles\n\n## REC-20{n}: the lid may open\n\nReturn it.",
    "two": "# Recalls\n\n## SHA256 sums were wrong (REC-30{n})\n\nSee {id}.",
    "flat": "## {id}: the lid may open\n\nReturn it.\n\n## What you should do now\n\nCall us.",
}


def pages(n, *, parsed, identifiers=IDENTIFIERS, templates=TEMPLATES):
    return [
        {
            "url": f"https://{kind}-{name}/{n}",
            "text": template.format(id=identifier.format(n=n), n=n),
            "parsed": parsed,
        }
        for kind, identifier in identifiers.items()
        for name, template in templates.items()
    ]


def first_week(client):
    client.ingest(*(page for n in range(3) for page in pages(n, parsed=True)))
    client.programs.put("recalls", PROGRAM)
    assert client.run("recalls").status == "completed"


def test_a_baseline_of_the_first_release_raises_no_drift(tmp_path):
    with Client(home=tmp_path, environ={}) as client:
        first_week(client)
        (baseline,) = tmp_path.glob("**/baselines/**/*.json")
        shutil.copy(RELEASED, baseline)  # what that release stored after `first_week`
        assert "inv 0" not in RELEASED.read_text()
        for n, parsed in [(4, False), (5, True), (6, False)]:
            client.ingest(*pages(n, parsed=parsed))
            run = client.run("recalls")
            assert (run.status, run.error) == ("completed", None)


@pytest.mark.parametrize("kind", IDENTIFIERS)
def test_headings_that_lose_their_identifiers_are_drift(tmp_path, kind):
    entries = {"entries": TEMPLATES["entries"]}
    with Client(home=tmp_path, environ={}) as client:
        first_week(client)
        client.ingest(*pages(4, parsed=False, identifiers={kind: "Notice"}, templates=entries))
        drift = client.run("recalls").findings["drift"]
        assert [each["source"] for each in drift] == [f"{kind}-entries"]


def test_a_date_in_a_heading_is_no_identifier():
    assert signature("# Our update of 08-Aug-2023") == signature("# Our update of 11-Sep-2024")
