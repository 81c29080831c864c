import ast

import pytest

from tests.fixtures.model import run, said

EXPLORE = """\
print(facets("site"))
hits = search("river", k=3)
for h in hits: print(h["title"])
docs = scan(site="red.example", after="2024-02-01")
print(len(docs), docs[0]["text"][:200])
"""
PARSE = """\
import re, json
# The animal follows the number.
def parse(d):
    m = re.search(r"(\\d+) (\\w+)", d["text"])
    print("saw", m)
    return {"n": int(m[1]), "animal": m[2], "source": d["url"], "quote": m[0]}

rows = []; odd = []
for d in docs:
    if "river" in d["text"]:
        rows.append(parse(d))   # one a note
    else:
        odd.append(d["url"])
print(json.dumps(rows[:2]), odd)
print(emit(rows, key="n"))
finish("There are 2 notes.")
"""
SAVED = '''\
"""What was counted?"""

import re

from sac_sdk import emit, params, scan

SITE = params.get("site", "red.example")
AFTER = params.get("after", "2024-02-01")

docs = scan(site=SITE, after=AFTER)

# The animal follows the number.
def parse(d):
    m = re.search(r"(\\d+) (\\w+)", d["text"])
    return {"n": int(m[1]), "animal": m[2], "source": d["url"], "quote": m[0]}

rows = []
for d in docs:
    if "river" in d["text"]:
        rows.append(parse(d))   # one a note
emit(rows, key="n")
'''
ROW = '{"id": d["id"], "source": d["url"], "quote": d["text"]}'


@pytest.fixture
def ask(served, sac):
    def ask(*steps, question="What was counted?", options=("--save", "counts")):
        served.model.script(*map(run, steps), otherwise="Done.")
        return sac("ask", question, *options, **served.model.environment)

    return ask


@pytest.fixture
def saved(ask, sac):
    def saved(*steps, **options):
        asked = ask(*steps, **options)
        assert asked.status == 0, asked.err
        return sac("programs", "export", "counts").out

    return saved


def ids(said):
    return [row["id"] for row in said.json["rows"]]


def test_a_saved_program_is_short_and_keeps_the_models_comments(saved):
    assert saved(EXPLORE, PARSE) == SAVED


def test_a_saved_program_runs_with_no_model_and_takes_parameters(saved, sac):
    saved(EXPLORE, PARSE)
    again = sac("run", "counts", "--json").json
    assert [row["n"] for row in again["rows"]] == [2, 3]
    assert (again["usage"]["total_tokens"], again["answer"]) == (0, None)
    other = sac("run", "counts", "--param", "site=blue.example", "--json").json
    assert {row["animal"] for row in other["rows"]} == {"otters"}


def test_an_unknown_parameter_is_refused_with_the_valid_ones(saved, sac):
    saved(EXPLORE, PARSE)
    assert sac("programs", "export", "counts", "counts.py").status == 0
    for program in ("counts", "counts.py"):
        refused = sac("run", program, "--param", "sit=x")
        assert refused.status == 2
        assert 'no parameter "sit". Parameters: site, after.' in refused.err
    assert len(sac("run", "counts.py", "--param", "after=2024-01-01", "--json").json["rows"]) == 3


def test_a_computed_answer_is_kept_and_a_literal_one_is_not(saved, sac):
    assert "finish(" in saved('n = count("herons")\nfinish(f"{n} notes")')
    assert sac("run", "counts", "--param", "query=river", "--json").json["answer"] == "6 notes"
    assert "3 notes" in sac("run", "counts", "--diff").out
    assert "finish" not in saved(f'emit([{ROW} for d in scan()])\nn = 6\nfinish(f"{{n}} notes")')


def test_a_literal_answer_is_dropped_at_any_depth_unless_it_is_all_that_the_program_gives(saved):
    emits = f"docs = scan()\nemit([{ROW} for d in docs])\n"
    assert "finish" not in saved(emits + 'if docs: finish("There are 6.")')
    assert "Yes." in saved('if count("herons"): finish("Yes.")\nelse: finish("No.")')


def test_a_program_whose_replay_gives_another_answer_is_not_saved(ask, served, sac):
    ask('finish(f"{count()} notes")', options=())
    served.put([{"id": "new", "text": "One more."}])
    refused = sac("programs", "save", "counts", sac("runs", "--json").json["runs"][0]["id"])
    assert refused.status == 1 and "gave another answer" in refused.err


