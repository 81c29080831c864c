"""`extract`, `delegate` and `parallel` suspend the program, and `parallel` forks it."""

import pytest

from sac_sandbox.limits import MAX_MEMORY, MAX_RETURNED
from sac_sandbox.port import Finished, Paused, Returned, RolledBack


def merged(notebook, code):
    """Each branch's outcome, and the parent's once it has their results."""
    paused = notebook.run(code)
    items = list(range(len(paused.end.arguments["labels"])))
    branches = notebook.fork(paused, items)
    return branches, notebook.resume(paused, [branch.end.value for branch in branches])


def test_extract_pauses_and_resumes_with_its_result(notebook):
    paused = notebook.run("print('a')\nfound = extract(['n1'], 'Which?', {'m': 'str'})\nfound[0]")
    assert paused.end.function == "extract"
    assert "model K1" in paused.end.arguments["documents"][0]["text"]
    resumed = notebook.resume(paused, [{"data": {"m": "K1"}}])
    assert (paused.output, resumed.output) == ("a\n", "{'data': {'m': 'K1'}}\n")
    assert notebook.output("len(found)") == "1\n"


def test_a_pause_can_end_in_an_error_on_its_line(notebook):
    paused = notebook.run("x = 1\ndelegate(['Why?'])")
    assert (paused.end.function, paused.end.arguments) == ("delegate", {"questions": ["Why?"]})
    end = notebook.resume(paused, error="No budget is left.").end
    assert end.error == "RuntimeError: No budget is left.\n  line 2: delegate(['Why?'])"


def test_empty_lists_need_no_pause(notebook):
    code = "extract([], 'Which?', {'m': 'str'}), delegate([]), parallel(len, [])"
    assert notebook.output(code) == "([], [], [])\n"


def test_branches_have_the_closure_and_do_not_see_each_other(notebook):
    notebook.run("seen = []")
    branches, parent = merged(
        notebook,
        "def work(n):\n"
        "    seen.append(n)\n"
        "    emit([{'n': n, 'source': 'n1', 'quote': 'kettle'}])\n"
        "    finish('Not mine to say.')\n"
        "    return list(seen), count(f'K{n}')\n"
        "parallel(work, (n for n in [1, 9])), seen",
    )
    assert [branch.emissions[0].rows[0]["n"] for branch in branches] == [1, 9]
    assert [branch.answer for branch in branches] == [None, None]
    assert parent.output == "([([1], 1), ([9], 0)], [])\n"


def test_plain_data_leaves_a_branch_unchanged(notebook):
    _, parent = merged(
        notebook,
        "from datetime import date, datetime\n"
        "values = [(1, [2.5]), {(1, 2): {3}}, Counter('aa'), frozenset('é'), 2**80, float('inf'),\n"
        "          date(2024, 1, 2), datetime(2024, 1, 2, 3), None, True, ['tuple', 1], '']\n"
        "repr(parallel(lambda all: all, [values])[0]) == repr(values)",
    )
    assert parent.output == "True\n"


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("1 / 0", "division by zero\n  line 3: parallel(work, [0, 1])\n  line 2: return "),
        ("re.match('a', 'a')", "returns plain data"),
        ("[work]", "not function"),
        ("delegate(['Why?'])", "a branch cannot delegate"),
        ("exit()", "SystemExit"),
        (f"'x' * {MAX_RETURNED}", "Return less"),
    ],
)
def test_a_failed_item_gives_none_and_the_others_stand(notebook, body, error):
    code = f"def work(n):\n    return n or {body}\nparallel(work, [0, 1])"
    branches, parent = merged(notebook, code)
    assert error in branches[0].end.error
    assert parent.output == "[None, 1]\n"


@pytest.mark.parametrize("call", ["parallel(work, [0])", "fan_out()"])
def test_a_handler_around_parallel_does_not_run_in_a_branch(notebook, call):
    notebook.run("work = lambda n: 1 / n\ndef fan_out(): return parallel(work, [0])")
    code = f"try:\n    print({call})\nexcept Exception:\n    print('handled')\nprint('end')"
    (branch,), parent = merged(notebook, code)
    assert (branch.end.error, branch.output) == ("ZeroDivisionError: division by zero", "")
    assert parent.output == "[None]\nend\n"


def test_parallel_in_a_branch_runs_in_series_with_the_same_results(notebook):
    code = "parallel(lambda n: parallel(lambda d: (n / d,), [0, 2]), [4])"
    (branch,), parent = merged(notebook, code)
    [failure] = [shortfall.message for shortfall in branch.shortfalls]
    assert failure == "parallel: 0 failed: ZeroDivisionError: division by zero"
    assert branch.output == failure + "\n"
    assert parent.output == "[[None, (2.0,)]]\n"


def test_a_branch_pauses_for_extract_and_the_fork_stops_there(notebook):
    paused = notebook.run(
        "parallel(lambda n: n and extract([n], 'Which?', {'m': 'str'}), ['', 'n1', ''])"
    )
    assert (paused.end.function, paused.end.arguments) == (
        "parallel",
        {"labels": ["''", "'n1'", "''"]},
    )
    first, second = notebook.fork(paused, [0, 1, 2])
    assert isinstance(second.end, Paused)
    second = notebook.resume(second, [{"m": 1}], in_branch=True)
    assert isinstance(second.end, Returned)
    parent = notebook.resume(paused, [first.end.value, second.end.value, None])
    assert isinstance(parent.end, Finished)
    assert parent.output == "['', [{'m': 1}], None]\n"


def test_an_item_times_out_only_when_it_had_the_whole_time(notebook):
    paused = notebook.run("import time\nparallel(time.sleep, [0, 99])")
    assert [type(each.end) for each in notebook.fork(paused, [0, 1], seconds=1)] == [Returned]
    assert [type(each.end) for each in notebook.fork(paused, [1, 0], seconds=0.2)] == [RolledBack]


def test_an_item_leaves_the_next_neither_its_state_nor_less_memory(notebook):
    code = f"""
import sac_sdk
held = []
def work(share):
    held.append("x" * int(share * {MAX_MEMORY}))
    sac_sdk.__all__.append("mine")
    return len(held), sac_sdk.__all__.count("mine")
parallel(work, [0.6, 2, 0.6, 0.6])"""
    paused = notebook.run(code)
    first, greedy, *rest = (branch.end for branch in notebook.fork(paused, [0, 1, 2, 3]))
    assert "MemoryError" in greedy.error
    assert rest == [first, first]
    assert notebook.resume(paused, [first.value]).output == "[(1, 1)]\n"


def test_the_items_of_a_fork_share_its_index_calls(notebook):
    paused = notebook.run("parallel(count, ['K1', 'K2'])")
    first, second = notebook.fork(paused, [0, 1], index_calls=1)
    assert first.end.error is None
    assert "count()" in second.end.error


def test_too_many_items_or_swapped_arguments_are_refused(notebook):
    assert "10,000" in notebook.error("parallel(str, range(10_001))")
    assert "takes a function, and then a list" in notebook.error("parallel([1], str)")
