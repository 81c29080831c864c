"""`parallel`, `delegate` and `extract` in the embedded engine."""

import json
import re
import threading

from sac_agent.limits import EXTRACT_BATCH
from sac_agent.runs.budget import spent
from tests.fixtures.engine import mill_url
from tests.fixtures.model import Fail, run, said

WORK = """
docs = scan()
def work(d):
    emit([{'mill': d['id'], 'source': d['url'], 'quote': d['text']}], replace=%s)
    return (d['id'], 60 // (int(d['id'][1:]) - %s))
"""
SAILS = "extract(%s, 'Count the sails.', {'type': 'object', 'properties': {'sails': {'type': 'integer'}}})"  # noqa: E501


def printed(done):
    [line] = [line for line in done.steps[0].output.splitlines() if line.startswith("[(")]
    return line


def count_sails(request):
    return json.dumps({"sails": int(re.search(r"has (\d+) sails", said(request)[0])[1])})


def test_parallel_gives_what_its_serial_twin_gives(mills):
    serial = mills.run(WORK % (False, 0) + "print([work(d) for d in docs])")
    forked = mills.run(WORK % (True, 0) + "print(parallel(work, docs))")
    assert (forked.status, forked.steps[0].branches, forked.row_count) == ("completed", 12, 12)
    assert mills.engine.rows(forked) == mills.engine.rows(serial)
    assert printed(forked) == printed(serial)


def test_a_failed_item_is_named_and_loses_nothing_else(mills):
    done = mills.run(WORK % (False, 2) + "print(parallel(work, docs[:3]))")
    assert done.status == "incomplete"
    assert re.search(r"(?s)item 1 .*ZeroDivisionError", done.error)
    assert "[('m01', -60), None, ('m03', 60)]" in done.steps[0].output


def test_many_items_keep_their_order(mills, monkeypatch):
    monkeypatch.setattr("sac_agent.fanout.SLICES", 3)
    monkeypatch.setattr("sac_agent.calls.parallel.SLICES", 3)
    done = mills.run("parallel(lambda n: n * n, range(100)) == [n * n for n in range(100)]")
    assert done.steps[0].output.strip() == "True"


def test_an_item_that_runs_out_of_memory_fails_alone(mills, monkeypatch):
    monkeypatch.setattr("sac_agent.fanout.SLICES", 1)
    monkeypatch.setattr("sac_agent.calls.parallel.SLICES", 1)
    done = mills.run("print(parallel(lambda n: len('x' * n), [1, 10**11, 3]))")
    assert (done.status, done.steps[0].output.splitlines()[-1]) == ("incomplete", "[1, None, 3]")


def test_extract_works_in_branches_and_its_usage_adds_up(mills):
    mills.model.script(otherwise=count_sails)
    done = mills.run(f"parallel(lambda d: {SAILS % '[d]'}[0]['data']['sails'], scan()[:4])")
    assert done.steps[0].output.strip() == "[1, 2, 3, 4]"
    assert (done.usage.model_calls, done.usage.total_tokens) == (4, mills.model.billed)


def test_extract_reports_each_document_that_failed(mills):
    odd = {
        2: '{"sails": "two"}',
        3: "No idea.",
        4: Fail(400, "Bad"),
        5: '```json\n{"sails": null}\n```',
    }
    mills.model.script(
        otherwise=lambda r: odd.get(json.loads(count_sails(r))["sails"], count_sails(r))
    )
    done = mills.run(f"[(r['data'], bool(r['error'])) for r in {SAILS % 'scan()[:5]'}]")
    expected = [({"sails": 1}, False), *[(None, True)] * 3, ({"sails": None}, False)]
    assert str(expected) in done.steps[0].output
    assert (done.status, "3 of 5 documents" in done.error) == ("incomplete", True)


def test_extract_stops_at_the_budget_and_keeps_what_it_has(mills):
    mills.model.script(otherwise=count_sails)
    done = mills.run(f"sum(1 for r in {SAILS % 'scan()'} if r['data'])", max_tokens=1_000)
    assert (done.status, "max_tokens" in done.error) == ("incomplete", True)
    assert 0 < int(done.steps[0].output.split()[-1]) == len(mills.model.requests) < 12
    assert mills.model.billed <= 1_000


def test_extract_gives_up_early_on_a_wrong_key(mills):
    mills.model.script(otherwise=Fail(401))
    done = mills.run(SAILS % "scan() * 5")
    assert (len(mills.model.requests), "60 of 60" in done.error) == (EXTRACT_BATCH, True)


def test_a_schema_cannot_make_the_host_fetch_a_url(mills):
    mills.model.script(otherwise='{"a": 1}')
    schema = {"type": "object", "properties": {"a": {"$ref": f"{mills.model.url}/schema"}}}
    done = mills.run(f"extract(scan()[:1], 'Go.', {schema})")
    assert (done.status != "completed", mills.model.fetched) == (True, [])


def delegated(request):
    messages = said(request)
    number = int(messages[0].rsplit(maxsplit=1)[-1])
    if number == 3:
        return Fail(400, "Not this one")
    if len(messages) > 1:
        return f"{number} sails [{mill_url(number)}]"
    return run(
        f"emit([{{'n': {number}, 'source': '{mill_url(number)}', 'quote': '{number} sails'}}])"
    )


def test_each_delegated_question_has_an_agent_of_its_own(mills):
    mills.model.script(otherwise=delegated)
    done = mills.run(
        "found = delegate([f'Sails of mill {n}' for n in (2, 3, 4)])\n"
        "emit([row for result in found for row in result['rows']])\n"
        "print([result['status'] for result in found])"
    )
    assert "['completed', 'failed', 'completed']" in done.steps[0].output
    assert (done.status, mills.column(done, "n")) == ("incomplete", [2, 4])
    assert "Sails of mill 3" in done.error
    assert done.usage.total_tokens == mills.model.billed


def test_branches_share_the_budget(mills):
    mills.model.script(otherwise=run("print('sail ' * 300)"))
    done = mills.run("delegate(['a', 'b', 'c'])", max_tokens=16_000)
    assert done.status == "incomplete"
    assert 0 < mills.model.billed == spent(done) <= 16_000


def test_a_share_too_small_to_use_is_refused_before_any_call(mills):
    done = mills.run("delegate(['a', 'b', 'c'])", max_tokens=6_000)
    assert (done.status, mills.model.requests) == ("failed", [])
    assert "covers 1, not 3" in done.error


def test_cancelling_stops_the_spending_and_resuming_doubles_nothing(mills):
    called, cancelled = threading.Event(), threading.Event()

    def slowly(request):
        called.set()
        cancelled.wait(60)
        return count_sails(request)

    mills.model.script(otherwise=slowly)
    started = mills.start(
        code=WORK % (False, 0) + f"parallel(lambda d: [work(d), {SAILS % '[d]'}], docs)"
    )
    assert called.wait(60)
    assert mills.engine.cancel(started.id).status == "cancelled"
    cancelled.set()
    stopped = mills.ended(started)
    assert stopped.status == "cancelled"
    assert stopped.usage.model_calls == len(mills.model.requests) <= 2
    done = mills.ended(mills.engine.resume(started.id))
    assert (done.status, done.row_count, len(mills.model.requests)) == ("completed", 12, 12)
    assert done.usage.total_tokens == mills.model.billed
