"""A program gives the same on CPython as in the sandbox."""

import asyncio
import subprocess
import sys

import pytest

from sac import Client
from sac_sdk import limits
from sac_sdk.registry import FUNCTIONS
from tests.fixtures.api import EMIT_ALL, serving
from tests.fixtures.notices import NOTICES
from tests.fixtures.reading import FIND, REVIEW, letter, reads
from tests.sdk.test_guide import knows_nothing

PROGRAMS = {
    "preloaded names": r"""
from dataclasses import dataclass
@dataclass
class Seen:
    n: int
    day: object
    source: str
    quote: str
count = count("herons")
rows = []
for d in scan(where={"team": params.get("team", "red")}):
    m = re.search(r"counted (\d+)", d["text"])
    rows.append(Seen(int(m[1]), date.fromisoformat(d["published"]), d["url"], m[0]))
emit(row for row in rows)
finish(f"{count} of {count()}: {urllib.parse.quote(' ')} {Counter('aa')["a"]}")
""",
    "imports": """
import sac_sdk as s
from sac_sdk import *
from sac_sdk import params as given
docs = filter_docs(s.scan(), phrase="counted 2", where={"team": given.get("team", "red")})
emit([{"source": d["id"], "quote": d["text"]} for d in docs])
exit()
""",
    "a changed text and a rejected row": """
first, second, *_ = scan()
first["text"] += " Invented."
emit({"source": first["url"], "quote": "Invented."})
emit({"fixed": None, "source": second["url"], "quote": None})
finish("Done.")
""",
    "fan-outs": """
def one(d):
    emit({"n": d["number"], "source": d["url"], "quote": d["text"]}, replace=True)
    return (d["id"], 1 // (d["number"] - 2))
finish(repr([parallel(one, scan("herons")), map_docs(one, "otters")]))
""",
    "caught errors": """
for call in (lambda: count(after="soon"), lambda: search("herons", k=10**6)):
    try:
        call()
    except ValueError as error:
        finish(str(error))
""",
}


def gist(run):
    return run.status, run.rows, run.evidence, [one.kind for one in run.shortfalls]


def both_ways(client, code, **options):
    outside, inside = client.run_unsandboxed(code=code, **options), client.run(code=code, **options)
    assert (*gist(outside), outside.answer) == (*gist(inside), inside.answer)
    return outside


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_gives_the_same_checked_rows(connect, name):
    params = {"team": "blue"} if "params" in PROGRAMS[name] else {}
    run = both_ways(connect(), PROGRAMS[name], params=params)
    assert run.rows or run.answer
    assert run.status == ("completed" if params else "incomplete")


def test_every_functions_example_runs(tmp_path, model_server, web, capsys):
    model_server.script(otherwise=knows_nothing)
    web.publish("http://acme.example/battery", "The battery overheats.")
    with serving(tmp_path, model_server.environment | web.environment()) as served:
        served.services.writer.put("notices", NOTICES)
        client = Client(environ=served.environment, collection="notices")
        for name, function in FUNCTIONS.items():
            run = client.run_unsandboxed(code=function.example, web=function.stage == "Web")
            assert (name, run.status, run.error) == (name, "completed", None)
            assert any(capsys.readouterr()) or run.rows or run.answer or run.usage.model_calls
            assert bool(run.usage.model_calls) == function.spends_tokens, name


def test_a_saved_program_runs_by_name_over_its_own_collections(connect, served):
    served.put([{"id": "red-1", "url": "https://red.example/1", "text": "Two herons."}], "other")
    code = EMIT_ALL.replace("scan()", 'fetch(search("herons")) + scan(collection="other")')
    client = connect(collections=["default", "other"])
    client.programs.put("both", code.replace('d["url"]', 'd["id"]'))
    outside = connect().run_unsandboxed("both")
    assert (gist(outside), outside.row_count) == (gist(client.run("both")), 5)


@pytest.mark.parametrize("code", [FIND, REVIEW, "emit(find('The roof leaks.', scan()))"])
def test_a_model_reads_under_the_keys_quota(connect, served, code):
    served.services.writer.put("letters", [letter(n, 8) for n in range(6)])
    served.model.script(otherwise=reads)
    with pytest.raises(RuntimeError, match="max_tokens"):
        connect(collection="letters", key=served.new_key(daily_tokens=5)).run_unsandboxed(code=code)
    run = both_ways(connect(collection="letters"), code)
    assert run.rows and run.usage.total_tokens and run.coverage[0].ended == "whole"


