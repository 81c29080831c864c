"""Saved programs over several collections. The model is scripted."""

from pathlib import Path

import msgspec

from sac import Client
from sac.programs import diff_of
from sac_agent.programs.store import PREFIX, Program
from tests.fixtures.model import run, said
from tests.fixtures.several import BOTH, NOTICES, ROWS, TERMS, notices, put


def page(n, label="Notice is"):
    text = f"# Supplier {n}\n\n## Terms\n\n{label} {n} days.\n\n## Contact\n\nWrite to us."
    text = text if label == "Notice is" else text.replace("## ", "### Our ")
    return {"id": f"p{n}", "url": f"https://pages.example/terms/{n}", "text": text}


def test_a_saved_program_keeps_its_collections_and_its_diff_says_which_changed(both, sac):
    saved = both.programs.save("notices", both.run(code=NOTICES).id).program
    assert saved.collections == BOTH
    put(both, "old", {"id": "1", "url": TERMS, "text": "Acme terms. Notice is 60 days."})
    put(both, "old", {"id": "3", "text": "Notice is 5 days."})
    both.services.writer.delete("new", ["2"])
    both.programs.put("notices", NOTICES.replace('d["url"] or d["id"]', 'd["cite_as"]'))
    later = sac("run", "notices", "--diff", "--json").json
    diff = later["findings"]["diff"]
    assert later["collections"] == BOTH
    assert notices(diff["added"]) == [("old", "3", 5)]
    [changed] = diff["changed"]
    assert notices([changed["before"], changed["after"]]) == [
        ("old", TERMS, 30),
        ("old", TERMS, 60),
    ]
    assert changed["columns"] == ["days"]
    # The last document of `new` with no URL has gone, which is not yet taken for a removal.
    assert [each["source"] for each in later["findings"]["drift"]] == ["new:documents with no URL"]
    accepted = sac("programs", "accept", later["id"], "--json").json
    assert notices(accepted["findings"]["diff"]["removed"]) == [("new", "2", 20)]


def test_each_set_of_collections_has_its_own_program_and_baseline(both, sac):
    both.programs.put("notices", NOTICES)
    assert notices(diff_of(both.run("notices", diff=True)).added) == ROWS
    assert diff_of(both.run("notices", diff=True, collection="new")).counts.added == 2
    assert diff_of(both.run("notices", diff=True, collections=BOTH[::-1])).counts.unchanged == 4
    with Client(home=both.home, environ={}, collection="new") as one:
        assert one.programs.get("notices").collections == BOTH
        one.programs.put("notices", "print(1)")
        assert [each.collections for each in one.programs.list()] == [["new"], BOTH]
    assert "is saved in new, new + old" in sac("run", "notices").err
    both.programs.delete("notices")
    assert [each["collections"] for each in sac("programs", "--json").json["programs"]] == [["new"]]


def test_drift_in_one_collection_is_not_hidden_by_its_twin_and_is_repaired(both, model_server):
    for name in BOTH:
        put(both, name, *map(page, (1, 2, 3)))
    program = NOTICES.replace('d["url"] or d["id"]', 'd["cite_as"]')
    both.programs.put("notices", program)
    assert both.run("notices").status == "completed"
    put(both, "old", *(page(n, "We need") for n in (1, 2, 3)))
    drifted = both.run("notices")
    assert drifted.status == "incomplete"
    assert [each["source"] for each in drifted.findings["drift"]] == ["old:pages.example"]
    mended = program.replace("Notice is (", "(?:Notice is|We need) (") + 'finish("Mended.")'
    model_server.script(run(mended))
    repaired = both.programs.repair(drifted)
    assert "Drifted: old:https://pages.example/terms/" in said(model_server.requests[0])[0]
    assert (repaired.run.status, repaired.run.row_count) == ("completed", 10)
    assert (repaired.saved.program.version, repaired.saved.program.collections) == (2, BOTH)


def test_only_a_program_over_several_is_stored_in_format_2_and_its_sample_runs(both):
    store, sample = both.services.store, Path(__file__).parents[1] / "formats/program-2.json"
    place = msgspec.json.decode(sample.read_bytes(), type=Program).place
    store.put(f"{PREFIX}{place}.json", sample.read_bytes())
    assert notices(both.run("notices").rows) == ROWS
    both.programs.put("several", NOTICES)
    Client(home=both.home, environ={}, collection="new").programs.put("one", NOTICES)
    stored = (msgspec.json.decode(store.get(key).data) for key in store.keys(PREFIX))
    assert {one["name"]: one["format"] for one in stored} == {"notices": 2, "several": 2, "one": 1}


def test_a_renamed_file_is_no_change(both, sac, tmp_path):
    (folder := tmp_path / "files").mkdir()
    (folder / "a.md").write_text("Dart terms. Notice is 7 days.")
    both.ingest(folder, collection="old")
    both.programs.put("notices", NOTICES)
    assert both.run("notices").row_count == 5
    (folder / "a.md").rename(folder / "b.md")
    both.ingest(folder, collection="old", prune=True)
    assert diff_of(both.run("notices", diff=True)).counts.unchanged == 5
