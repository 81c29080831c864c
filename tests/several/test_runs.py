"""Runs over several collections, from Python and the command. The model is scripted."""

import csv
from pathlib import Path

import msgspec
import pytest

from sac import Client
from sac_agent.programs.store import view_digest
from sac_sdk.errors import Invalid
from sac_sdk.filters import Filters, View
from tests.fixtures.model import Say, run, said
from tests.fixtures.reading import FIND, LEAK, REVIEW, reads
from tests.fixtures.several import BOTH, NOTICES, ROWS, TERMS, notices, put


def printed(client, code, **options):
    result = client.run(code=code, **options)
    assert result.status == "completed", result.error
    return result.steps[-1].output.strip()


def test_rows_say_their_collection_and_equal_ids_and_urls_stay_apart(both):
    result = both.run(code=NOTICES)
    assert (result.status, result.collection, result.collections) == ("completed", "new", BOTH)
    assert notices(result.rows) == ROWS
    for row, evidence in zip(result.rows, result.evidence, strict=True):
        asked = {"source": evidence.document, "quotes": row["quote"]}
        found = both.api.call("POST", f"/v1/collections/{evidence.collection}/locate", asked)
        assert found["spans"] == [[evidence.places[0].start, evidence.places[0].end]]


def test_a_url_in_two_collections_is_never_guessed_at(both):
    def emitted(columns, read="scan()"):
        return both.run(code=f'docs = {read}\nemit({{"quote": "Acme terms", {columns}}})')

    unclear = emitted(f'"source": "{TERMS}"')
    assert (unclear.status, unclear.rows) == ("incomplete", [])
    assert 'source is in several collections, so give doc["cite_as"]' in unclear.error
    for clear in (
        emitted('"source": docs[2]["cite_as"]'),
        emitted('"source": docs[2]["id"], "url": docs[2]["url"]'),
        emitted(f'"source": "{TERMS}", "collection": "old"'),
        emitted(f'"source": "{TERMS}"', read='scan(collection="old")'),
    ):
        [row] = clear.rows
        assert (row["collection"], row["source"], row["unquoted"]) == ("old", TERMS, [])
    crossed = both.run(code='emit({"source": "new:1", "quote": "Notice is 30 days"})')
    assert "quote is not in its source" in crossed.error
    assert "'1' is in both new and old" in both.run(code='fetch("1")').error
    code = f'print([d["id"] for d in fetch(["1", "{TERMS}"], collection="old") + fetch("new:1")])'
    assert printed(both, code) == "['old:1', 'old:1', 'new:1']"


def test_what_is_made_of_documents_keeps_their_collection(both):
    code = """
emit([{"source": m["source"], "quote": m["match"]} for m in grep("Acme terms", scan())])
hits = fuse(search_many(["acme", "acme terms"], site="acme.example"))
emit([{"source": p["source"], "quote": "Acme"} for p in passages("acme", hits)])
emit({"total": 90, "source": [d["url"] for d in scan("acme")], "quote": None})
print([d["id"] for d in filter_docs(scan(), collection="old", url_prefix="https://acme")])
"""
    result = both.run(code=code)
    assert [row["collection"] for row in result.rows] == [*BOTH, *BOTH, None]
    assert result.rows[-1]["source"] == [f"new:{TERMS}", f"old:{TERMS}"]
    assert result.steps[0].output.startswith("['old:1']")


def test_a_collection_that_was_not_named_is_refused_alike_whether_or_not_it_exists(both):
    calls = ["scan({})", "search('terms', {})", "count({})", "fetch('1', {})", "find('x', {})"]
    for call in calls:
        for place in ({}, {"collection": "old"}):
            errors = [
                both.run(code=call.format(f"collection='{name}'"), **place).error.replace(name, "X")
                for name in ("secret", "absent")
            ]
            assert errors[0] == errors[1]
            assert "collection 'X' was not named for this run" in errors[0]
    assert "not found" in printed(both, "fetch('secret:1')")
    assert printed(both, "count(collection='old')", collection="old") == "2"


