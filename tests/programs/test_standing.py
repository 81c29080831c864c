"""What counts as a change, and what outlives a run."""

import time
from pathlib import Path

import pytest

from sac import Client
from sac_sdk.errors import Invalid

# `paged-baseline-1.json` is what the first release stored for this program and these documents.
DOCUMENTS = [
    {"id": "a", "text": "Fee: $1,250\fTerms\fFee: $1,250\fFee: $90"},
    {"id": "b", "text": "Fee: $4,500"},
]
FEES = r"""
for d in scan():
    for m in re.finditer(r"Fee: \$([\d,]+)", d["text"]):
        fee = int(m[1].replace(",", ""))
        emit({"fee": fee, "evidence": "cells", "source": d["id"], "quote": m[0]})
"""


@pytest.fixture
def client(tmp_path):
    with Client(home=tmp_path, environ={}) as client:
        client.ingest(*DOCUMENTS)
        yield client


def counts(client, name="fees"):
    done = client.run(name, diff=True)
    assert done.status == "completed", done.error
    return tuple(done.findings["diff"]["counts"][kind] for kind in ("added", "changed", "removed"))


def test_a_baseline_of_the_first_release_diffs_as_empty(client, tmp_path):
    client.programs.put("fees", FEES)
    assert [row.get("page") for row in client.run("fees").rows] == [1, 3, 4, None]
    [baseline] = (tmp_path / "baselines").rglob("*.json")
    baseline.write_bytes(Path(__file__).with_name("paged-baseline-1.json").read_bytes())
    assert counts(client) == (0, 0, 0)


def test_a_quote_that_moved_is_no_change_but_a_column_called_page_is_compared(client):
    client.programs.put("fees", FEES)
    client.programs.put("own", FEES.replace('"evidence": "cells"', '"page": len(d["text"])'))
    assert counts(client) == counts(client, "own") == (4, 0, 0)
    client.ingest({"id": "b", "text": "Cover\fFee: $4,500"})
    assert (counts(client), counts(client, "own")) == ((0, 0, 0), (0, 1, 0))


def test_a_total_changes_with_its_sources(client):
    total = "{'all': 'fees', 'n': count(), 'source': [d['id'] for d in scan()], 'quote': None}"
    client.programs.put("fees", f"emit({total}, key='all')")
    assert [counts(client), counts(client)] == [(1, 0, 0), (0, 0, 0)]
    client.ingest({"id": "c", "text": "Fee: $1"})
    assert counts(client) == (0, 1, 0)


def test_old_runs_expire_only_if_asked_and_a_baseline_never(client, tmp_path, monkeypatch):
    client.programs.put("fees", FEES)
    with monkeypatch.context() as past:
        past.setattr(time, "time", lambda now=time.time: now() - 3 * 86_400)
        old, baseline, other = client.run("fees"), client.run("fees"), client.run(code="1")
    kept = {client.run(code="1").id, baseline.id}
    assert {run.id for run in client.runs()} == kept | {old.id, other.id}
    for days, left in (("4", {old.id, other.id}), ("2", set())):
        with Client(home=tmp_path, environ={"SAC_RUN_DAYS": days}) as expiring:
            kept.add(expiring.run(code="1").id)
        assert {run.id for run in client.runs()} == kept | left
    assert not list((tmp_path / "runs" / old.id).glob("*"))
    assert counts(client) == (0, 0, 0)
    with pytest.raises(Invalid, match="SAC_RUN_DAYS is '30d'"):
        Client(home=tmp_path, environ={"SAC_RUN_DAYS": "30d"})
