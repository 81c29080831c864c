"""What a program cannot reach, and what it cannot use up."""

import os
import signal
import sys
import threading
from pathlib import Path

import pytest

from sac_sandbox import dumps, limits
from sac_sandbox.port import Finished, RolledBack
from sac_sandbox.process import interpreter


@pytest.mark.parametrize(
    "code",
    [
        "open(PATH).read()",
        "open(PATH, 'w')",
        "from pathlib import Path\nPath(PATH).read_text()",
        "open('/_sac_re.py').read()",
        "import os\nos.listdir(FOLDER)",
        "import os\nos.chdir(FOLDER)\nimport private",
        "import private",
        "import os\nos.environ['PRIVATE']",
        "import os\nos.getenv('PRIVATE')",
        "import socket",
        "import subprocess",
        "import sac_sandbox.local",
    ],
)
def test_a_program_reaches_no_file_socket_or_variable(notebook, tmp_path, monkeypatch, code):
    path = tmp_path / "private.py"
    path.write_text("print('the contents')")
    monkeypatch.setenv("PRIVATE", "the contents")
    monkeypatch.chdir(tmp_path)
    outcome = notebook.run(f"PATH, FOLDER = {str(path)!r}, {str(tmp_path)!r}\n{code}")
    assert outcome.end.error.startswith(("PermissionError", "ModuleNotFoundError"))
    assert outcome.output == ""
    assert path.read_text() == "print('the contents')"


@pytest.mark.parametrize(
    "arguments", ["", "'branch returned', '1'", "'__init__', [], {}", "'count', [], {1: 2}"]
)
def test_a_malformed_call_to_the_host_is_an_ordinary_error(notebook, arguments):
    end = notebook.run(f"from _host import call\ncall({arguments})").end
    assert isinstance(end, Finished)
    assert end.error.startswith(("TypeError", "ValueError"))


@pytest.mark.parametrize(
    "code",
    [
        "while True:\n    try:\n        while True: pass\n    except BaseException: pass",
        "while True: print('x' * 1000)",
        "import time\ntime.sleep(1e9)",
        "import asyncio\nasyncio.run(asyncio.sleep(99))",
        "while True: re.search(r'(a*)*(?=\\1b)c', 'a' * 15)",
        "x = 7 ** 30_000_000\nwhile True: x * x",
    ],
)
def test_the_time_limit_holds(notebook, code):
    outcome = notebook.run(code, seconds=0.3)
    assert isinstance(outcome.end, RolledBack)
    assert outcome.end.error.startswith("TimeoutError")
    assert len(outcome.output) < limits.MAX_OUTPUT + 100


def test_the_time_limit_holds_during_a_host_call(notebook, notices_index, monkeypatch):
    release = threading.Event()
    collection = type(notices_index.open(notebook.view))
    monkeypatch.setattr(collection, "count", lambda *args, **kwargs: int(release.wait(60)))
    end = notebook.run("count()", seconds=0.3).end
    release.set()
    assert end.error.startswith("TimeoutError")


def test_no_budget_lifts_the_ceiling_on_time(notebook, monkeypatch):
    monkeypatch.setattr(interpreter, "MAX_SECONDS", 0.2)
    assert notebook.run("while True: pass", seconds=float("inf")).end.error.startswith("Timeout")


def test_a_pattern_that_backtracks_without_end_is_an_error(notebook):
    assert "smaller pieces" in notebook.error(r"re.search(r'(a|aa?)+\1(?=b)c', 'a' * 60)")


@pytest.mark.parametrize("size", [limits.MAX_MEMORY + 1, 10**13])
def test_too_much_memory_rolls_the_step_back(notebook, size):
    end = notebook.run(f"x = 'a' * {size}").end
    assert isinstance(end, RolledBack)
    assert end.error.startswith("MemoryError: a program may use 512 MB.")


def test_a_crash_rolls_the_step_back(notebook, monkeypatch):
    def crash(self, seconds):
        if seconds:
            os.kill(self._pid, signal.SIGKILL)

    monkeypatch.setattr(interpreter.Interpreter, "sleep", crash)
    end = notebook.run("import time\ntime.sleep(1)").end
    assert isinstance(end, RolledBack)
    assert "crashed" in end.error


