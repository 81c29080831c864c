"""Faults at the one moment when they could hang a run, lose a paid reply or pass a budget."""

import threading
import time
from contextlib import suppress

import pytest

from sac_agent.hosts.deadline import Deadline
from sac_agent.hosts.tasks import Done, FanOut
from sac_agent.limits import REVIVALS
from sac_agent.run import Budget
from sac_agent.runs.budget import spent
from sac_sdk.errors import SacError, Unavailable
from tests.fixtures.engine import expire, mill_url, stored
from tests.fixtures.model import Fail, Say, run

EMIT = "emit([{'mill': d['id'], 'source': d['url'], 'quote': d['text']} for d in scan()])\n"


def failing(monkeypatch, store, method, when):
    """Make a store's method raise for each key of which `when` is true."""
    real = getattr(store, method)

    def faulty(key, *args, **named):
        if when(key):
            raise Unavailable("The disk is full.")
        return real(key, *args, **named)

    monkeypatch.setattr(store, method, faulty)


def test_a_run_whose_thread_could_not_even_record_its_failure_does_not_stay_running(
    mills, monkeypatch
):
    full = threading.Event()
    mills.model.script(lambda _: full.set() or "Lost.", "Done.")
    monkeypatch.setattr("sac_agent.runs.claim.SAVE_DELAYS", (0,))
    with monkeypatch.context() as disk:
        failing(disk, mills.store, "put", lambda _: full.is_set())
        started = mills.start(question="Well?")
        with pytest.raises(Unavailable, match="disk is full"):
            mills.engine.wait(started.id, 60)
    assert mills.engine.get(started.id).status == "failed"
    assert mills.ended(mills.engine.resume(started.id)).answer == "Done."


def test_a_caller_that_dies_before_it_hands_a_fan_out_over_leaves_a_short_lease(
    mills, idle, monkeypatch
):
    monkeypatch.setattr(mills.engine, "_hand_over", lambda _: None)
    started = mills.start(code="parallel(str, [1, 2])", deadline=Deadline.after(100))
    claim = stored(mills, started.id)
    assert claim.state.phase.outcome and claim.lease.expires < time.time() + 200


def test_an_interrupted_run_that_is_read_after_its_time_does_not_blame_its_budget(mills, idle):
    started = mills.start(code="1", max_seconds=0.001)
    expire(mills, started.id)
    time.sleep(0.002)
    assert "interrupted" in mills.engine.get(started.id).error


def test_polling_while_no_execution_can_start_does_not_use_up_the_revivals(
    mills, idle, monkeypatch
):
    def refuse(engine, task):
        raise Unavailable("Step Functions is throttled.")

    now = time.time()
    monkeypatch.setattr(idle, "start_task", refuse)
    monkeypatch.setattr(time, "time", lambda: now)
    started = mills.start(code="1")
    assert {mills.engine.get(started.id).status for _ in range(10)} == {"running"}


def test_a_merge_that_comes_again_late_leaves_the_next_fan_out_alone(mills, idle):
    started = mills.start(code="print(parallel(abs, [-1]), parallel(abs, [-2]))")
    [task], engine = idle.tasks, mills.engine
    while isinstance(reply := engine.advance(task, Deadline()), FanOut):
        engine.merge(task)
        engine.advance(reply.tasks[0], Deadline())
        engine.merge(task)
    done = engine.get(started.id)
    assert (done.status, done.steps[0].output.strip()) == ("completed", "[1] [2]")


def test_end_hooks_never_see_an_ending_that_did_not_stand(mills, idle, monkeypatch):
    endings = []
    mills.engine.end_hooks = [lambda _, ended: endings.append(ended.status)]
    started = mills.start(code="1")
    key = f"runs/{started.id}/run.json"
    stale, get = [mills.store.get(key)], mills.store.get
    mills.engine.advance(idle.tasks[0], Deadline())
    monkeypatch.setattr(mills.store, "get", lambda k: stale.pop() if stale else get(k))
    mills.engine.fail(idle.tasks[0], "It timed out.")
    assert endings == ["completed"]


def test_an_end_hook_that_always_fails_does_not_keep_the_run_running(mills):
    mills.configure(end_hooks=[lambda *_: 1 / 0])
    done = mills.run(EMIT)
    assert (done.status, done.row_count) == ("incomplete", 12)
    assert "could not be closed: ZeroDivisionError" in done.error


def test_a_run_that_kills_whoever_closes_it_is_given_to_the_agent_and_then_ends(mills, idle):
    def die(*_):
        raise SystemExit

    mills.engine.end_hooks = [die]
    with pytest.raises(SystemExit):
        mills.start(code=EMIT, run_id="deadly", deadline=Deadline.after(100))
    for _ in range(2 * REVIVALS + 1):
        expire(mills, "deadly")
        with suppress(SystemExit):
            mills.engine.get("deadly")
    done = mills.engine.get("deadly")
    assert (done.status, done.row_count, len(idle.tasks)) == ("failed", 12, REVIVALS)


