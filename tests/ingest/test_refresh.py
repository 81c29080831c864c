"""Staying current, through `sac.Client` and the command."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from sac import Client, ingesting
from sac_ingest import ledger, limits
from sac_sdk.errors import Invalid, NewerFormat
from tests.fixtures.ingest import pdf, stored, titles, typeset


@pytest.fixture(params=["sqlite", "opensearch"])
def either(request, tmp_path):
    environ = {}
    if request.param == "opensearch":
        environ["SAC_INDEX_URL"] = request.getfixturevalue("opensearch_url")
        environ["SAC_INDEX_PREFIX"] = request.getfixturevalue("index_prefix")
    with Client(home=tmp_path / "home", environ=environ) as client:
        yield client


def test_a_bare_ingest_reads_only_what_is_new_or_changed(either, folder):
    folder.write("a.md", "# A")
    folder.write("deep/b.md", "# B")
    either.ingest(folder.path)
    before = {document["title"]: document for document in stored(either).values()}
    folder.write("deep/b.md", "# B\nMore.")
    folder.write("c.md", "# C")
    summary = either.ingest()
    assert (summary.files_read, summary.files_unchanged) == (2, 1)
    assert (summary.added, summary.changed, summary.documents) == (1, 1, 3)
    after = {document["title"]: document for document in stored(either).values()}
    assert after["A"] == before["A"]
    assert after["B"]["first_seen"] == before["B"]["first_seen"]
    recent = either.search("A B C", where={"changed": {"gt": before["B"]["changed"]}})
    assert sorted(hit["title"] for hit in recent) == ["B", "C"]


def test_what_has_gone_stays_until_it_is_pruned(either, folder):
    gone = folder.write("a.md", "# A")
    folder.write("rows.csv", "id,name\n1,One\n2,Two\n")
    either.ingest(folder.path)
    gone.unlink()
    folder.write("rows.csv", "id,name\n2,Two\n")
    assert either.ingest().gone == 2
    assert titles(either) == ["A", "One", "Two"]
    summary = either.ingest(prune=True)
    assert (summary.removed, summary.gone, summary.files_read) == (2, 0, 0)
    assert titles(either) == ["Two"]


def test_records_filter_sort_and_facet_by_their_columns(either, folder):
    rows = "Code;Fee;Due\n007;10,5;31.01.2024\n008;9;01.02.2024\n007;100;02.02.2024\n"
    either.ingest(folder.write("fees.csv", rows))
    run = either.run(
        code='found = scan(where={"fee": {"gt": 9}}, sort="-fee")\n'
        'emit([{"fee": d["fee"], "source": d["url"], "quote": d["text"]} for d in found])\n'
        'print(facets("code"), count(where={"due": {"gte": "2024-02-01"}}))'
    )
    assert [row["fee"] for row in run.rows] == [100, 10.5]
    assert "{'007': 2, '008': 1} 2" in run.steps[0].output


def test_a_quote_from_a_pdf_is_traced_to_its_page(ingester, folder):
    ingester.ingest(folder.write("a.pdf", pdf(typeset("One."), "", typeset("Rent is due."))))
    run = ingester.run(code='emit([{"source": scan()[0]["url"], "quote": "Rent is due."}])')
    assert run.rows[0]["page"] == 3


@pytest.mark.parametrize("mishap", ["missing", "unmounted", "broken file", "dead link"])
def test_nothing_is_pruned_because_it_could_not_be_reached(ingester, folder, tmp_path, mishap):
    folder.write("a.jsonl", '{"id": "1", "text": "x"}\n{"id": "2", "text": "y"}')
    (disk := tmp_path / "disk").mkdir()
    (disk / "b.md").write_text("B")
    (folder.path / "linked").symlink_to(disk)
    ingester.ingest(folder.path)
    if mishap == "broken file":
        folder.write("a.jsonl", '{"id": "1", "text": "x"}\n{"id": "2", "te')
    else:
        shutil.rmtree(disk if mishap == "dead link" else folder.path)
    if mishap == "unmounted":
        folder.path.mkdir()
    summary = ingester.ingest(prune=True)
    assert (summary.removed, summary.documents) == (0, 3)
    assert summary.failed or summary.skipped


def test_a_folder_that_cannot_be_listed_keeps_its_documents(ingester, folder, monkeypatch):
    folder.write("a.md", "A")
    locked = folder.write("locked/b.md", "B").parent
    ingester.ingest(folder.path)
    listing = Path.iterdir

    def refuse(path):  # chmod would not stop root
        if path == locked:
            raise PermissionError(13, "Permission denied")
        return listing(path)

    monkeypatch.setattr(Path, "iterdir", refuse)
    summary = ingester.ingest(prune=True)
    assert summary.documents == 2
    assert summary.failed[0].reason == "It cannot be listed: Permission denied."


def test_rows_without_ids_keep_theirs_and_never_double(ingester, folder):
    ingester.ingest(folder.write("a.csv", "name,fee\nAnn,1\nAnn,1\nBo,2\n"))
    before = stored(ingester)
    folder.write("a.csv", "name,fee\nCy,3\nAnn,1\nAnn,1\nBo,20\n")
    ingester.ingest()
    after = stored(ingester)
    assert sorted(document["fee"] for document in after.values()) == [1, 1, 3, 20]
    assert [before[each]["name"] for each in before if before[each] == after.get(each)] == [
        "Ann"
    ] * 2


def test_two_tables_with_the_same_ids_lose_no_row(ingester, folder):
    folder.write("a.csv", "id,name\n1,Ann\n")
    second = folder.write("b.csv", "id,name\n1,Bolt\n2,Nut\n2,Nut\n")
    assert "record_id" in ingester.ingest(folder.path).notes[0].reason
    os.utime(second, (0, 0))
    assert ingester.ingest().unchanged == 3
    assert titles(ingester) == ["Ann", "Bolt", "Nut", "Nut"]


def test_a_document_that_moves_to_another_file_is_not_pruned(ingester, folder):
    old = folder.write("old.jsonl", '{"id": "1", "text": "x"}')
    ingester.ingest(folder.path)
    before = stored(ingester)["1"]["first_seen"]
    old.rename(folder.path / "new.jsonl")
    ingester.ingest(prune=True)
    assert stored(ingester)["1"]["first_seen"] == before


def test_pruning_one_source_leaves_the_others_alone(ingester, folder):
    one, two = folder.write("docs/a.md", "# A"), folder.write("docs-2/b.md", "# B")
    ingester.ingest(one.parent, two.parent, {"id": "posted", "title": "C", "text": "c"})
    assert ingester.ingest(one.parent, prune=True).documents == 3


def test_options_are_remembered_and_a_change_reads_the_file_again(ingester, folder):
    ingester.ingest(folder.write("a.csv", "id,date\n1,03/04/2024"), date_order="dmy")
    folder.write("a.csv", "id,date\n1,03/05/2024\n")
    ingester.ingest()
    assert stored(ingester)["1"]["published"] == "2024-05-03"
    ingester.ingest(date_order="mdy")
    assert stored(ingester)["1"]["published"] == "2024-03-05"


def test_what_the_index_has_lost_is_put_back(ingester, folder):
    lost = folder.write("a.md", "# A")
    folder.write("b.md", "# B")
    ingester.ingest(folder.path)
    ingester.services.writer.delete("default", [lost.as_uri()])
    assert ingester.ingest().files_read == 1
    ingester.services.writer.drop("default")
    assert ingester.ingest().added == 2


def test_a_dropped_collections_sources_do_not_haunt_its_namesake(ingester, folder):
    ingester.ingest(folder.write("a.md", "# A"))
    ingester.services.writer.drop("default")
    ingester.ingest(folder.write("b.md", "# B"))
    ingester.ingest()
    assert titles(ingester) == ["B"]


def test_each_index_is_brought_up_to_date_by_itself(ingester, folder, opensearch_url, index_prefix):
    environ = {"SAC_INDEX_URL": opensearch_url, "SAC_INDEX_PREFIX": index_prefix}
    with Client(home=ingester.home, environ=environ) as other:
        for title in ("Old", "Newer"):
            path = folder.write("a.md", f"# {title}")
            ingester.ingest(path)
            other.ingest(path)
        assert titles(ingester) == titles(other) == ["Newer"]


KILLED = """
import os, signal, sys
import sac
from sac_ingest.sources import batching

