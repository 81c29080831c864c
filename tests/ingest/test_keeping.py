"""What is stored stays as it is through better readers, renamed files and shared ids."""

import tarfile
from pathlib import Path
from urllib.parse import unquote_to_bytes

import pytest

from sac import Client, ingesting
from sac_sdk.errors import Invalid
from tests.fixtures.ingest import scanned, stored, titles, zipped

ALL = 'emit([{"text": d["text"], "source": d["url"], "quote": d["text"]} for d in scan()])'
FEES = "name,fee\nAnn,1\nBo,2\n"
WRITTEN_IN = "/tmp/sample"


@pytest.fixture
def released(tmp_path, monkeypatch):
    """A home in which the first release ingested `docs`, and ran ALL, saved as "all"."""
    with tarfile.open(Path(__file__).parents[1] / "formats/home-1.tar.xz") as sample:
        sample.extractall(tmp_path, filter="data")
    # Its ids hold the folder in which it was written, so this folder passes for that one.
    here, as_uri = tmp_path.as_uri().removeprefix("file://"), Path.as_uri
    monkeypatch.setattr(Path, "as_uri", lambda path: as_uri(path).replace(here, WRITTEN_IN))
    monkeypatch.setattr(
        "sac_ingest.sources.folders.unquote_to_bytes",
        lambda url: unquote_to_bytes(url.replace(WRITTEN_IN, here)),
    )
    with Client(home=tmp_path / "home", environ={}) as client:
        (ledger,) = client.home.glob("sources/*.db")
        ledger.rename(ingesting._ledger_path(client, "default"))
        yield client


def changes(client):
    run = client.run("all", diff=True)
    counts = run.findings["diff"]["counts"]
    assert run.status == "completed", run.error
    return counts["added"], counts["changed"], counts["removed"], "reread" in run.findings


def texts(client):
    return [row["text"] for row in client.run(code=ALL).rows]


def test_a_released_source_stays_as_it_is_until_it_is_read_anew(released):
    before = stored(released)
    summary = released.ingest(prune=True)
    assert (summary.files_read, stored(released)) == (0, before)
    assert "sac ingest --reread" in summary.notes[0].reason
    assert summary.skipped[0].file.endswith("note.eml")
    assert changes(released) == (0, 0, 0, False)

    summary = released.ingest(reread=True, prune=True)
    assert (summary.added, summary.changed, summary.removed) == (1, 1, 0)
    assert any("Claimant: Harbour Mills" in text for text in texts(released))
    assert changes(released) == (1, 1, 0, True)
    assert changes(released) == (0, 0, 0, False)
    summary = released.ingest()
    assert (summary.files_read, summary.notes, summary.skipped) == (0, [], [])


def test_a_file_that_an_old_source_refused_is_tried_again_and_programs_are_told(released, tmp_path):
    (path := tmp_path / "docs/c.txt").write_text("")
    assert released.ingest().failed and changes(released) == (0, 0, 0, False)
    path.write_text("Now it can be read.")
    released.ingest()
    assert changes(released) == (1, 0, 0, True)


def test_a_file_that_the_release_read_keeps_its_ids_when_renamed(released, tmp_path):
    before = stored(released).keys()
    (tmp_path / "docs/fees.csv").rename(tmp_path / "docs/charges.csv")
    released.ingest()
    assert stored(released).keys() == before
    assert changes(released) == (0, 0, 0, False)


def test_pruning_the_later_holder_of_an_id_brings_back_the_earlier(released, tmp_path):
    (tmp_path / "docs/b.jsonl").unlink()
    released.ingest(prune=True)
    assert "Earlier words." in texts(released) and "Later words." not in texts(released)


@pytest.mark.parametrize("how", ["prune", "forget", "edit", "out of reach"])
def test_removed_text_is_never_served_for_another_sources_id(ingester, folder, how):
    earlier = folder.write("one/a.jsonl", '{"id": "1", "text": "Earlier."}')
    later = folder.write("two/b.jsonl", '{"id": "1", "text": "Later."}\n{"id": "2", "text": "B"}')
    folder.write("two/c.md", "C")
    ingester.ingest(earlier, later.parent)
    if how == "forget":
        ingesting.forget_sources(ingester, [later.parent], "default")
    else:
        later.write_text('{"id": "2", "text": "B"}') if how == "edit" else later.unlink()
        if how == "out of reach":
            earlier.unlink()
        ingester.ingest(later.parent, prune=True)
    assert set(texts(ingester)) - {"B", "C"} == (set() if how == "out of reach" else {"Earlier."})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", FEES),
        ("a.csv", "id,name\n1,Ann\n2,Bo\n"),
        ("a.md", "# Lease"),
        ("a.zip", zipped({"a.md": "# Lease", "b.csv": FEES})),
    ],
    ids=["rows", "rows with ids", "a document", "an archive"],
)
def test_a_renamed_file_keeps_its_ids_and_diffs_as_empty(sac, ingester, folder, name, content):
    path = folder.write(name, content)
    ingester.ingest(folder.path)
    (program := folder.path.parent / "all.py").write_text(ALL)
    sac("programs", "import", program)
    ingester.run("all")
    before = {id: each["first_seen"] for id, each in stored(ingester).items()}
    for new in (f"moved/new-{name}", f"newer-{name}"):
        path.unlink()
        path = folder.write(new, content)
        assert not ingester.ingest().gone
        after = stored(ingester)
        assert {id: each["first_seen"] for id, each in after.items()} == before
        assert all(each["url"].startswith(path.as_uri()) for each in after.values())
        assert changes(ingester) == (0, 0, 0, False)


def test_a_copy_or_a_new_file_under_the_old_name_takes_no_id_of_the_renamed(ingester, folder):
    for name, content in {"a.csv": FEES, "a.md": "# A"}.items():
        path = folder.write(name, content)
        ingester.ingest(folder.path)
        path.rename(folder.path / f"new-{name}")
        ingester.ingest()
        folder.write(name, content)
        assert not ingester.ingest(prune=True).notes
    assert titles(ingester) == ["A", "A", "Ann", "Ann", "Bo", "Bo"]


def test_a_row_that_quotes_a_scan_is_marked_beside_its_columns(ingester, folder):
    folder.write("a.png", scanned("Rent is due monthly"))
    folder.write("b.md", "Typed.")
    ingester.ingest(folder.path)
    run = ingester.run(code=ALL)
    assert [each.places[0].ocr for each in run.evidence] == [True, False]
    assert run.rows[0].keys() == run.rows[1].keys()


def test_ingest_hints_at_a_language_and_a_collection_keeps_its_own(ingester, folder):
    path = folder.write("a.md", "Die Verträge werden von dem Vermieter nicht gekündigt.")
    assert "--language german" in ingester.ingest(path).notes[0].reason
    with pytest.raises(Invalid, match="is in English, and keeps that language"):
        ingester.ingest(path, language="german")
    assert not ingester.ingest(path, collection="de", language="German").notes
    assert ingester.search("Vermietern", collection="de")
    assert not ingester.search("Vermietern")
