"""`completed` means that nothing is known to be missing."""

import threading
import time
from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sac_agent.hosts.deadline import Deadline
from sac_sdk.errors import Conflict
from tests.fixtures.engine import mill_url
from tests.fixtures.model import run

SET_UP = """
docs = scan(limit=6)
def row(d, quote=None, **more):
    return {'mill': d['id'], 'source': d['url'], 'quote': quote or d['text'], **more}
"""
GOOD = "for d in docs: emit([row(d)])"
RAISES = "for d in docs:\n    assert d['id'] != 'm04'\n    emit([row(d)])"
REJECTS = "emit([row(d, 'invented' if d['id'] > 'm04' else None) for d in docs])"
ITEM_FAILS = "def work(d):\n    emit([row(d)])\n    assert d['id'] != 'm02'\nparallel(work, docs)"
GATHERS = (
    "got = parallel(lambda d: 1 / (d['id'] != 'm02') and row(d), docs)\nemit(filter(None, got))"
)
SIX = [f"m{n:02}" for n in range(1, 7)]


def played(mills, *steps):
    mills.model.script(run(SET_UP + steps[0]), *map(run, steps[1:]), otherwise="Done.")
    return mills.ask(preview=False)


def kinds(done):
    return [(one.kind, one.count) for one in done.shortfalls]


@pytest.mark.parametrize(
    ("steps", "lacking", "rows"),
    [
        ([REJECTS], [("rejected_rows", 2)], 4),
        (["emit([row(d, 'invented') for d in docs])"], [("rejected_rows", 6)], 0),
        ([REJECTS, "emit([row(docs[4])])"], [("rejected_rows", 1)], 5),
        ([REJECTS, "emit([row(docs[0], n=1), row(docs[1], n=1)])"], [("rejected_rows", 2)], 6),
        ([REJECTS, "emit([row(docs[4], 'again invented')])"], [("rejected_rows", 2)], 4),
        (["emit([row(docs[0], 'no', n=1)])\nemit([row(docs[0], n=2)])"], [("rejected_rows", 1)], 1),
        (
            ["emit([row(docs[0]) | {'source': 'x'}])", "emit(row(docs[1]))"],
            [("rejected_rows", 1)],
            1,
        ),
        ([RAISES], [("step_raised", 1)], 3),
        ([RAISES, "print(docs[3])"], [("step_raised", 1)], 3),
        ([RAISES, "emit([row(docs[3])])"], [("step_raised", 1)], 4),
        ([RAISES, RAISES], [("step_raised", 1)], 3),
        (["rows = [row(d, n=1 / 0) for d in docs]\nemit(rows)"], [("step_raised", 1)], 0),
        ([GOOD + "\n'x' * 10**11"], [("step_raised", 1)], 0),
        (
            ["rows = []\n" + RAISES.replace("emit([row(d)])", "rows.append(row(d))"), "emit(rows)"],
            [("step_raised", 1)],
            3,
        ),
        (["try: search('mill', k=10**6)\nexcept ValueError: pass"], [("limit_met", 1)], 0),
        (["try: parallel(str, range(10**5))\nexcept Exception: pass"], [("limit_met", 1)], 0),
        ([ITEM_FAILS, "print('Fine.')"], [("item_failed", 1)], 6),
        ([ITEM_FAILS, "parallel(len, docs[2:])"], [("item_failed", 1)], 6),
        (
            [
                "got = parallel(lambda d: row(d) if d['id'] != 'm02' else 1 / 0, docs)",
                "emit([r for r in got if r], replace=True)",
            ],
            [("item_failed", 1)],
            5,
        ),
        (
            [GATHERS, "emit([r | {'n': 1} for r in got if r], replace=True)"],
            [("item_failed", 1)],
            5,
        ),
        (
            [
                GATHERS,
                "ids = []\nfor r in filter(None, got): ids.append(r['mill'])",
                "emit([row(d) for d in fetch(ids)], replace=True)",
            ],
            [("item_failed", 1)],
            5,
        ),
    ],
)
def test_what_nothing_mends_leaves_the_run_incomplete(mills, steps, lacking, rows):
    done = played(mills, *steps)
    assert (done.status, kinds(done), done.row_count) == ("incomplete", lacking, rows)
    assert done.shortfalls[0].message in done.error