def test_saving_warns_of_a_date_that_would_hide_new_documents(ask):
    asked = ask(f'emit([{ROW} for d in scan(before="2025-01-01")])')
    assert "before=2025-01-01, so it will find nothing later" in asked.err


def test_a_step_that_raised_gives_the_statements_that_ran(saved):
    code = saved("docs = scan()\nx = docs[99]\ndocs = []", f"emit([{ROW} for d in docs])")
    assert code.endswith(f"\n\ndocs = scan()\n\nemit([{ROW} for d in docs])\n")


def test_a_saved_program_never_hides_an_error(ask, saved):
    loop = f"for d in scan():\n    emit([{ROW}])\n    1 / (d['id'] != 'blue-2')"
    assert "except" not in saved(loop, f"for d in scan(): emit([{ROW}])")
    refused = ask(loop, f"for d in scan()[2:]: emit([{ROW}])")
    assert refused.status == 1 and "leaves out what raised an error" in refused.err


def test_a_run_whose_only_fault_is_rejected_rows_is_saved_and_then_completes(ask, sac):
    asked = ask(f"emit([{ROW} for d in scan()] + [{{'source': 'blue-1', 'quote': 'invented'}}])")
    assert asked.status == 1 and "incomplete" in asked.err
    assert "Rows are rejected (1). A run with others is incomplete." in asked.err
    again = sac("run", "counts", "--json").json
    assert (again["status"], again["shortfalls"][0]["count"]) == ("completed", 1)


def test_a_step_that_never_ran_is_left_out(saved):
    code = saved(
        "docs = scan()", "docs = []\nserch('x')", "docs = [", f"emit([{ROW} for d in docs])"
    )
    assert "docs = []" not in code


@pytest.mark.parametrize("second", ["replace=True", 'key="id"'])
def test_rows_that_were_emitted_again_are_emitted_once(saved, second):
    first = f'wrong = scan()[:2]\nemit([{ROW} for d in wrong], key="id")'
    code = saved(first, f"emit([{ROW} for d in scan()], {second})")
    assert code.count("emit(") == 1
    assert "wrong" not in code and "replace" not in code


def test_rows_from_several_steps_are_all_kept(saved, sac):
    code = saved(*(f'emit([{ROW} for d in scan(site="{s}.example")])' for s in ("red", "blue")))
    assert "params" not in code
    assert len(ids(sac("run", "counts", "--json"))) == 6


def test_a_fuller_version_is_saved_when_the_short_one_gives_other_rows(saved, sac):
    hidden = "docs = scan()\ntake = docs.pop\ntake()\n"
    assert "take()" in saved(hidden, f"emit([{ROW} for d in docs])")
    assert len(ids(sac("run", "counts", "--json"))) == 5


def test_a_program_whose_replay_differs_is_not_saved(ask, served, sac):
    ask(f"emit([{ROW} for d in scan()])", options=())
    served.put([{"id": "new", "url": "https://red.example/new", "text": "One more."}])
    refused = sac("programs", "save", "counts", sac("runs", "--json").json["runs"][0]["id"])
    assert refused.status == 1
    assert "gave 7 rows for the run's 6" in refused.err
    assert sac("programs", "--json").json == {"programs": []}


def test_a_run_with_no_program_says_so_and_still_shows_its_answer(ask):
    asked = ask('print(count("herons"))')
    assert (asked.status, asked.out.strip()) == (1, "Done.")
    assert "Not saved. No program of that run emitted rows" in asked.err


def test_a_follow_up_is_saved_with_the_steps_that_it_builds_on(ask, saved, sac):
    ask(f"docs = scan()\nemit([{ROW} for d in docs])\nfinish(str(len(docs)))", options=())
    code = saved(
        f'emit([{ROW} for d in docs if d["number"] == 1])',
        question="Only the first ones.",
        options=("--continue", "--save", "counts"),
    )
    assert ast.get_docstring(ast.parse(code)) == "What was counted?\n\nOnly the first ones."
    assert code.count("emit(") == 1 and "finish" not in code
    assert ids(sac("run", "counts", "--json")) == ["blue-1", "red-1"]


@pytest.mark.parametrize("question", ['Say "hi"', 'a """ b \\', "x\x1b[2J\ty", "東京?"])
def test_any_question_stays_a_docstring(saved, question):
    code = saved(f"emit([{ROW} for d in scan()])", question=question)
    assert ast.get_docstring(ast.parse(code), clean=False) == question


