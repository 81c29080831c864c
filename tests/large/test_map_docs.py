"""`map_docs` in the embedded engine: what it returns, and what a failure costs."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import pytest

from sac_api.schemas import Run
from sac_sandbox import workers
from sac_sdk.prompt.guide import LARGE
from tests.fixtures.model import run, said
from tests.fixtures.several import TERMS
from tests.large.conftest import NOTICES, url

WORK = """
def work(d):
    n = int(d["id"][1:])
    emit({"lot": n, "source": d["url"], "quote": f"Lot: {n}"})
    %s
    return (n, {d["site"]}) if n %% 3 else None
"""
EVERY = list(range(NOTICES))


def lots(done):
    return [row["lot"] for row in done.rows]


def test_it_gives_what_a_loop_over_scan_gives(client, small_slices):
    serial = client.run(code=WORK % "" + "print([r for r in [work(d) for d in scan()] if r])")
    mapped = client.run(code=WORK % "" + "print(map_docs(work))")
    assert (mapped.status, mapped.steps[0].branches) == ("completed", 3)
    assert (mapped.rows, mapped.evidence) == (serial.rows, serial.evidence)
    assert mapped.steps[0].output.splitlines() == [
        "map_docs: 120 documents, 0 failed. emit: 120 accepted, 0 rejected.",
        serial.steps[0].output.splitlines()[0],
    ]


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("map_docs(lambda d: d['id'], 'leaks', where={'id': {'lt': 'n015'}})", "['n000', 'n010']"),
        ("map_docs(lambda d: 1, 'unheard')", "[]"),
        ("map_docs(lambda d: 0, 'leaks', site='plant0.example')[:2]", "[0, 0]"),
        ("parallel(lambda q: sum(map_docs(lambda d: 1, q)), ['leaks', 'passed'])", "[12, 108]"),
        ("map_docs(lambda d: len(map_docs(lambda e: 1, 'leaks')), phrase='Lot: 7')", "[12]"),
    ],
)
def test_it_takes_the_filters_of_scan_and_works_in_a_branch(client, code, printed):
    done = client.run(code=f"print({code})")
    assert (done.status, done.steps[0].output.splitlines()[-1]) == ("completed", printed)


@pytest.mark.parametrize(
    ("code", "error"),
    [("map_docs('leaks')", "takes a function first"), ("map_docs(len, limit=1)", "no keyword")],
)
def test_a_wrong_call_is_explained(client, code, error):
    assert error in client.run(code=code).error


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("return len", "plain data"),
        ("'x' * 10**11", "MemoryError"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_a_document_that_raises_is_named_and_costs_only_itself(client, fault, error):
    done = client.run(code=WORK % f"if n == 50: {fault}" + "print(len(map_docs(work)))")
    [shortfall] = done.shortfalls
    assert (done.status, shortfall.kind) == ("incomplete", "item_failed")
    assert shortfall.subjects == [url(50), "n050"] and error in shortfall.message
    assert lots(done) == [n for n in EVERY if n != 50]
    assert done.steps[0].output.split()[-1] == "79"


def test_a_document_that_never_ends_costs_only_itself(client, monkeypatch):
    monkeypatch.setattr("sac_agent.context.STEP_SECONDS", 1.5)
    done = client.run(code=WORK % "while n == 20: pass" + "map_docs(work, 'leaks')")
    assert [one.subjects for one in done.shortfalls] == [[url(20), "n020"]]
    assert lots(done) == [n for n in EVERY[::10] if n != 20]


@pytest.mark.parametrize(
    ("mending", "status"),
    [
        ("map_docs(lambda d: None, where={'id': ['n050', 'n060']})", "completed"),
        ("for d in fetch(['n050', 'n060']): bad = []; work(d)", "completed"),
        ("map_docs(lambda d: None, where={'id': ['n050']})", "incomplete"),
        ("emit({'a': 'n050', 'b': 'n060', 'source': 'n001', 'quote': 'Lot'})", "incomplete"),
    ],
)
def test_a_later_step_can_make_good_the_documents_that_failed(
    client, model_server, mending, status
):
    first = "bad = [50, 60]" + WORK % "assert n not in bad" + "_ = map_docs(work, 'leaks')"
    model_server.script(run(first), run(mending), "Done.")
    assert client.ask("Which lots leak?").status == status


def test_failures_past_the_limit_are_counted_and_closed_by_the_same_call(
    client, model_server, monkeypatch
):
    monkeypatch.setattr("sac_agent.calls.map_docs.FAILURES_NAMED", 5)
    broken = "map_docs(lambda d: d['missing'])"
    assert [one.count for one in client.run(code=broken).shortfalls] == [1] * 5 + [115]
    model_server.script(run(broken), run("map_docs(lambda d: None)"), "Done.")
    assert client.ask("Which lots leak?").status == "completed"


def test_a_function_that_only_fills_an_outer_list_is_told_so(client):
    done = client.run(code="rows = []\nmap_docs(lambda d: rows.append(d))")
    assert "changes to outer variables are not kept" in done.steps[0].output


def test_replace_reaches_only_the_documents_own_rows(client):
    again = 'emit({"lot": -n, "source": d["url"], "quote": "Lot"}, replace=True)'
    assert lots(client.run(code=WORK % again + "map_docs(work, 'leaks')")) == [
        -n for n in EVERY[::10]
    ]


def test_a_result_that_names_its_document_may_be_emitted_as_not_stated(client):
    code = "emit(map_docs(lambda d: {'cause': None, 'source': d['url'], 'quote': None}, 'leaks'))"
    done = client.run(code=code)
    assert (done.status, done.row_count) == ("completed", 12)


def test_the_function_may_call_the_model(client, model_server):
    model_server.script(
        otherwise=lambda request: json.dumps(
            {"n": int(re.search(r"Lot: (\d+)", said(request)[0])[1])}
        )
    )
    ask = """if n in (20, 30, 60):
        schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
        assert extract([d], "Which lot?", schema)[0]["data"]["n"] == n != 30"""
    done = client.run(code=WORK % ask + "map_docs(work, 'leaks')")
    assert [one.subjects for one in done.shortfalls] == [[url(30), "n030"]]
    assert (lots(done), done.usage.model_calls) == ([n for n in EVERY[::10] if n != 30], 3)


def test_a_document_that_kills_the_interpreter_after_a_pause_costs_only_itself(
    client, model_server
):
    model_server.script(otherwise=lambda request: '{"n": 1}')
    fault = "if n == 30: extract([d], 'Which lot?', {'n': 'integer'}), 'x' * 10**11"
    done = client.run(code=WORK % fault + "map_docs(work, 'leaks')")
    assert [one.subjects for one in done.shortfalls] == [[url(30), "n030"]]
    assert lots(done) == [n for n in EVERY[::10] if n != 30]


def test_a_document_that_gave_nothing_is_not_recorded_whatever_its_function_called(client):
    code = """
