import ast
import asyncio
import json
import re
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import lxml.html
import pytest
from msgspec.structs import replace

from sac import Client, SacError
from tests.fixtures.api import EMIT_ALL

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def run(served):
    return Client(environ=served.environment).run_unsandboxed(code=EMIT_ALL)


def test_the_example_notebook_runs_inside_an_event_loop(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    cells, names = json.loads((DOCS / "examples/library.ipynb").read_text())["cells"], {}

    def value_of(cell):
        *statements, last = ast.parse("".join(cell["source"])).body
        exec("\n".join(map(ast.unparse, statements)), names)
        return eval(ast.unparse(last), names)

    async def kernel():
        return [value_of(cell) for cell in cells if cell["cell_type"] == "code"]

    counts, _, run, total, same = asyncio.run(kernel())
    assert (counts, total, same) == ((3, {"overheat": 2, "collapse": 1}), 1545, (2, True))
    assert lxml.html.fromstring(run._repr_html_()).xpath("//td[1]/text()") == ["1200", "300", "45"]


def test_the_guides_examples_run(served, monkeypatch, capsys):
    for name, value in served.environment.items():
        monkeypatch.setenv(name, value)
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / "guides/library.md").read_text(), re.DOTALL)
    exec("\n".join(blocks), {})
    assert re.search(r"completed 3\n.*Red note 3", capsys.readouterr().out, re.DOTALL)


def test_the_table_shows_text_as_text_and_says_what_it_lacks(run):
    text = "<b>bold</b> & $x$ </td>"
    rows = [{text: text, "source": text}] * 60
    shown = replace(run, rows=rows, row_count=60, status="incomplete", error=text, answer=text)
    page = lxml.html.fromstring(shown._repr_html_())
    assert page.xpath("//td/text()") == [text] * 100
    assert page.xpath("//b/text()") == ["incomplete"]
    assert page.xpath("//p/text()") == [": 60 rows, of which 50 are shown", text, text]


def test_the_text_that_a_notebook_saves_beside_the_table_has_no_rows(run):
    said = []
    replace(run, answer="Six.")._repr_pretty_(SimpleNamespace(text=said.append), False)
    assert said == ["completed: 6 rows\nSix."]


def test_a_long_integer_keeps_its_digits_beside_a_gap_or_a_fraction(run):
    long = 2**53 + 1
    run.rows = [{"gap": long, "mixed": long}, {"mixed": 0.5}] * 3
    assert run.to_pandas().iloc[0].to_dict() == {"gap": long, "mixed": long}
    assert run.to_polars().to_dicts()[0] == {"gap": long, "mixed": str(long)}


def test_a_frame_has_every_column_and_value_whatever_their_types(run):
    last = {"n": 2.5, "v": "one", "late": {"a": 1}, "source": ["a", "b"], "quote": ["q"]}
    run.rows = [{"n": 1, "v": 1, "source": "a", "quote": []}] * 200 + [last]
    assert run.to_pandas().iloc[-1].to_dict() == last
    first, *_, final = run.to_polars().to_dicts()
    assert first == {"n": 1, "v": "1", "late": None, "source": ["a"], "quote": []}
    assert final == last | {"late": '{"a":1}'}


def test_a_frame_warns_of_a_partial_run_and_names_a_missing_package(run, monkeypatch):
    with pytest.warns(UserWarning, match="incomplete, so rows may be missing"):
        assert len(replace(run, status="incomplete").to_pandas()) == 6
    with pytest.warns(UserWarning, match="the first 6 of 9 rows"):
        replace(run, row_count=9).to_pandas()
    partial = SimpleNamespace(ended="budget", summary="9% of the text was read.")
    with pytest.warns(UserWarning, match="Coverage: 9% of"):
        replace(run, coverage=[partial]).to_polars()
    monkeypatch.setitem(sys.modules, "polars", None)
    with pytest.raises(SacError, match="pip install polars"):
        run.to_polars()
