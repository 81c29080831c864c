"""A step's output, errors and variables."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import pytest

from sac_sandbox import dumps
from sac_sandbox.limits import MAX_ERROR, MAX_OUTPUT
from sac_sandbox.port import Finished, Resume, RolledBack, Start
from sac_sdk.errors import Throttled, Unavailable
from tests.fixtures.sandbox import PAGES, Notebook

ROW = "{'model': 'K1', 'source': 'n1', 'quote': 'model K1'}"
FORMATS = Path(__file__).parents[1] / "formats"


@pytest.mark.parametrize(
    "code",
    [
        "count()",
        "from sac_sdk import count\ncount()",
        "from sac_sdk import *\ncount()",
        "from sac_sdk import count as total\ntotal()",
        "import sac_sdk\nsac_sdk.count()",
        "import sac_sdk as sdk\nsdk.count()",
        "def total():\n    from sac_sdk import count\n    return count()\ntotal()",
        "\ufeffx = 1\r\ncount()\r\n",
    ],
)
def test_the_sdk_is_there_however_it_is_asked_for(notebook, code):
    assert notebook.output(code) == "5\n"


def test_a_program_reads_and_emits_on_either_index(index):
    index.put("notices", PAGES)
    outcome = Notebook(index).run(
        "for d in scan('kettle'):\n"
        "    m = re.search(r'model (\\w+)', d['text'])\n"
        "    emit([{'model': m[1], 'source': d['url'], 'quote': m[0]}])\n"
        "finish('Five.')"
    )
    rows = [row for emission in outcome.emissions for row in emission.rows]
    assert sorted(row["model"] for row in rows) == ["K0", "K1", "K2", "K3", "K4"]
    assert (outcome.answer, len(outcome.read), len(outcome.retrieved)) == ("Five.", 5, 5)
    assert outcome.output.count("emit:") == 1
    assert outcome.index_calls > 0


def test_forgotten_imports_are_supplied_and_never_replace_a_variable(notebook):
    code = "json.dumps([Counter('aa'), defaultdict(int), re.findall('a$', 'a\\n'), math.inf > 1])"
    assert notebook.output(code) == """'[{"a": 2}, {}, ["a"], true]'\n"""
    notebook.run("json = 3")
    assert notebook.output("json") == "3\n"


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("1\n2", "2\n"),
        ("None", ""),
        ("x = 1", ""),
        ("'1'", "'1'\n"),
        ("'a\\nb'", "a\nb\n"),
        ("", ""),
    ],
)
def test_the_last_expression_is_shown(notebook, code, shown):
    assert notebook.output(code) == shown


def test_params_is_a_dict_that_lasts(notebook):
    assert notebook.output("params") == "{}\n"
    notebook.run("", params={"year": 2024})
    assert notebook.output("params['year']") == "2024\n"


def test_views_ranges_and_generators_reach_the_sdk_as_lists(notebook):
    code = "len(fetch({'n1': 0}.keys())), len(fetch(f'n{n}' for n in range(3)))"
    assert notebook.output(code) == "(1, 3)\n"
    outcome = notebook.run(f"emit(r | {{'n': range(2)}} for r in [{ROW}])")
    assert outcome.emissions[0].rows[0]["n"] == [0, 1]


def test_the_sdk_can_be_called_from_keys_maps_and_filters(notebook):
    code = (
        "qs = ['kettle', 'K1', 'none']\n"
        "qs.sort(key=count)\n"
        "qs, max(qs, key=count), list(map(count, qs)), list(filter(count, qs)), "
        "sorted(qs, key=count)[0]"
    )
    expected = ["none", "K1", "kettle"], "kettle", [0, 1, 5], ["K1", "kettle"], "none"
    assert notebook.output(code) == f"{expected}\n"
    assert "from a loop" in notebook.error("defaultdict(lambda: count())['a']")


def test_the_sdk_can_be_called_from_what_a_loop_iterates_over(notebook):
    code = (
        "for n in (count(q) for q in ['K1', 'kettle']): print(n)\n"
        "for n in map(count, ['K2']): print(n)\n"
        "for n, found in enumerate(count(q) for q in ['none']): print(n, found)"
    )
    assert notebook.output(code) == "1\n5\n1\n0 0\n"


def test_a_row_holds_an_enums_value_and_never_the_repr_of_a_match_or_a_method(notebook):
    outcome = notebook.run(
        "from enum import Enum\n"
        "class Risk(Enum): HIGH = 'high'\n"
        "values = [Risk.HIGH, re.search('h', 'high'), 'high'.strip, lambda: 1]\n"
        "emit([{'risk': value, 'source': 'n1', 'quote': 'Risk: high'} for value in values])"
    )
    assert [row["risk"] for row in outcome.emissions[0].rows] == ["high"]
    assert "3 × an object, a match or a function in a row" in outcome.output


def test_a_shadowed_sdk_name_keeps_working(notebook):
    notebook.run("def total(): return count()\ncount = 0")
    code = "def risk(d):\n    fields = fields(d['text'])\n    return fields['Risk']\n"
    assert notebook.output(f"{code}count, count(), total(), risk(fetch('n1')[0])") == (
        "(0, 5, 5, 'high')\n"
    )
    assert notebook.output("def count(own): return own\ncount(own=7)") == "7\n"


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ("serach('a')", "NameError: no function serach. Did you mean search?"),
        ("def f(): return search_meny([])", "Did you mean search_many?"),
        ("from sac_sdk import facet", "sac_sdk has no function facet. Did you mean facets?"),
        ("import sac_sdk as s; s.emitt([])", "Did you mean emit?"),
        ("scan(sites='a')", "TypeError: scan() has no keyword sites. Did you mean site?"),
        ("import sac_sdk; sac_sdk.search('a', top=3)", "has no keyword top. Keywords: after, "),
        ("class Bad(ValueError): pass", "Raise ValueError or RuntimeError"),
        ("def f(): x = yield", "Return a list instead"),
        ("del a.b", "Set it to None"),
        ("x = (", "SyntaxError"),
        ("async def f(): [x async for x in y]", "not yet support"),
    ],
)
def test_a_slip_is_caught_before_anything_runs(notebook, slip, message):
    outcome = notebook.run(f"print('ran')\n{slip}")
    assert (outcome.output, outcome.end.dump) == ("", None)
    assert message in outcome.end.error
    assert f"line 2: {slip}" in outcome.end.error


@pytest.mark.parametrize(
    "code",
    [
        "def searches(q): return 1\nsearches('a')",
        "earlier_scan(), scans()",
        "def f(search): return search(anything=1)\nf(dict)",
        "from re import search\nsearch('a', 'a', flags=0)",
        "search('a', **{'k': 1})",
        "def later(): return parse_fields()",
        "try:\n    scann()\nexcept NameError:\n    pass",
        "exec('def scanz(): pass')\nscanz()",
    ],
)
def test_correct_code_is_never_refused(notebook, code):
    notebook.run("earlier_scan = scans = lambda: 1")
    assert notebook.error(code) is None


def test_an_error_shows_the_programs_own_lines_in_this_step_and_earlier_ones(notebook):
    notebook.run("import re\n\ndef first(text):\n    del text[0]\n    return 1 / len(text)")
    notebook.run("nonlocal refused")
    assert notebook.error("# é\nrows = {\n    'é': max([1]),\n    'b': first([1]),\n}") == (
        "ZeroDivisionError: division by zero\n"
        "  line 4: 'b': first([1]),\n"
        "  an earlier step, line 5: return 1 / len(text)"
    )


@pytest.mark.parametrize(
    "after",
    [
        "except KeyError:\n    x = 2",
        "finally:\n    x = 2",
        "except Exception:\n    x = 2\n    raise",
    ],
)
def test_an_error_keeps_its_line_through_a_handler(notebook, after):
    code = f"try:\n    for n in [1, 0]:\n        x = 1 / n\n        x = 1\n{after}"
    assert notebook.error(code) == "ZeroDivisionError: division by zero\n  line 3: x = 1 / n"


def test_errors_are_brief_and_name_the_way_out(notebook):
    assert len(notebook.error("raise ValueError('x' * 10**6)")) < MAX_ERROR + 100
    assert notebook.error("def f(): f()\nf()").count("\n") == 2
    assert "You can import: sac_sdk, " in notebook.error("import pandas")
    assert "fetch() it" in notebook.error("search('kettle')[0]['text']")
    assert "module 're' has no attribute 'nope'" in notebook.error("re.nope")
    assert notebook.error("search('a', k=-1)").startswith("ValueError: search(): ")
    assert notebook.error("import sys\nsys.exit('no pages')").startswith("SystemExit: no pages")


def test_a_long_output_keeps_its_start_its_end_and_the_notes(notebook):
    flood = "for n in range(5000): print('line', n)\n"
    dated = "count(after='2024-01-01')\nfilter_docs(scan(), before='2025-01-01')\n"
    notes = notebook.output(dated + "None").splitlines()
    output = notebook.output(f"print('start')\n{flood}{dated}{flood}'end'")
    assert output.startswith("start\nline 0\n")
    assert output.endswith("line 4999\n'end'\n")
    assert "characters cut" in output
    assert notes
    assert set(notes) <= set(output.splitlines())
    assert len(output) < MAX_OUTPUT + 500


def test_an_exception_keeps_variables_and_rows_but_not_the_answer(notebook):
    outcome = notebook.run(f"kept = 1\nemit([{ROW}, {{}}])\nfinish('Done.')\n1 / 0")
    assert (len(outcome.emissions), outcome.rejected, outcome.answer) == (1, 1, None)
    assert notebook.output("kept") == "1\n"


def test_a_time_out_voids_the_step_and_does_not_shorten_later_ones(notebook):
    notebook.run("x = 1", seconds=2)
    outcome = notebook.run(f"x = 2\nemit([{ROW}])\nprint('so far')\nwhile True: pass", seconds=1)
    assert outcome.end.error.startswith("TimeoutError: stopped after 1 s.")
    assert (type(outcome.end), outcome.output) == (RolledBack, "so far\n")
    assert notebook.output("x") == "1\n"


def stale(dump, **changes):
    return msgspec.msgpack.encode(msgspec.msgpack.decode(dump) | changes)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda dump: stale(dump, monty="0.1.0"),
        lambda dump: stale(dump, format=dumps.FORMAT + 1, history="in a new shape"),
        lambda dump: dump[:-20],
        lambda dump: dump[:-20] + bytes(20),
        lambda dump: b"",
    ],
)
def test_a_dump_from_another_version_or_a_damaged_one_loses_only_the_variables(notebook, spoil):
    paused = notebook.run("delegate(['Why?'])")
    notebook.dump = spoil(notebook.run("x = 1").end.dump)
    outcome = notebook.run("print(count())\nx")
    assert outcome.output.startswith("The variables of earlier steps were lost: ")
    assert outcome.output.endswith("5\n")
    assert outcome.end.error == "NameError: name 'x' is not defined\n  line 2: x"

    end = notebook.sandbox.run(notebook.setting(), Resume(spoil(paused.end.dump), [])).end
    assert isinstance(end, RolledBack)
    assert "variables were lost" in end.error


def test_a_stored_dump_of_format_1_opens_or_says_that_monty_has_changed(notebook):
    notebook.dump = (FORMATS / "dump-1.msgpack").read_bytes()
    version = msgspec.msgpack.decode(notebook.dump, type=dumps.Version)
    output = notebook.run("words(fetch('n1')[0]['title']), kept").output
    if version == dumps.Version(dumps.FORMAT, dumps.pydantic_monty.__version__):
        assert output == "(['Notice', '1'], {'a': (1, 2)})\n"
    else:
        assert "another version saved them" in output


def test_a_missing_collection_is_an_error_and_a_shortfall_even_if_swallowed(notices_index):
    notebook = Notebook(notices_index, "absent")
    assert "absent" in notebook.error("search('a')")
    outcome = notebook.run("try:\n    search('a')\nexcept Exception:\n    pass")
    assert outcome.end.error is None
    assert "absent" in outcome.shortfalls[0].message


@pytest.mark.parametrize("error", [Unavailable, Throttled])
def test_a_program_cannot_swallow_an_index_that_is_down(notices_index, monkeypatch, error):
    def down(*args, **kwargs):
        raise error("The index did not answer.")

    monkeypatch.setattr(type(notices_index.open(Notebook(notices_index).view)), "count", down)
    with pytest.raises(error):
        Notebook(notices_index).run("try:\n    count()\nexcept BaseException:\n    pass")


def test_threads_share_a_sandbox_and_no_state(notebook):
    def run(n):
        return notebook.sandbox.run(notebook.setting(), Start(f"x = {n}\nx + count()"))

    with ThreadPoolExecutor(8) as threads:
        outcomes = list(threads.map(run, range(16)))
    assert all(isinstance(outcome.end, Finished) for outcome in outcomes)
    assert [outcome.output for outcome in outcomes] == [f"{n + 5}\n" for n in range(16)]


def test_a_query_needs_no_program(notebook):
    assert notebook.sandbox.query(notebook.view, "count", {"query": "K1"}) == 1


@pytest.mark.parametrize(
    "code",
    [
        "from sac_sdk import params\nparams['a']",
        "from sac_sdk import count, params as given\ngiven['a'] + 0 * count()",
        "import sac_sdk\nsac_sdk.params['a']",
    ],
)
def test_params_can_be_imported_as_an_editor_suggests(notebook, code):
    outcome = notebook.sandbox.run(notebook.setting(), Start(code, params={"a": 7}))
    assert (outcome.end.error, outcome.output.strip()) == (None, "7")


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("collections.Counter('aa')['a'], deque([1])[0], string.digits[1]", "2 1 1"),
        ("datetime.strptime('2024', '%Y').year, timedelta(weeks=1).days", "2024 7"),
        ("datetime.datetime.strptime('2024', '%Y').year, date.max.year", "2024 9999"),
        ("statistics.mean([1, 3]), urllib.parse.quote('a b'), Decimal('1.0')", "2 a%20b 1.0"),
    ],
)
def test_the_standard_library_needs_no_import(notebook, code, printed):
    assert notebook.output(f"print({code})") == printed + "\n"


def test_a_variable_with_a_modules_name_stays_a_variable(notebook):
    notebook.output("html = 'A'")
    assert notebook.output("print(html.lower())") == "a\n"
    assert notebook.error("if not html: date = 'x'\ndate.upper()").startswith("NameError")


def test_a_collection_can_still_be_extended_from_itself(notebook):
    code = "a, b = ['A'], {'A'}\na.extend(w.lower() for w in a)\nb.update(w * 2 for w in b)\n"
    code += "def twice(w): return w * 2\na.extend(map(twice, a))\nprint(a, sorted(b))"
    assert notebook.output(code) == "['A', 'a', 'AA', 'aa'] ['A', 'AA']\n"


def test_the_sdk_can_be_called_from_items_that_are_taken_one_by_one(notebook):
    code = (
        "def n(word): return count(word)\n"
        "found = []\n"
        "found.extend(n(w) for w in ['kettle', 'risk'] if 5 not in found)\n"
        "found += map(n, ['K1'])\n"
        "print(found, any(map(n, ['zebra', 'K1'])), next(filter(n, ['zebra', 'K2'])))"
    )
    assert notebook.output(code) == "[5, 1] True K2\n"


def test_a_phrase_is_filtered_even_where_the_host_cannot_be_called(notebook):
    code = """
docs = [{'text': 'Plain C.'}, {'text': 'In c++ too.'}]
saying = lambda phrase='C++', _=None: len(filter_docs(docs, phrase=phrase))
defaultdict(saying)['a'], list(map(saying, ['c'], [0]))"""
    output = notebook.output(code)
    assert "(1, [1])\n" in output and "phrase matches only as written" in output