def test_a_field_column_or_where_called_collection_stays_the_users_own(both):
    put(both, "old", {"id": "3", "text": "A coat from Spring.", "fields": {"collection": "Spring"}})
    code = """
[d] = scan(where={"collection": "Spring"})
print(facets("collection"))
emit({"collection": d["collection"], "source": d["id"], "quote": d["text"]})
"""
    row = {"collection": "Spring", "source": "3", "quote": ["A coat from Spring."], "unquoted": []}
    alone, together = both.run(code=code, collection="old"), both.run(code=code)
    assert (alone.rows, alone.evidence[0].collection) == ([row], None)
    assert (together.rows, together.evidence[0].collection) == ([row | {"source": "old:3"}], "old")
    assert together.steps[0].output.startswith("{'Spring': 1, None: 4}")


def test_one_collections_view_digest_and_documents_are_as_the_first_release_had_them(both):
    view = View.of(["old", "old"], [Filters(site=["a.example"])])
    assert msgspec.json.encode(view) == b'{"collection":"old","forced":[{"site":["a.example"]}]}'
    assert view_digest(view) == "badeb0bb3701af42735d43c69e337605"
    keys = printed(both, "sorted(fetch('1')[0])", collections=["old"])
    assert keys == str(["changed", "first_seen", "id", "published", "site", "text", "title", "url"])


def test_the_model_sees_each_collection_and_its_citations_say_which(both, model_server):
    answer = f"It was 30 days [old:{TERMS}], and is now 60 [new:{TERMS}]."
    model_server.script(answer, run("print(count())"), f"Both are at {TERMS}.")
    first = both.ask("What is Acme's notice?")
    opening = said(model_server.requests[0])[0]
    for part in ('Collection "new": 2', 'Collection "old": 2', 'In "old":', f"<<< new:{TERMS}"):
        assert part in opening
    assert "99" not in opening
    assert (first.status, first.answer) == ("completed", answer)
    cited = [(one.collection, one.url, one.passage[-8:]) for one in first.citations]
    assert cited == [("old", TERMS, "30 days."), ("new", TERMS, "60 days.")]

    with Client(home=both.home, environ=model_server.environment) as unnamed:
        second = unnamed.ask("How many?", previous=first.id)
    assert (second.collections, second.steps[0].output.strip()) == (BOTH, "4")
    assert [one.collection for one in second.citations] == BOTH
    with pytest.raises(Invalid, match=r'in collections "new", "old"\. A follow-up stays there'):
        both.ask("And here?", previous=first.id, collection="new")


def test_the_strategy_with_tools_keeps_them_apart_too(both, model_server):
    rows = [{"days": 30, "source": f"old:{TERMS}"}]
    search = Say(calls=[("search", {"query": "acme"})])
    model_server.script(search, Say(calls=[("answer", {"answer": "One.", "rows": rows})]))
    result = both.ask("Notice?", strategy="tools")
    assert f"[new:{TERMS}]" in result.steps[0].output
    assert notices(result.rows) == [("old", TERMS, 30)]


def test_the_guides_program_joins_two_collections(both):
    guide = (Path(__file__).parents[2] / "docs/guides/collections.md").read_text("utf-8")
    for name, rates in (
        ("contracts", {"Acme": 5, "Bolt": 9}),
        ("invoices", {"Acme": 7, "Bolt": 9}),
    ):
        for who, rate in rates.items():
            put(both, name, {"id": who, "text": who, "fields": {"supplier": who, "rate": rate}})
    code = guide.partition("```python")[2].partition("```")[0]
    [row] = both.run(code=code, collections=["contracts", "invoices"]).rows
    assert (row["supplier"], row["collection"], row["source"]) == ("Acme", "invoices", "Acme")


def test_branches_cover_the_same_collections(both):
    code = f"print(parallel(lambda name: count(collection=name), {BOTH}))"
    assert printed(both, code) == "[2, 2]"


def test_map_docs_and_a_loop_of_emits_take_no_index_call_for_each_document(both):
    for name in BOTH:
        put(both, name, *({"id": f"n{n}", "text": f"Note {name} {n}"} for n in range(520)))
    row = 'emit({"source": d["id"].partition(":")[2], "quote": "Note"})'
    mapped = both.run(code=f'map_docs(lambda d: {row} and None, "note")')
    assert (mapped.status, mapped.row_count) == ("completed", 1040)
    assert len({(row["collection"], row["source"]) for row in mapped.rows}) == 1040
    looped = both.run(code=f'for d in scan("note", collection="old"): {row}')
    assert {row["collection"] for row in looped.rows} == {"old"}
    assert max(mapped.usage.index_calls, looped.usage.index_calls) < 10
    for place in ({}, {"collection": "old"}):
        code = 'print(len(map_docs(lambda d: d["id"], "terms", collection="old")))'
        assert printed(both, code, **place).endswith("2")