def test_recursion_is_bounded(notebook):
    notebook.run("def depth(n): return n and 1 + depth(n - 1)")
    assert notebook.output("depth(900)") == "900\n"
    assert notebook.error(f"depth({limits.MAX_RECURSION})").startswith("RecursionError")


def test_calls_to_the_host_are_bounded_far_above_montys_default(notebook, monkeypatch):
    code = "for n in range(1200): delegate([])"
    assert notebook.error(code) is None
    monkeypatch.setitem(interpreter.LIMITS, "max_suspensions", 100)
    assert "calls out of the interpreter" in notebook.error(code)


def test_index_calls_are_bounded(notebook):
    outcome = notebook.run("while True: count()", index_calls=3)
    assert outcome.index_calls == 3
    assert "count()" in outcome.end.error


def test_variables_too_large_to_keep_leave_rows_and_output_standing(notebook, monkeypatch):
    monkeypatch.setattr(dumps, "MAX_VARIABLES", 1_000_000)
    notebook.run("x = 1")
    outcome = notebook.run("x = 'a' * 10**6\nemit([{'source': 'n1', 'quote': 'K1'}])\nprint('hi')")
    assert outcome.end == Finished(None)
    assert outcome.output.startswith("hi\nThis step's variables were not kept: they take 1 MB.")
    assert len(outcome.emissions) == 1
    assert notebook.output("x") == "1\n"
    assert "too large to pause with" in notebook.error("x = 'a' * 10**6\nparallel(str, [1])")


def test_variables_too_large_even_to_dump_end_in_a_message(notebook):
    end = notebook.run("x = 'a' * 270_000_000\nparallel(str, [1])").end
    assert (end.dump, "too large to pause with" in end.error) == (None, True)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("#" * (limits.MAX_CODE + 1), "the limit is 200,000"),
        ("x = " + "[" * limits.MAX_NESTING + "]" * limits.MAX_NESTING, "nests deeper"),
        ("x = " + "1 + " * 40_000 + "1", "nests deeper"),
        ("x = " + "-" * 100_000 + "1", "nests deeper"),
        ("x = " + 'f"{' * 5_000, "nests deeper" if sys.version_info < (3, 12) else "nested"),
        ("x = '\0'", "null bytes"),
        ("x = '\ud800'", "surrogates"),
        ("x = 0x" + "f" * 5_000, "digits"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_code_too_long_too_deep_or_not_text_is_refused(notebook, code, message):
    assert message in notebook.error(code)


def test_code_just_within_the_limit_of_nesting_runs(notebook):
    levels = limits.MAX_NESTING - 10
    assert notebook.output("0" + " + 1" * levels) == f"{levels}\n"
    assert notebook.output("'a'" + ".strip()" * (levels // 2)) == "'a'\n"
    branches = "".join(f"elif x == {n}: print({n})\n" for n in range(1, levels))
    assert notebook.output(f"x = 99\nif x == 0: pass\n{branches}") == "99\n"


def test_a_generator_without_an_end_is_an_error_that_says_so(notebook):
    assert "Give it an end" in notebook.error("def g():\n    while True: yield 1\nnext(g())")


def test_a_generator_that_changes_what_it_yielded_is_an_error_not_a_wrong_result(notebook):
    code = "def g():\n    batch = [1]\n    yield batch\n    batch.clear()\n[len(b) for b in g()]"
    assert "Yield a new value or a copy" in notebook.error(code)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_interpreter_gets_the_allocators_settings_and_none_of_the_hosts(monkeypatch):
    monkeypatch.setenv("PRIVATE", "the contents")
    with interpreter.fresh_process() as pool, pool.checkout() as monty:
        monty.feed_run("pass")
        environment = Path(f"/proc/{monty.worker_pid}/environ").read_text()
    assert "GLIBC_TUNABLES=" in environment and "PRIVATE" not in environment