def work(d):
    emit([{"source": d["url"], "quote": q} for q in re.findall("leaks", d["text"])])
    if d["id"] == "n001":
        fetch("n002")
        return d["url"]
map_docs(work)"""
    engine = client.services.engine
    ledger = engine.ledger(engine.get(client.run(code=code).id))
    assert {*ledger.read} == {*ledger.retrieved} == {*map(url, [1, 2, *EVERY[::10]])}


@pytest.mark.parametrize("threshold", [NOTICES, NOTICES + 1])
def test_the_model_is_taught_it_only_for_a_large_collection(
    client, model_server, monkeypatch, threshold
):
    monkeypatch.setattr("sac_sdk.prompt.guide.LARGE_COLLECTION", threshold)
    model_server.script(run(LARGE[LARGE.index("def ") :]), "None.")
    assert client.ask("Which parts fray?").status == "completed"
    assert (LARGE in "".join(said(model_server.requests[0]))) == (threshold == NOTICES)


def test_a_failure_among_several_collections_names_its_own(both):
    done = both.run(code="print(map_docs(lambda d: d['id'] if '60' not in d['text'] else 1 / 0))")
    assert [one.subjects for one in done.shortfalls] == [[f"new:{TERMS}", "new:1"]]
    assert done.steps[0].output.splitlines()[-1] == "['new:2', 'old:1', 'old:2']"


def test_a_killed_worker_is_retried_and_doubles_no_row(client, small_slices, monkeypatch):
    work, killed = workers.Worker.run, []

    def killed_once(worker, *arguments):
        reply = work(worker, *arguments)
        if not killed:  # its slice is done, and the parent has not heard
            killed.append(worker)
            os.kill(worker._process.pid, signal.SIGKILL)
            return work(worker, *arguments)
        return reply

    monkeypatch.setattr(workers.Worker, "run", killed_once)
    done = client.run(code=WORK % "" + "map_docs(work)")
    assert killed and (done.status, lots(done)) == ("completed", EVERY)


def test_it_shows_progress_and_can_be_cancelled_and_resumed(client, small_slices):
    code = "import time" + WORK % "if n == 100: time.sleep(2)" + "print(len(map_docs(work)))"
    started = client.api.call(
        "POST", "/v1/runs", {"code": code, "collection": "notices", "background": True}, kind=Run
    )
    while not ((progress := client.get(started.id).progress) and progress.done):
        time.sleep(0.02)
    assert progress.documents == NOTICES
    client.cancel(started.id)
    while not (stopped := client.get(started.id)).ended:
        time.sleep(0.02)
    assert stopped.status == "cancelled"
    assert 0 < stopped.progress.done == stopped.row_count < NOTICES
    done = client.resume(started.id)
    assert (done.status, lots(done), done.progress) == ("completed", EVERY, None)
    assert done.steps[0].output.split()[-1] == "80"


def test_the_command_shows_how_many_documents_are_done(notices, tmp_path):
    program = tmp_path / "slow.py"
    program.write_text("import time\nmap_docs(lambda d: time.sleep(0.01))")
    done = subprocess.run(
        [sys.executable, "-m", "sac", "run", program, "--collection", "notices"],
        env=os.environ | {"SAC_HOME": str(tmp_path), "FORCE_COLOR": "1", "TERM": "xterm"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert re.search(rf"Mapped \d+ of {NOTICES} documents", done.stderr)