def test_a_run_whose_parts_have_expired_still_ends(mills, idle):
    started = mills.start(code="large = [str(7**n) for n in range(1000)]\nparallel(str, [1, 2])")
    mills.engine.advance(idle.tasks[0], Deadline())
    mills.store.delete(f"runs/{started.id}/{stored(mills, started.id).state.phase.outcome.name}")
    assert mills.engine.advance(idle.tasks[0], Deadline()) == Done()
    assert "has expired" in mills.engine.get(started.id).error


def test_a_damaged_record_is_named_and_hides_no_other_run(mills):
    good, bad = mills.run("1"), mills.run("2")
    mills.store.put(f"runs/{bad.id}/run.json", b'{"format": 1, "id": ')
    with pytest.raises(SacError, match=f"Run {bad.id} is damaged"):
        mills.engine.get(bad.id)
    assert [found.id for found in mills.engine.runs()] == [good.id]


def test_an_answer_is_saved_before_its_citations_are_looked_up(mills, idle, monkeypatch):
    program = "emit([{'n': n, 'source': 'm01', 'quote': 'Mill 1'} for n in range(200)])"
    mills.model.script(run(program), Fail(429), otherwise=f"One [{mill_url(1)}].")
    started = mills.start(question="Well?", deadline=Deadline.after(200))
    with monkeypatch.context() as outage, pytest.raises(Unavailable):
        failing(outage, mills.store, "get", lambda key: key.endswith(started.ledger[-1].name))
        mills.engine.advance(idle.tasks[0], Deadline())
    mills.engine.advance(idle.tasks[0], Deadline())
    done = mills.engine.get(started.id)
    assert (done.status, len(mills.model.requests)) == ("completed", 3)


def test_an_answer_that_comes_as_the_callers_time_ends_needs_no_hand_over(mills, idle, monkeypatch):
    mills.model.script("Done.")
    monkeypatch.setattr(Deadline, "is_near", lambda _: bool(mills.model.requests))
    assert mills.start(question="Well?", deadline=Deadline.after(200)).status == "completed"


def test_a_store_that_fails_during_a_rate_limit_loses_no_reply_of_the_batch(
    mills, idle, monkeypatch
):
    outage = []
    limit = Fail(429, headers={"Retry-After": "0"})
    mills.model.script(lambda _: outage.append(1) or limit, otherwise='{"sails": 1}')
    failing(monkeypatch, mills.store, "get", lambda _: outage and outage.pop())
    started = mills.start(code="extract(scan()[:4], 'Count the sails.', {'sails': 'integer'})")
    mills.engine.advance(idle.tasks[0], Deadline())
    done = mills.engine.get(started.id)
    assert (done.status, len(mills.model.requests)) == ("completed", 5)
    assert done.usage.total_tokens == mills.model.billed


def test_usage_shows_what_a_lost_reply_may_have_cost(mills):
    mills.model.script(Say("Unheard.", lost=True), "Done.")
    usage = mills.ask().usage
    assert usage.total_tokens < mills.model.billed <= usage.total_tokens + usage.unconfirmed_tokens


def test_a_fan_out_resumed_with_less_keeps_to_the_smaller_budget(mills, idle):
    mills.model.script(otherwise=run("print('sail ' * 300)"))
    started = mills.start(code="delegate(['a', 'b'])", max_tokens=400_000, max_steps=8)
    mills.engine.advance(idle.tasks[0], Deadline())
    mills.engine.fail(idle.tasks[0], "It died.")
    mills.configure()
    done = mills.ended(mills.engine.resume(started.id, Budget(max_tokens=12_000)))
    assert 0 < mills.model.billed == spent(done) <= 12_000


def test_a_table_of_digits_is_not_sent_on_a_budget_that_it_would_pass(mills):
    digits = " ".join("1234567890" * 200)  # a token for each character, in o200k
    mills.model.script(otherwise="{}")
    mills.ask(digits, preview=False, strategy="single", max_tokens=len(digits))
    assert mills.model.requests == []


def test_the_count_of_rows_is_true_after_a_resumed_step_is_rolled_back(mills, idle):
    started = mills.start(code=EMIT + "parallel(str, [1])\n'x' * 10**11")
    mills.engine.advance(idle.tasks[0], Deadline())
    mills.engine.fail(idle.tasks[0], "It died.")
    assert mills.engine.get(started.id).row_count == 12
    mills.configure()
    done = mills.ended(mills.engine.resume(started.id))
    assert (done.row_count, mills.engine.rows(done)) == (0, [])


def test_results_past_what_a_merge_can_hold_are_reported_by_their_items(mills, monkeypatch):
    monkeypatch.setattr("sac_agent.fanout.FAN_OUT_BYTES", 25_000)
    done = mills.run("print([bool(text) for text in parallel(lambda n: 'x' * n, [10_000] * 3)])")
    assert (done.status, "[True, True, False]" in done.steps[0].output) == ("incomplete", True)
    assert "item 2" in done.error and "Return less" in done.error
