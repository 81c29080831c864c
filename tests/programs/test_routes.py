import json
import shutil
from pathlib import Path

import pytest

from sac import Client
from sac_api import limits
from tests.fixtures.api import EMIT_ALL, NOTES
from tests.fixtures.model import run

SAMPLE = Path(__file__).parents[1] / "formats" / "program-1"
RED, BLUE = ({"where": {"team": team}} for team in ("red", "blue"))
WIDE = f'''"""Is the otter count a secret?"""
print(params.get("animal", "otter"))
{EMIT_ALL}
assert not params.get("fail"), "otter"
'''


def put(served, code=WIDE, key=None, name="notes"):
    return served.send("PUT", f"/v1/programs/{name}", {"code": code}, key=key)


def start(served, key=None, **fields):
    return served.post("/v1/runs", {"program": "notes", "diff": True, **fields}, key=key)


def added(reply):
    return sorted(row["id"] for row in reply.json()["findings"]["diff"]["added"])


def test_a_diff_comes_in_pages_and_as_a_table(served, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_ROWS", 2)
    put(served, EMIT_ALL.replace('"id": d["id"]', '"id": d["id"], "title": d["title"]'))
    first = start(served).json()
    assert (len(first["findings"]["diff"]["added"]), first["findings"]["diff"]["since"]) == (
        2,
        None,
    )
    served.put(
        [
            NOTES[0] | {"title": "=1+1"},
            *(NOTES[1] | {"id": n, "url": f"https://x.example/{n}"} for n in "abc"),
        ]
    )
    with Client(served.url, served.key) as client:
        later = client.run("notes", diff=True)
    diff = later.findings["diff"]
    assert [row["id"] for row in diff["added"]] == ["a", "b", "c"]
    assert (diff["since"], [each["columns"] for each in diff["changed"]]) == (
        first["id"],
        [["title"]],
    )
    table = served.get(f"/v1/runs/{later.id}/diff?format=csv").text
    assert "changed,red-1,'=1+1" in table and "Red note 1" in table
    assert served.get(f"/v1/runs/{served.run()['id']}/diff").status_code == 404


def test_a_narrower_key_runs_a_program_in_its_own_scope_with_its_own_baseline(served):
    put(served)
    assert len(added(start(served))) == 6
    red = served.new_key(scope=RED, programs_only=True)
    assert added(start(served, red)) == ["red-1", "red-2", "red-3"]
    assert added(start(served, red)) == []
    assert added(start(served, scope=BLUE)) == ["blue-1", "blue-2", "blue-3"]


def test_a_narrower_key_learns_nothing_of_a_programs_text(served):
    put(served)
    red = served.new_key(scope=RED)
    good, failed = (start(served, red, params={"fail": fail}).json() for fail in (False, True))
    assert (good["status"], failed["status"]) == ("completed", "failed")
    paths = ["programs", "programs/notes", "runs", *(f"runs/{r['id']}" for r in (good, failed))]
    for path in paths:
        assert "otter" in served.get(f"/v1/{path}").text
        assert "otter" not in served.get(f"/v1/{path}", key=red).raise_for_status().text
    refused = [
        put(served, EMIT_ALL, red),
        served.send("DELETE", "/v1/programs/notes", key=red),
        served.send("PUT", "/v1/programs/copy", {"run": good["id"]}, key=red),
        served.post("/v1/programs/notes/repair", {"run": good["id"]}, key=red),
        served.post("/v1/runs", {"question": "What is it?", "from_program": "notes"}, key=red),
        served.post("/v1/runs", {"code": "1", "previous": good["id"]}, key=red),
    ]
    assert [reply.status_code for reply in refused] == [403] * 6


def test_a_program_saved_in_one_scope_does_not_exist_in_another(served):
    red, blue = (served.new_key(scope=scope) for scope in (RED, BLUE))
    absent = start(served, blue)
    assert put(served, key=red).status_code == 200
    assert (start(served, blue).status_code, start(served, blue).text) == (404, absent.text)
    assert served.get("/v1/programs", key=blue).json()["programs"] == []
    assert put(served, EMIT_ALL, blue).json()["program"]["version"] == 1
    assert served.get("/v1/programs/notes", key=red).json()["code"] == WIDE
    assert (
        served.get(f"/v1/runs/{start(served, red).json()['id']}/diff", key=blue).status_code == 404
    )
    with Client(served.url, served.key, scope=RED) as operator:
        operator.programs.delete("notes")
    assert start(served, red).status_code == 404


@pytest.mark.parametrize("grant", ["read_only", "programs_only"])
def test_a_key_that_may_not_write_changes_no_program_and_accepts_no_drift(served, grant):
    put(served)
    key = served.new_key(**{grant: True})
    assert start(served, key).status_code == 200
    deleted = served.send("DELETE", "/v1/programs/notes", key=key)
    refused = [put(served, key=key), deleted, start(served, key, accept=True)]
    assert [reply.status_code for reply in refused] == [403] * 3


def test_a_deleted_program_leaves_no_baseline_to_its_namesake(served):
    for _ in range(2):
        put(served)
        assert len(added(start(served))) == 6
        assert served.send("DELETE", "/v1/programs/notes").json() == {"deleted": "notes"}


def test_programs_are_listed_in_pages(served):
    for name in "abc":
        put(served, name=name)
    first = served.get("/v1/programs?limit=2").json()
    rest = served.get(f"/v1/programs?cursor={first['cursor']}").json()
    assert sorted(each["name"] for each in first["programs"] + rest["programs"]) == ["a", "b", "c"]


def test_a_replay_that_outlasts_the_request_is_waited_for(served, monkeypatch):
    served.model.script(run(EMIT_ALL), "Six.")
    with Client(served.url, served.key) as client:
        asked = client.ask("Which notes?")
        monkeypatch.setattr(limits, "WAIT_SECONDS", 0)
        assert client.programs.save("notes", asked.id).program.version == 1
    forged = served.send("PUT", "/v1/programs/notes", {"run": asked.id, "replay": asked.id})
    assert forged.status_code == 400 and "is not a replay" in forged.text


@pytest.fixture
def sample(served, tmp_path):
    """The red team's program, its baseline and a run's diff, as the first release stored them."""
    shutil.copytree(SAMPLE, tmp_path / "home", dirs_exist_ok=True)
    return tmp_path / "home"


def test_the_first_formats_still_open(served, sample):
    red = served.new_key(scope=RED)
    assert served.get("/v1/programs/notes", key=red).json()["question"] == "Which notes are there?"
    served.put([NOTES[0] | {"id": "red-4", "url": "https://red.example/4"}])
    later = start(served, red)
    assert (later.json()["status"], added(later)) == ("completed", ["red-4"])
    shutil.copy(sample / "report.json", sample / "runs" / later.json()["id"])
    assert served.get(f"/v1/runs/{later.json()['id']}/diff").json()["counts"]["added"] == 3


@pytest.mark.parametrize("kind", ["programs", "baselines"])
def test_a_newer_format_is_refused_and_left_as_it_is(served, sample, kind):
    [path] = (sample / kind).rglob("*.json")
    path.write_text(newer := json.dumps({"format": 99}))
    refused = start(served, scope=RED)
    assert "stored in format 99" in refused.text and refused.json().get("status") != "completed"
    assert path.read_text() == newer
