"""Evidence reaches every caller beside the rows, on both hosts."""

import csv
import io
import uuid

import pytest

from sac import Client
from sac_api import limits

PROGRAM = """
docs = fetch(["red-1", "red-2"])
emit({"n": 1, "bird": "otters", "source": "red-1", "quote": {"n": "1 herons", "bird": "river"}})
emit({"total": 3, "source": [d["url"] for d in docs], "quote": None})
read = parallel(lambda name: fetch(name)[0]["id"], ["red-3"])
emit([{"fish": None, "source": name, "quote": None} for name in ["red-2", *read]])
"""
STATES = [["found", "unquoted"], ["computed"], ["not_stated"], ["not_stated"]]


@pytest.mark.parametrize("host", ["served", "stack"])
def test_each_row_has_its_evidence_and_what_was_read_is_known_across_pauses(request, host):
    server, name = request.getfixturevalue(host), f"notes-{uuid.uuid4().hex[:8]}"
    text = "The red team counted {} herons by the river.".format
    with Client(environ=server.environment, collection=name) as client:
        client.ingest(
            *(
                {"id": f"red-{n}", "url": f"https://r.example/{n}", "text": text(n)}
                for n in (1, 2, 3)
            )
        )
        done = client.run(code=PROGRAM)
        later = client.run(
            code="emit({'x': None, 'source': 'red-1', 'quote': None})", previous=done.id
        )
    assert (done.status, later.status) == ("completed", "completed")
    assert [[cell.state for cell in one.cells.values()] for one in done.evidence] == STATES
    place = done.evidence[0].places[0]
    assert (place.before, text(1)[place.start : place.end]) == ("The red team counted ", "1 herons")


def test_evidence_is_paged_with_its_rows_and_exported_apart(served, sac, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_BYTES", 100)
    rows = f"/v1/runs/{(run_id := served.run(PROGRAM)['id'])}/rows"
    assert served.get(f"{rows}?format=csv").text.startswith("n,bird,total,fish,source,quote,unq")
    exported = served.get(f"{rows}?format=csv&cells=true").content
    lines = list(csv.DictReader(io.StringIO(exported.decode())))
    assert [(line["row"], line["column"], line["state"], line["quote"]) for line in lines] == [
        ("1", "n", "found", "1 herons"),
        ("1", "bird", "unquoted", "river"),
        ("2", "total", "computed", ""),
        ("3", "fish", "not_stated", ""),
        ("4", "fish", "not_stated", ""),
    ]
    assert [one["row"] for one in served.get(f"{rows}?format=json&cells=true&cursor=2").json()] == [
        3
    ]
    assert served.get(f"{rows}?cells=true").status_code == 400
    assert sac("runs", "cells", run_id, "--out", "cells.csv", **served.environment).status == 0
    assert (tmp_path / "cells.csv").read_bytes() == exported
    shown = sac("runs", "show", run_id, **served.environment)
    assert "1 not in their quote, 1 computed, 2 not stated" in shown.err


def test_a_key_that_may_not_read_documents_gets_no_more_of_them_than_the_quotes(served):
    code = "emit({'source': 'red-1', 'quote': 'team'})\nfinish('The river [https://red.example/1]')"
    served.send("PUT", "/v1/programs/teams", {"code": code})
    key = served.new_key(programs_only=True)
    done = served.post("/v1/runs", {"program": "teams", "diff": True}, key=key)
    paths = ("", "/rows", "/rows?format=csv&cells=true", "/diff")
    for path in (f"/v1/runs/{done.json()['id']}{path}" for path in paths):
        assert "herons" in served.get(path).text
        assert "herons" not in done.text + served.get(path, key=key).raise_for_status().text