def test_find_and_review_read_each_of_two_documents_with_one_id_and_url(both, model_server):
    model_server.script(otherwise=reads)
    for name, month in (("new", "June"), ("old", "May")):
        put(both, name, {"id": "1", "url": TERMS, "text": LEAK.format(month)})
    found = both.run(code=FIND)
    assert sorted((row["collection"], *row["quote"]) for row in found.rows) == [
        ("new", LEAK.format("June")),
        ("old", LEAK.format("May")),
    ]
    assert both.run(code=FIND).usage.total_tokens == 0
    table = both.run(code=REVIEW.replace("}))", "}, collection='old'))"))
    assert [(row["collection"], row["leak"]) for row in table.rows] == [
        ("old", "May"),
        ("old", None),
    ]
    asked = {"condition": "It floods.", "collections": BOTH, "docs": ["new:1", "old:1", "old:2"]}
    assert both.api.call("POST", "/v1/estimates", asked)["documents"] == 3


def test_what_was_read_over_several_is_deleted_with_its_own_document_alone(both, model_server):
    def kept():
        store = both.services.store
        return b"".join(store.get(key).data for key in store.keys("readings/"))

    model_server.script(otherwise=reads)
    for name, month in (("new", "June"), ("old", "July")):
        put(both, name, {"id": "1", "text": LEAK.format(month)})
    both.run(code=FIND)
    assert b"July" in kept()
    both.api.call("POST", "/v1/collections/old/documents/delete", {"ids": ["1"]})
    assert (b"July" in kept(), b"June" in kept()) == (False, True)
    both.api.call("DELETE", "/v1/collections/old")
    assert kept() == b""


def test_the_web_joins_several_collections(both, web):
    page = "http://news.example/acme"
    web.publish(page, "Acme now gives 90 days.")
    put(both, "old", {"id": "3", "text": f"See {page} for news."})
    code = (
        f'[p] = web_fetch("{page}")\nemit({{"days": 90, "source": p["url"], "quote": "90 days"}})'
    )
    with Client(home=both.home, environ=web.environment(), collections=BOTH) as client:
        result = client.run(code=code + NOTICES, web=True)
    assert notices(result.rows) == [(None, page, 90), *ROWS], result.error
    assert result.evidence[0].fetched


def test_the_command_takes_several_where_it_can_and_refuses_them_elsewhere(both, sac, tmp_path):
    two = ("--collection", "old", "--collection", "new")
    (tmp_path / "notices.py").write_text(NOTICES)
    assert sac("run", "notices.py", *two, "--out", "rows.csv").status == 0
    with (tmp_path / "rows.csv").open() as file:
        assert notices(csv.DictReader(file)) == [(*row[:2], str(row[2])) for row in ROWS]
    hits = sac("search", "acme", *two).out
    assert f"{TERMS}  in new" in hits
    assert f"{TERMS}  in old" in hits
    assert sac("run", "notices.py", "--collection", "old").status == 0
    assert len(sac("runs", "--collection", "old", "--json").json["runs"]) == 2
    assert len(sac("runs", *two, "--json").json["runs"]) == 1
    for command in (["ingest", "notices.py"], ["files"], ["eval", "notices.py"]):
        refused = sac(*command, *two)
        assert refused.status == 2
        assert f"`sac {command[0]}` works on one collection" in refused.err
    assert "--docs go into one collection" in sac("ask", "Why?", "--docs", "rows.csv", *two).err


def test_python_refuses_what_could_mean_two_things(both):
    with pytest.raises(Invalid, match="Name the `collection` to add to"):
        both.ingest({"id": "4", "text": "More."})
    with pytest.raises(Invalid, match="not both"):
        both.search("acme", collection="old", collections=BOTH)
    with pytest.raises(Invalid, match="is a list of names"):
        both.search("acme", collections="old")
    with pytest.raises(Invalid, match="is empty"):
        both.search("acme", collections=[])
    assert [hit["id"] for hit in both.search("acme", collection="old")] == ["1"]