@pytest.mark.parametrize(
    "steps",
    [
        [REJECTS, "emit([row(d) for d in docs[4:]])"],
        [REJECTS, "emit([row(d, n=2) for d in docs[4:]])"],
        [REJECTS, "emit([row(d) for d in docs], key='mill')"],
        [REJECTS, "emit([row(d) for d in docs], replace=True)"],
        [REJECTS + "\nemit([row(d) for d in docs[4:]])"],
        ["emit([row(d) | {'source': d['title']} for d in docs])", GOOD],
        [RAISES, GOOD],
        [RAISES, RAISES, GOOD],
        [RAISES.replace("row(d)", "row(d, 'Mill', n='wrong')"), GOOD.replace("(d)", "(d, n=1)")],
        [RAISES.replace("m04", "m02"), GOOD],
        [RAISES, "for d in docs[3:]: emit([row(d)])"],
        [RAISES.replace("])", "], key='mill')"), GOOD.replace("])", "], key='mill')")],
        [GOOD + "\nprint(unknown)"],
        [GOOD + "\nprint(unknown)", GOOD],
        ["print(docs[0]['nothing'])", GOOD],
        ["search('mill', k=10**6)", GOOD],
        ["try: search('mill', k=10**6)\nexcept ValueError: pass", "search('mill')\n" + GOOD],
        [ITEM_FAILS, "parallel(lambda d: emit([row(d)]), docs[1:2])"],
        [
            "parallel(lambda d: emit([row(d, n=1 / (d['id'] != 'm02'))]), docs)",
            "emit(row(docs[1]))",
        ],
        [
            "parallel(lambda i: 1 / (i != 'm02') and emit([row(fetch(i)[0])]), [d['id'] for d in docs])",  # noqa: E501
            "emit(row(docs[1]) | {'mill': 'M02'})",
        ],
    ],
)
def test_a_later_step_that_does_the_work_completes_the_run_with_each_row_once(mills, steps):
    done = played(mills, *steps)
    assert (done.status, done.error, done.shortfalls) == ("completed", None, [])
    assert sorted(name.lower() for name in mills.column(done, "mill")) == SIX


def test_work_that_is_redone_without_its_earlier_results_completes_the_run(mills):
    again = "got = [row(d) for d in docs if d['id'] != 'm02']\nemit(got, replace=True)"
    assert played(mills, GATHERS, again).status == "completed"


@pytest.mark.parametrize(
    ("follow_ups", "lacking"),
    [
        (["print(len([r for r in got if r]))"], ["item_failed"]),
        (["kept = [r for r in got if r]", "emit(kept)"], ["item_failed"]),
        (["print(1)", "emit(filter(None, got), replace=True)"], ["item_failed"]),
        (["emit([row(d) for d in docs])"], []),
        (["got = [row(d) for d in docs]", "emit(got)"], []),
        (["emit([*filter(None, got), row(docs[1])])"], []),
    ],
)
def test_a_follow_up_lacks_what_the_variables_that_it_uses_lack(mills, follow_ups, lacking):
    done = played(mills, GATHERS)
    for code in follow_ups:
        done = mills.run(code, previous=done.id)
    assert [one.kind for one in done.shortfalls] == lacking
    assert done.status == ("incomplete" if lacking else "completed")


def test_identical_rows_of_steps_that_did_not_raise_all_stay(mills):
    assert played(mills, GOOD, GOOD, "emit([row(docs[0])] * 2)").row_count == 14


def test_going_on_within_one_document_drops_none_of_its_earlier_rows(mills):
    loop = "for n in range({}):\n    emit([row(docs[0], n=n)])\n    assert n != 1"
    done = played(mills, "", "docs = fetch('m01')\n" + loop.format("5"), loop.format("2, 5"))
    assert (done.status, mills.column(done, "n")) == ("completed", [0, 1, 2, 3, 4])


def test_the_run_names_what_it_lacks_and_the_model_is_told_how_to_mend_it(mills):
    [lacking] = played(mills, REJECTS).shortfalls
    assert lacking.subjects == [mill_url(5), mill_url(6)]
    assert "2 × quote is not in its source" in lacking.message
    assert "Incomplete until you emit the rejected rows" in str(mills.model.requests[-1])
    assert played(mills, RAISES).shortfalls[0].subjects[0] == mill_url(4)


def test_finish_is_held_back_by_rows_that_were_rejected_before_a_pause(mills):
    code = f"{REJECTS}\nparallel(abs, [1])\nfinish('All six.')"
    done = mills.run(SET_UP + code)
    assert (done.status, done.answer) == ("incomplete", None)
    assert played(mills, code).answer == "Done."


