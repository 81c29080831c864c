"""Leases, hand-overs and what is stored."""

import shutil
from pathlib import Path

import pytest

from sac_agent.hosts.deadline import Deadline
from sac_agent.hosts.tasks import Done
from sac_agent.limits import QUESTION_CHARACTERS, REVIVALS
from sac_sdk.errors import Conflict, Invalid, NewerFormat, NotFound, TooLarge
from tests.fixtures.engine import expire
from tests.fixtures.model import Fail, run

SAMPLES = Path(__file__).parents[1] / "formats"


def test_a_short_run_ends_inline_and_is_never_handed_over(mills, idle):
    mills.model.script(run("1"), "Done.")
    done = mills.start(question="Well?", deadline=Deadline.after(200))
    assert (done.status, idle.tasks) == ("completed", [])


def test_no_call_starts_where_the_callers_time_would_cut_it_off(mills, idle):
    mills.model.script("Done.")
    started = mills.start(question="Well?", deadline=Deadline.after(23))
    assert (started.status, mills.model.requests) == ("running", [])
    mills.engine.advance(idle.tasks[0], Deadline())
    done = mills.engine.get(started.id)
    assert (done.answer, done.usage.model_calls, done.usage.unconfirmed_tokens) == ("Done.", 1, 0)


def test_a_rate_limit_inline_hands_the_run_over(mills, idle):
    mills.model.script(Fail(429), "Done.")
    started = mills.start(question="Well?", deadline=Deadline.after(200))
    assert (started.status, len(mills.model.requests)) == ("running", 1)
    assert mills.engine.advance(idle.tasks[0], Deadline()) == Done()
    assert mills.engine.get(started.id).answer == "Done."


def test_reading_a_run_whose_lease_expired_takes_it_up_and_retires_the_old_task(mills, idle):
    started = mills.start(code="print('once')")
    expire(mills, started.id)
    mills.engine.get(started.id)
    old, new = idle.tasks
    mills.engine.advance(old, Deadline())
    assert mills.engine.get(started.id).status == "running"
    mills.engine.advance(new, Deadline())
    mills.engine.advance(new, Deadline())
    assert [step.output.strip() for step in mills.engine.get(started.id).steps] == ["once"]


def test_a_run_whose_function_keeps_dying_fails(mills, idle):
    started = mills.start(code="1")
    for _ in range(REVIVALS + 1):
        assert mills.engine.get(started.id).status == "running"
        expire(mills, started.id)
    assert mills.engine.get(started.id).status == "failed"


def test_a_slice_that_dies_is_reported_by_its_items(mills, idle):
    started = mills.start(code="print(parallel(lambda n: n + 1, [10, 20]))")
    task = idle.tasks[0]
    first, second = mills.engine.advance(task, Deadline()).tasks
    mills.engine.advance(first, Deadline())
    mills.engine.fail(second, "It was killed.")
    mills.engine.merge(task)
    mills.engine.merge(task)
    mills.engine.advance(task, Deadline())
    done = mills.engine.get(started.id)
    assert (done.status, done.error) == (
        "incomplete",
        "parallel: item 1 (20) failed: It was killed.",
    )
    assert "[11, None]" in done.steps[0].output


def test_starting_twice_with_one_id_runs_once(mills):
    first = mills.run("1", run_id="same")
    assert mills.run("2", run_id="same") == first


def test_runs_are_listed_newest_first_and_can_be_deleted(mills):
    a, b, c = (mills.run("1").id for _ in range(3))
    assert [found.id for found in mills.engine.runs()] == [c, b, a]
    assert [found.id for found in mills.engine.runs(after=c)] == [b, a]
    mills.engine.delete(b)
    assert [found.id for found in mills.engine.runs()] == [c, a]
    assert not list(mills.store.keys(f"runs/{b}/"))


def test_an_end_hook_can_change_how_a_run_ends(mills):
    mills.configure(end_hooks=[lambda engine, ended: setattr(ended, "status", "incomplete")])
    assert mills.run("1").status == "incomplete"


def test_a_run_that_reached_its_end_cannot_be_resumed_or_cancelled(mills):
    done = mills.run("1")
    with pytest.raises(Conflict, match="nothing to resume"):
        mills.engine.resume(done.id)
    assert mills.engine.cancel(done.id).status == "completed"


@pytest.mark.parametrize("run_id", ["nothing", "../keys/x", "", "a" * 500])
def test_an_unknown_run_is_not_found(mills, run_id):
    with pytest.raises(NotFound):
        mills.engine.get(run_id)


def test_an_empty_or_enormous_question_is_refused(mills):
    with pytest.raises(Invalid, match="empty"):
        mills.ask(" ")
    with pytest.raises(TooLarge, match="Ingest long texts"):
        mills.ask("?" * (QUESTION_CHARACTERS + 1))


@pytest.mark.parametrize("sample", ["run-1", "run-2"])
def test_a_stored_run_opens_whole_and_can_be_followed_up(mills, sample):
    shutil.copytree(SAMPLES / sample, mills.store.root, dirs_exist_ok=True)
    [old] = mills.engine.runs()
    assert (old.id, old.status, old.answer) == ("sample", "completed", "Twelve mills.")
    assert mills.column(old, "sails") == list(range(1, 13))
    assert mills.run("count()", previous="sample").steps[0].output.split()[-1] == "12"


def test_a_run_in_a_newer_format_is_refused(mills):
    mills.store.put("runs/later/run.json", b'{"format": 99}')
    with pytest.raises(NewerFormat, match="Upgrade"):
        mills.engine.get("later")