batching.BATCH_DOCUMENTS = 2
client = sac.Client(home=sys.argv[1])
put = client.services.writer.put

def dying(collection, documents, embedder, more):
    fatal = any(document.title == "r5" for document in documents)
    if fatal and sys.argv[3] == "before":
        os.kill(os.getpid(), signal.SIGKILL)
    written = put(collection, documents, embedder)
    if fatal:
        os.kill(os.getpid(), signal.SIGKILL)
    return written

client.services.writer.put = dying
client.ingest(sys.argv[2])
"""


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_killed_ingest_resumes_and_loses_nothing(ingester, folder, moment):
    for n in range(5):
        folder.write(f"{n}.md", f"# {n}")
    folder.write("rows.csv", "name,fee\n" + "".join(f"r{n},{n}\n" for n in range(6)))
    killed = subprocess.run([sys.executable, "-c", KILLED, ingester.home, folder.path, moment])
    assert killed.returncode == -signal.SIGKILL
    saved = stored(ingester)
    assert ("r5" in titles(ingester)) == (moment == "after")
    summary = ingester.ingest(prune=True)
    assert (summary.files_unchanged, summary.files_read, summary.documents) == (5, 1, 11)
    assert all(stored(ingester)[each] == document for each, document in saved.items())


def test_of_one_id_in_two_batches_the_later_wins_though_the_earlier_is_slow(
    ingester, folder, monkeypatch
):
    put, overtaken = ingester.services.writer.put, threading.Event()

    def slow(collection, documents, embedder, more):
        if documents and documents[0].title == "earlier":
            overtaken.wait(0.5)
        written = put(collection, documents, embedder)
        if documents and documents[0].title == "later":
            overtaken.set()
        return written

    monkeypatch.setattr("sac_ingest.sources.batching.BATCH_DOCUMENTS", 1)
    monkeypatch.setattr(ingester.services.writer, "put", slow)
    rows = "id,title,text\na,first,x\nb,earlier,x\nb,later,x\n"
    ingester.ingest(folder.write("rows.csv", rows))
    assert titles(ingester) == ["first", "later"]


def test_embedding_what_is_there_shows_progress(ingester, folder, monkeypatch):
    shown, seen = threading.Event(), []

    def embed(texts):
        assert texts == ["a"] or shown.wait(60)
        return [[1.0, 0.0] for _ in texts]

    def watch(now):
        seen.append((now.file, now.done, now.total))
        shown.set()

    model = SimpleNamespace(name="slow", embed=embed)
    monkeypatch.setattr(ingester.services.writer.models, "embedder", lambda name: model)
    monkeypatch.setattr("sac.ingesting.LOOK_SECONDS", 0.01)
    ingester.ingest(folder.write("lease.md", "# Lease"))
    ingester.ingest(semantic=True, watch=watch)
    assert seen[0] == (None, 0, 1)


def test_a_bad_file_is_named_the_rest_go_in_and_the_status_is_1(sac, folder):
    folder.write("good.md", "# Good")
    folder.write("bad\x1b[2J.pdf", "not a PDF")
    for name in ("server.key", ".git/config", "drafts/x.md"):
        folder.write(name, "x")
    os.mkfifo(folder.path / "pipe.txt")
    (folder.path / "loop").symlink_to(folder.path)
    said = sac("ingest", folder.path, "--exclude", "drafts")
    assert said.status == 1
    assert said.out == (
        "Files: 2 read, 4 skipped, 2 failed. Changes: 1 added. "
        'Collection "default" has 1 document.\n'
    )
    assert r"bad\x1b[2J.pdf: It is damaged, or is not a PDF" in said.err
    assert "server.key: There is no reader for .key files." in said.err
    again = sac("ingest", "--json")
    assert (again.status, len(again.json["failed"])) == (1, 2)
    failed = sac("files", "--failed", "--json").json["files"]
    assert [Path(file["file"]).suffix for file in failed] == [".pdf", ".txt"]


def test_a_name_that_is_not_utf8_goes_in(ingester, folder):
    try:
        folder.write(os.fsdecode(b"caf\xe9.csv"), "a,b\n1,2")
    except OSError:
        pytest.skip("This file system refuses such a name.")
    assert ingester.ingest(folder.path).added == 1


def test_bad_records_past_the_limit_are_counted(ingester, folder):
    summary = ingester.ingest(folder.write("a.jsonl", "x\n" * (limits.MESSAGES_PER_FILE + 3)))
    assert summary.failed[0].reason.endswith("And 3 more.")


def test_a_record_that_the_index_refuses_is_named(ingester, folder):
    lines = [json.dumps({"id": each, "text": "x"}) for each in ("1", " ")]
    summary = ingester.ingest(folder.write("a.jsonl", "\n".join(lines)))
    assert summary.added == 1
    assert summary.failed[0].reason.startswith('Record " ": An id has')


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "has no sources to refresh"),
        (["nowhere"], "There is no file or folder"),
        ([""], "A source is empty"),
        (["ftp://127.0.0.1/a"], "must start with http"),
        ([".", "--column", "a"], "NAME=USE"),
        ([".", "--encoding", "klingon"], "No encoding is named"),
        ([".", "--forget"], "is not a source"),
    ],
)
def test_wrong_use_says_what_to_do(sac, arguments, message):
    said = sac("ingest", *arguments)
    assert said.status == 2
    assert message in said.err


def test_a_forgotten_source_goes_with_its_documents_but_for_those_of_another(sac, folder):
    kept = folder.write("a.md", "# A")
    folder.write("b.md", "# B")
    sac("ingest", folder.path, kept)
    assert sac("ingest", "--forget", folder.path, "--json").json["removed"] == 1
    assert sac("ingest", "--json").json["documents"] == 1


def test_ask_keeps_each_folders_documents_apart_and_current(sac, folder, model_server):
    def seen(path):
        program = 'finish(" ".join(sorted(d["title"] for d in scan())))'
        model_server.script(run(program), otherwise="done")
        said = sac("ask", "Which?", "--docs", path, "--json", **model_server.environment)
        return said.json["answer"]

    from tests.fixtures.model import run

    one, two = folder.write("one/docs/a.md", "# A"), folder.write("two/docs/b.md", "# B")
    assert (seen(one.parent), seen(two.parent)) == ("A", "B")
    one.unlink()
    folder.write("one/docs/c.md", "# C")
    assert seen(one.parent) == "C"


def test_records_from_python_are_read_as_json_is(ingester):
    ingester.ingest({"id": 7, "text": "x", "published": "5 March 2024", "fields": {"team": "red"}})
    document = stored(ingester)["7"]
    assert (document["published"], document["team"], document["url"]) == ("2024-03-05", "red", None)
    with pytest.raises(Invalid, match=r"ingest\(\*sources\)"):
        ingester.ingest(["a.md"])


@pytest.mark.parametrize("sample", ["sources-1.sql", "sources-2.sql"])
def test_every_format_of_the_ledger_opens(tmp_path, sample):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.executescript((Path(__file__).parents[1] / "formats" / sample).read_text())
    with ledger.opened(tmp_path / "a.db") as opened:
        assert opened.sources()["file:///docs"].date_order == "dmy"
        assert opened.files() == [("file:///docs/a.csv", True, 1, None)]


def test_a_newer_ledger_is_refused(ingester, folder):
    ingester.ingest(folder.write("a.md", "A"))
    (path,) = ingester.home.glob("sources/*.db")
    with closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA user_version = {ledger.FORMAT + 1}")
    with pytest.raises(NewerFormat):
        list(ingesting.files(ingester, "default"))
