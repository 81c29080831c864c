"""Runs that the first release stored, and programs that were written for it."""

import shutil
import tarfile
from pathlib import Path

import pytest

from sac_agent.runs.state import ActivePhase
from tests.fixtures.engine import expire, stored
from tests.formats import unfinished


@pytest.fixture(scope="module")
def saves(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saves")
    with tarfile.open(Path(unfinished.__file__).with_name("unfinished-1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return sorted(folder.iterdir())


def test_a_run_that_was_interrupted_after_any_save_resumes_with_each_row_once(mills, saves):
    mills.model.script(otherwise=unfinished.model)
    phases = set()
    for save in saves:
        shutil.rmtree(mills.store.root / "runs", ignore_errors=True)
        shutil.copytree(save, mills.store.root, dirs_exist_ok=True)
        phases.add(type(stored(mills, "sample").state.phase).__name__)
        expire(mills, "sample")
        if (done := mills.engine.get("sample")).status == "failed":
            done = mills.ended(mills.engine.resume("sample"))
        assert (done.status, done.answer) == ("completed", "Three mills."), save.name
        assert mills.column(done, "mill") == ["m01", "m02", "m03"], save.name
        assert "[4, 4, 4, 4] Nobody knows." in done.steps[0].output, save.name
    in_branches_only = {"RunningItems"}
    assert phases | in_branches_only == {"Ending", *(one.__name__ for one in ActivePhase.__args__)}


def test_a_follow_up_keeps_its_variables_and_can_use_a_function_added_since(mills, saves, trial):
    shutil.copytree(saves[-1], mills.store.root, dirs_exist_ok=True)
    for code in (
        "print(len(mills), shout('a'))",
        "from sac_sdk import shout as loud\nprint(len(mills), loud('a'))",
        "import sac_sdk\nprint(len(mills), sac_sdk.shout('a'))",
        "for shout in mills: pass\nprint(len(mills), shout['id'][:0] + 'A')",
    ):
        assert mills.run(code, previous="sample").steps[0].output.strip() == "3 A", code


def test_a_follow_up_keeps_its_variables_and_gets_the_gaps_closed_since(mills, saves):
    shutil.copytree(saves[-1], mills.store.root, dirs_exist_ok=True)
    code = (
        "seen = []\n"
        "getattr(seen, 'append')(int('\uff13'))\n"
        "seen.extend(n for n in counts if n not in seen)\n"
        "day = date.fromisoformat('20240101') + timedelta(weeks=0.5) * 2.0\n"
        "print(seen, day, any(map(len, [mills, None])), len(filter_docs(mills, phrase='C++')))"
    )
    assert mills.run(code, previous="sample").steps[0].output.strip() == "[3, 4] 2024-01-08 True 0"


def test_a_follow_up_gets_todays_edition_of_a_function_that_the_run_has_used(mills, saves):
    shutil.copytree(saves[-1], mills.store.root, dirs_exist_ok=True)
    code = "import sac_sdk\nprint(len(mills), scan is sac_sdk.scan, parallel is sac_sdk.parallel)"
    assert mills.run(code, previous="sample").steps[0].output.strip() == "3 True True"