def test_a_cancel_that_comes_as_a_run_ends_leaves_its_real_end(mills, idle):
    started = mills.start(question="Well?")
    mills.model.script(lambda _: mills.engine.cancel(started.id) and "Done.")
    mills.engine.advance(idle.tasks[0], Deadline())
    done = mills.engine.get(started.id)
    assert (done.status, done.answer) == ("completed", "Done.")
    with pytest.raises(Conflict):
        mills.engine.resume(started.id)


@pytest.mark.parametrize("pause", ["", "parallel(abs, [1])"])
def test_a_step_that_is_cancelled_keeps_its_rows_and_doubles_none_on_resume(
    mills, monkeypatch, pause
):
    from sac_sandbox.process.interpreter import Interpreter

    asleep, sleep = threading.Event(), Interpreter.sleep

    def once(interpreter, seconds):
        if seconds and not asleep.is_set():
            asleep.set()
            sleep(interpreter, seconds)

    monkeypatch.setattr(Interpreter, "sleep", once)
    started = mills.start(code=f"import time\n{SET_UP}{pause}\n{GOOD}\ntime.sleep(100)")
    assert asleep.wait(30)
    mills.engine.cancel(started.id)
    stopped = mills.ended(started)
    assert (stopped.status, stopped.row_count, kinds(stopped)) == ("cancelled", 6, [("stopped", 1)])
    done = mills.ended(mills.engine.resume(started.id))
    assert (done.status, mills.column(done, "mill"), done.shortfalls) == ("completed", SIX, [])


def test_a_run_whose_execution_was_aborted_has_failed_and_can_be_resumed(mills, idle, monkeypatch):
    started = mills.start(code=SET_UP + ITEM_FAILS.replace("m02", "none"))
    mills.engine.advance(idle.tasks[0], Deadline())
    with monkeypatch.context() as later:
        later.setattr(idle, "was_aborted", lambda _: True)
        later.setattr(time, "time", lambda: started.created + 5)
        assert mills.engine.get(started.id).status == "failed"
    mills.configure()
    assert mills.ended(mills.engine.resume(started.id)).row_count == 6


# A step goes through all six documents. At each it emits its row, or a row with an invented quote,
# or raises. It may first pause, and may catch a limit's error or replace the rows so far.
STEPS = st.fixed_dictionaries(
    {
        "fates": st.lists(
            st.sampled_from(["emit"] * 8 + ["reject", "raise"]), min_size=6, max_size=6
        ),
        "pause_at": st.sampled_from([None, None, 0, 2, 5]),
        "catch": st.sampled_from([False] * 4 + [True]),
        "replace": st.sampled_from([False] * 4 + [True]),
    }
)
PROGRAM = """
if {replace}: emit([], replace=True)
try: search('mill', k=10**6 if {catch} else 1)
except ValueError: pass
for n, d in enumerate(docs):
    if n == {pause_at}: parallel(abs, [1])
    assert {fates}[n] != 'raise'
    emit([row(d, 'invented' if {fates}[n] == 'reject' else None)])
"""


def expected(steps):
    """The rows and the status, by the rules as the manual gives them."""
    kept, of_raised, rejected, limit_met, raised = Counter(), [], set(), False, []
    for step in steps:
        if step["replace"]:
            kept, of_raised, rejected, raised = Counter(), [], set(), []
        limit_met = step["catch"]
        fates = step["fates"]
        raises = "raise" in fates
        reached = fates[: fates.index("raise")] if raises else fates
        rows = {SIX[n] for n, fate in enumerate(reached) if fate == "emit"}
        rejected = rejected - rows | {SIX[n] for n, fate in enumerate(reached) if fate == "reject"}
        for earlier in of_raised:
            earlier -= rows
        # One that had rows is made good once they are all replaced, or the rest have theirs.
        for _, _, unreached in raised:
            unreached -= rows
        raised = [
            (had, left, unreached)
            for had, left, unreached in raised
            if not (had and not left) and (raises or unreached)
        ]
        if raises:
            of_raised.append(set(rows))
            after = {name for name in SIX if rows and name > max(rows)}
            raised.append((bool(rows), of_raised[-1], after))
        else:
            kept.update(rows)
    rows = sorted([*kept.elements(), *(name for earlier in of_raised for name in earlier)])
    return rows, "incomplete" if rejected or limit_met or raised else "completed"


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEPS, min_size=1, max_size=4))
def test_random_programs_give_the_rows_and_status_of_a_simple_model(mills, steps):
    programs = [PROGRAM.format(**step) for step in steps]
    done = played(mills, *programs)
    rows, status = expected(steps)
    assert (sorted(mills.column(done, "mill")), done.status) == (rows, status), done.error