def test_f_strings_of_later_pythons_are_saved(saved, sac):
    saved('docs = scan()\nprint(f"{docs[0]["id"]}")\ndocs[99]', f"emit([{ROW} for d in docs])")
    assert len(ids(sac("run", "counts", "--json"))) == 6


def test_saving_says_when_each_run_will_cost_tokens(served, sac):
    code = (
        'found = extract(scan("herons", limit=1), "Which animal?", {"animal": "its name"})\n'
        'emit([{**f["data"], "source": f["source"], "quote": "herons"} for f in found])'
    )
    served.model.script(run(code), '{"animal": "heron"}', "Done.", '{"animal": "herons"}')
    asked = sac("ask", "Which?", "--save", "counts", **served.model.environment)
    assert asked.status == 0, asked.err
    assert "each run will still cost tokens" in asked.err
    assert sac("programs", "--json").json["programs"][0]["costs_tokens"]


def test_each_version_names_the_run_that_made_it_and_can_still_be_run(saved, sac, tmp_path):
    saved(f"emit([{ROW} for d in scan()])")
    asked = sac("runs", "--json").json["runs"][-1]["id"]
    (tmp_path / "edit.py").write_bytes(f"\ufeffemit([{ROW} for d in scan()[:1]])\r\n".encode())
    for _ in range(2):
        assert sac("programs", "import", "edit.py", "--name", "counts").status == 0
    versions = sac("programs", "show", "counts", "--json").json["versions"]
    assert [(v["version"], v["how"], v["run"]) for v in versions] == [
        (1, "saved", asked),
        (2, "imported", None),
    ]
    assert len(ids(sac("run", "counts", "--json"))) == 1
    assert len(ids(sac("run", "counts", "--version", "1", "--json"))) == 6
    assert "has no version 3. It has 1 to 2." in sac("run", "counts", "--version", "3").err


def test_a_file_run_with_diff_is_imported_but_replaces_no_program(served, sac, tmp_path):
    (tmp_path / "notes.py").write_text(f"emit([{ROW} for d in scan()])")
    assert "6 added" in sac("run", "notes.py", "--diff").out
    served.put([{"id": "new", "url": "https://red.example/new", "text": "One more."}])
    assert "1 added" in sac("run", "notes.py", "--diff").out
    (tmp_path / "notes.py").write_text("emit([])")
    refused = sac("run", "notes.py", "--diff")
    assert refused.status == 2 and "sac programs import notes.py" in refused.err


def test_changes_are_counted_without_diff_too_and_can_be_read_later(saved, served, sac):
    saved(f"emit([{ROW} for d in scan()])")
    assert "Since" not in sac("run", "counts").err
    served.put([{"id": "new", "url": "https://red.example/new", "text": "One more."}])
    told, _, command = sac("run", "counts").err.rpartition("See: sac ")
    assert "1 added, 0 changed, 0 removed" in told
    assert "red.example/new" in sac(*command.split()).out


def test_a_file_that_cannot_run_is_not_imported(served, sac, tmp_path):
    (tmp_path / "bad.py").write_text("serch('x')")
    refused = sac("programs", "import", "bad.py")
    assert refused.status == 2 and "Did you mean search?" in refused.err


def test_a_question_can_start_from_a_saved_program(saved, ask, served):
    code = saved(EXPLORE, PARSE)
    assert ask(question="And the otters?", options=("--from", "counts")).status == 0
    assert code.strip() in said(served.model.requests[0])[0]


@pytest.mark.parametrize("name", ["", "a/b", "..", "x.py", "a\nb", "x" * 101])
def test_a_bad_name_is_refused_before_any_token_is_spent(ask, served, name):
    assert ask(PARSE, options=("--save", name)).status == 2
    assert not served.model.requests


@pytest.mark.parametrize("name", ["Größe 東京", "a%2Fb?c#d", "$(x); `y`"])
def test_a_name_stays_text(ask, sac, name):
    assert ask(f"emit([{ROW} for d in scan()])", options=("--save", name)).status == 0
    assert [each["name"] for each in sac("programs", "--json").json["programs"]] == [name]
    assert sac("run", name).status == 0
    assert sac("programs", "delete", name).status == 0
    assert "no saved program" in sac("run", name).err