def test_rows_may_quote_web_pages_and_a_lost_page_is_told(tmp_path, web):
    for n in (1, 2):
        web.publish(f"http://acme.example/{n}", f"The battery {n} overheats.")
    code = """
parts = passages("overheats", web_search("battery"))
emit([{"source": p["source"], "quote": p["text"]} for p in parts])
web_fetch("ftp://acme.example/")
"""
    client = Client(home=tmp_path, environ=web.environment())
    outside, inside = client.run_unsandboxed(code=code, web=True), client.run(code=code, web=True)
    assert (outside.status, outside.rows) == ("incomplete", inside.rows)
    assert [(bool(one.fetched), one.snippet) for one in outside.evidence] == [(True, False)] * 2


def test_map_docs_reads_more_than_a_step_may(connect, monkeypatch):
    sdk = connect().sdk()
    monkeypatch.setattr(limits, "READ_DOCUMENTS", 4)
    sdk.map_docs(lambda doc: sdk.emit({"a": None, "source": doc["url"], "quote": None}))
    assert (sdk.result().status, sdk.result().row_count) == ("completed", 6)


@pytest.mark.parametrize("call", ["map_docs(fail)", "parallel(fail, scan())"])
def test_each_failed_document_is_named_however_alike_their_urls(served, call):
    urls = [f"https://long.example/{'x' * 90}/{n}" for n in range(2)]
    served.put([{"id": url[-1], "url": url, "text": "A wren."} for url in urls], "long")
    client = Client(environ=served.environment, collection="long")
    run = both_ways(client, f"fail = lambda d: 1 / 0\nparallel(lambda _: {call}, [0])")
    assert [one.subjects for one in run.shortfalls] == [[url] for url in urls]


def test_map_docs_refuses_a_limit_and_an_interrupt_leaves_it_incomplete(served):
    def interrupted(doc):
        raise KeyboardInterrupt

    sdk = Client(environ=served.environment).sdk()
    with pytest.raises(ValueError, match="no argument 'limit'"):
        sdk.map_docs(len, limit=1)
    with pytest.raises(KeyboardInterrupt):
        sdk.map_docs(interrupted)
    assert (sdk.result().status, sdk.result().error) == (
        "incomplete",
        "map_docs() was interrupted.",
    )


def test_a_phrase_is_filtered_with_no_collection(tmp_path):
    sdk = Client(home=tmp_path, environ={}).sdk()
    assert sdk.filter_docs([{"text": "Two herons."}], phrase="heron")


def test_a_failed_call_that_was_caught_leaves_the_result_incomplete(connect):
    code = "try:\n    count()\nexcept Exception:\n    pass"
    run = connect(collection="absent").run_unsandboxed(code=code)
    assert (run.status, "absent" in run.error) == ("incomplete", True)


def test_all_works_inside_a_running_event_loop(connect):
    own_loop = f"async def main():\n    {EMIT_ALL}\n"

    async def cell():
        client = connect()
        client.ingest({"id": "w", "url": "https://w.example/", "text": "A wren."})
        codes = (EMIT_ALL, own_loop + "asyncio.run(main())", own_loop + "await main()")
        runs = [client.run(code=EMIT_ALL), *(client.run_unsandboxed(code=one) for one in codes)]
        return [len(list(client.scan())), *(run.row_count for run in runs)]

    assert asyncio.run(cell()) == [7] * 5


def test_the_command_stops_at_a_breakpoint_with_any_package(served, tmp_path):
    (tmp_path / "p.py").write_text(f"import yaml\nn = count()\nbreakpoint()\n{EMIT_ALL}\n")
    done = subprocess.run(
        [sys.executable, "-m", "sac", "run", tmp_path / "p.py", "--unsandboxed"],
        env=served.environment,
        input='p n * 1000 + count("otters")\ncontinue\n',
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    for words in ("No sandbox", "p.py(4)", "6003", "completed: 6 rows"):
        assert words in done.stderr


def test_the_command_shows_a_programs_error_at_its_own_line(served, sac, tmp_path):
    (tmp_path / "p.py").write_text("count()\nscan()[0]['absent']\n")
    said = sac("run", "p.py", "--unsandboxed")
    assert (said.status, 'p.py", line 2' in said.err, "A bug" in said.err) == (1, True, False)
    assert "--diff needs the sandbox" in sac("run", "p.py", "--unsandboxed", "--diff").err


def test_it_all_works_against_the_stack(stack):
    client = Client(environ=stack.environment, collection="library")
    client.ingest(*({"id": f"l{n}", "text": letter(n, 8).text} for n in range(6)))
    stack.model.script(otherwise=reads)
    assert client.facets("site") == {None: 6}
    assert client.fetch(["l5", "l4"]) == list(client.scan(limit=2, sort="-id"))
    assert both_ways(client, "emit(find('The roof leaks.', scan()))").row_count == 2
