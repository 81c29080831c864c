"""Nothing is read twice."""

import json
from pathlib import Path

from sac_agent.reading import cache
from sac_sdk.documents import Document
from tests.fixtures.model import run
from tests.fixtures.reading import FIND, LEAK, REVIEW, Letters, letter, messages, reads, url

EXTRACT = "found = extract(scan(), 'Who wrote it?', {'by': str})"
SAMPLE = Path(__file__).parents[1] / "formats" / "readings-1"


def test_asking_and_saving_cost_one_reading_and_a_later_run_only_what_changed(many):
    many.model.script(run(f"{FIND}\nfinish('Some.')"), otherwise=reads)
    asked = many.client.ask("Which roofs leak?")
    many.sent()
    many.client.programs.save("leaks", asked.id)
    again = many.client.run("leaks")
    assert (again.rows, again.coverage, many.sent()) == (asked.rows, asked.coverage, "")

    many.put([letter(7, says=[LEAK.format("June")]), letter(200)])
    later = many.client.run("leaks")
    assert [row for row in later.rows if row in asked.rows] == asked.rows
    assert {row["source"] for row in later.rows if row not in asked.rows} == {url(7), url(200)}
    assert sorted(messages(r)[1].split("\n")[0] for r in many.model.requests) == [
        "Letter 200",
        "Letter 7",
    ]


def test_a_document_in_a_new_layout_is_no_drift_for_a_reader(few):
    def notice(n):
        text = f"# Notice\n\nFlat: {n}\n\n## Terms\n\nKind: let\n\n{LEAK.format('May')}"
        return Document(id=f"n{n}", url=f"https://notices.example/{n}", text=text)

    few.put(notice(n) for n in range(5)).client.programs.put("leaks", FIND)
    assert len(few.client.run("leaks").rows) == 7
    few.put([Document(id="n9", url="https://notices.example/9", text="# Memo\n\nTo: all\nRe: tea")])
    later = few.client.run("leaks")
    assert (later.status, len(later.rows), later.usage.model_calls) == ("completed", 7, 1)


def test_a_new_column_pays_only_for_itself(few):
    few.run("review({'rent': ('What is the rent?', int)})")
    body = {"columns": {"rent": ["What is the rent?", "int"]}}
    assert few.client.api.call("POST", "/v1/estimates", body)["tokens"] == 0
    few.sent()
    assert few.run(REVIEW).rows[0]["rent"] == 100
    assert not any("rent?" in messages(request)[0] for request in few.model.requests)


def test_another_scope_or_model_shares_nothing(few, tmp_path):
    few.run(FIND)
    body = {"code": FIND, "scope": {"site": "letters.example"}}
    assert few.client.api.call("POST", "/v1/runs", body)["usage"]["model_calls"] == 10
    assert Letters(tmp_path, few.model, {"SAC_READER_MODEL": "b"}).run(FIND).usage.model_calls == 10


def test_what_was_read_is_deleted_with_its_document(tmp_path, model_server, index_environment):
    def kept():
        return b"".join(path.read_bytes() for path in tmp_path.glob("readings/*/*/*"))

    letters = Letters(tmp_path, model_server, index_environment).put(letter(n, 3) for n in (2, 4))
    letters.run(REVIEW)
    model_server.script(otherwise=lambda request: json.dumps({"by": messages(request)[1][:8]}))
    letters.run(EXTRACT)
    assert b"102 pounds" in kept() and b"Letter 2" in kept()
    letters.client.api.call("POST", "/v1/collections/default/documents/delete", {"ids": ["l002"]})
    assert b"102 pounds" not in kept() and b"Letter 2" not in kept()
    assert letters.run(f"{REVIEW}\n{EXTRACT}").usage.model_calls == 0
    letters.client.api.call("DELETE", "/v1/collections/default")
    assert kept() == b""


def test_extract_reads_again_only_the_document_that_changed(few):
    few.model.script(otherwise='{"by": "Ann"}')
    assert few.run(EXTRACT).usage.model_calls == 10
    assert few.put([letter(3, 9)]).run(EXTRACT).usage.model_calls == 1


def test_an_extract_cut_by_its_budget_resumes_with_only_what_is_left(few):
    few.model.script(otherwise='{"by": "Ann"}')
    cut = few.run(f"{EXTRACT}\nprint(sum(not one['error'] for one in found))", max_tokens=2_000)
    assert cut.status == "incomplete" and 0 < int(cut.steps[0].output.split()[-1]) < 10
    resumed = few.client.resume(cut.id, max_tokens=50_000)
    assert (resumed.status, resumed.usage.model_calls) == ("completed", 10)


def test_extract_reads_a_long_document_in_parts_that_build_on_each_other(few):
    def counts(request):
        system, text = messages(request)
        before = json.loads(system.partition("gave: ")[2] or '{"roofs": 0}')["roofs"]
        return json.dumps({"roofs": before + text.count("roof")})

    few.put([Document(id="long", text=letter(0, 3_500, [LEAK.format("May")] * 9).text)])
    few.model.script(otherwise=counts)
    done = few.run("print(extract('long', 'Count them.', {'roofs': int})[0]['data'])")
    assert (done.steps[0].output.strip(), done.usage.model_calls) == ("{'roofs': 9}", 3)


def test_a_reading_of_the_first_format_is_still_used(few):
    store = few.client.services.store
    for path in SAMPLE.rglob("*"):
        if path.is_file():
            store.put(f"readings/{path.relative_to(SAMPLE).as_posix()}", path.read_bytes())
    done = few.run(FIND)
    assert (len(done.rows), done.usage.model_calls, cache.FORMAT) == (2, 0, 1)
