"""`scan` in a program, which is handed its documents a page at a time."""

import pytest

from sac_sandbox.process.interpreter import LIMITS
from tests.large.conftest import NOTICES, url


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr("sac_sdk.host.retrieval.PAGE_CHARACTERS", 500)


def test_its_pages_make_one_list_in_order_with_its_note(client):
    done = client.run(code="print([int(d['id'][1:]) for d in scan(sort='-id', limit=100)])")
    assert done.steps[0].output.splitlines() == [
        f"scan: limit=100 kept 100 of {NOTICES} matches.",
        str(list(range(NOTICES))[::-1][:100]),
    ]


def test_a_program_that_dies_half_way_leaves_no_scan_open(client, monkeypatch):
    closed = []

    def pages(*_, **__):
        try:
            while True:
                yield [], b'["%s"]' % (b"x" * 1_000_000)
        finally:
            closed.append(True)

    monkeypatch.setattr("sac_sdk.host.retrieval.Retrieval.scan_pages", pages)
    monkeypatch.setitem(LIMITS, "max_memory", 20_000_000)
    assert client.run(code="scan()").error.startswith("MemoryError")
    assert closed


def test_a_refusal_half_way_gives_no_documents_and_counts_none_as_read(client, monkeypatch):
    monkeypatch.setattr("sac_sdk.limits.SCAN_BYTES", 60_000)
    done = client.run(
        code=f"""
docs = None
try:
    docs = scan()
except RuntimeError as error:
    print(docs, error)
print(emit({{"fault": None, "source": {url(0)!r}, "quote": None}})["reasons"])
"""
    )
    refusal, reasons = done.steps[0].output.splitlines()[:2]
    assert refusal.startswith(f"None scan(): {NOTICES} documents match. One scan may take")
    assert "Use map_docs()" in refusal and "scan or fetch the document" in reasons
    assert (done.status, done.shortfalls[-1].kind) == ("incomplete", "limit_met")
