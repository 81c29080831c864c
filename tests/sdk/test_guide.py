import json
import re
import subprocess
import sys
from pathlib import Path

import bpe_openai
import pytest

import sac_sdk
from sac_sandbox.local import LocalSandbox
from sac_sandbox.port import Finished, Setting, Start
from sac_sdk import manual
from sac_sdk.filters import View
from sac_sdk.prompt.guide import EXAMPLE, guide
from sac_sdk.registry import FUNCTIONS
from sac_web.local import LocalWeb
from tests.fixtures.engine import MILLS, Mills
from tests.fixtures.notices import NOTICES

PAGE = (Path(__file__).parents[2] / "docs" / "sdk.md").read_text("utf-8")


@pytest.fixture
def run(sqlite_index):
    sqlite_index.put("notices", NOTICES)
    setting = Setting(view=View("notices"), seconds=60, index_calls=100)
    return lambda code: LocalSandbox(sqlite_index).run(setting, Start(code))


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if not FUNCTIONS[name].pauses])
def test_each_example_runs_in_the_sandbox(run, name):
    outcome = run(FUNCTIONS[name].example)
    assert isinstance(outcome.end, Finished)
    assert (outcome.end.error, outcome.rejected) == (None, 0)
    assert outcome.output or outcome.answer


def knows_nothing(request):
    if request.get("tools"):
        return "None were."
    if not request.get("response_format"):
        return "{}"
    return json.dumps(
        dict.fromkeys(request["response_format"]["json_schema"]["schema"]["required"])
    )


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if FUNCTIONS[name].pauses])
def test_each_example_that_pauses_runs_to_its_end(sqlite_index, tmp_path, model_server, web, name):
    sqlite_index.put(MILLS.collection, NOTICES)
    model_server.script(otherwise=knows_nothing)
    runs = Mills(tmp_path, LocalSandbox(sqlite_index), model_server)
    web.publish("http://acme.example/battery", "The battery overheats.")
    runs.engine.web = LocalWeb.from_environment(web.environment())
    done = runs.run(FUNCTIONS[name].example, web=FUNCTIONS[name].stage == "Web")
    assert (done.status, done.error, done.steps[0].state) == ("completed", None, "committed")
    assert done.steps[0].output
    assert bool(done.usage.model_calls) == FUNCTIONS[name].spends_tokens


def test_the_guides_example_gives_its_row(run):
    [emission] = run(EXAMPLE).emissions
    assert [row["part"] for row in emission.rows] == ["Cable"]


def test_the_pages_first_program_gives_its_rows(run):
    [emission] = run(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]).emissions
    assert [(row["risk"], row["unquoted"]) for row in emission.rows] == [
        ("high", []),
        ("low", []),
        ("high", []),
    ]


def test_the_reference_page_matches_the_definitions():
    assert manual.updated(PAGE) == PAGE, "Run: python -m sac_sdk.manual docs/sdk.md"


def test_the_guide_is_short_and_names_every_function():
    assert len(bpe_openai.get_encoding("o200k_base").encode(guide())) <= 700
    assert [name for name in FUNCTIONS if not re.search(rf"\b{name}\b", guide(web=True))] == []


def test_the_package_offers_just_what_the_catalog_lists():
    assert set(sac_sdk.__all__) == {*FUNCTIONS, "params"}


def test_outside_a_program_a_host_function_says_how_to_run_one():
    with pytest.raises(RuntimeError, match="sac run FILE"):
        sac_sdk.search("battery")


def test_help_works_outside_a_program(capsys):
    sac_sdk.help(sac_sdk.dedupe)
    assert "near-identical" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [("sac_sdk", "msgspec"), ("sac_sdk.host.queries", "numpy onnxruntime tokenizers jsonschema")],
)
def test_importing_loads_nothing_heavy(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(loaded) & set(unwanted.split()) == set()
