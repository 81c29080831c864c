"""People's verdicts on cells: who may give and see one, and how long it holds."""

import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[1] / "formats"
PROGRAM = """
for doc in scan():
    rent = doc["text"].split(". ")[0]
    emit([{"rent": int(rent.split()[-1]), "deposit": None, "source": doc["id"],
           "quote": {"rent": rent, "deposit": None}}])
"""


class Leases:
    def __init__(self, host):
        self.host, self.name = host, f"leases-{uuid.uuid4().hex[:8]}"
        self.put("barn", "The rent is 500. No pets.", "blue")
        self.put("mill", "The rent is 900. No pets.", "red")

    def put(self, name, text, team="red"):
        documents = [{"id": name, "text": text, "team": team}]
        path = f"/v1/collections/{self.name}/documents"
        self.host.post(path, {"documents": documents}).raise_for_status()

    def run(self, key=None, code=PROGRAM):
        return self.host.run(code, key=key, collection=self.name)["id"]

    def give(self, run, row, column, key=None, **verdict):
        body = {"row": row, "column": column, "verdict": "corrected" if verdict else "confirmed"}
        return self.host.send("PUT", f"/v1/runs/{run}/verdicts", body | verdict, key=key)

    def verdicts(self, run, key=None):
        found = self.host.get(f"/v1/runs/{run}/verdicts", key=key).json()["verdicts"]
        return [(each["row"], each["column"], each["value"]) for each in found]


@pytest.fixture
def leases(served):
    return Leases(served)


def test_a_verdict_is_seen_and_given_only_within_a_keys_scope(either):
    leases = Leases(either)
    red = either.new_key(name="Ann", scope={"where": {"team": "red"}})
    reader = either.new_key(read_only=True)
    whole, narrow = leases.run(), leases.run(red)
    leases.give(whole, 0, "rent", value=550).raise_for_status()
    assert leases.give(narrow, 0, "rent", red).json()["by"] == "Ann"

    assert leases.verdicts(whole) == [(0, "rent", 550), (1, "rent", None)]
    assert leases.verdicts(narrow, red) == [(0, "rent", None)]
    assert leases.give(whole, 0, "rent", red).status_code == 404
    assert either.get(f"/v1/runs/{whole}/verdicts", key=red).status_code == 404
    assert leases.give(leases.run(reader), 0, "rent", reader).status_code == 403
    leases.put("mill", "The rent is 900. No pets.", "blue")
    assert leases.give(narrow, 0, "rent", red, value=1).status_code == 404
    withdrawal = either.send("DELETE", f"/v1/runs/{narrow}/verdicts?row=0&column=rent", key=red)
    assert (withdrawal.status_code, leases.verdicts(narrow, red)) == (404, [])


def test_a_verdict_on_a_computed_row_stays_with_the_key_that_ran_it(leases):
    code = 'emit([{"leases": count(), "source": ["barn", "mill"], "quote": None}])'
    ann, bo = leases.host.new_key(), leases.host.new_key()
    leases.give(leases.run(ann, code), 0, "leases", ann, value=3).raise_for_status()
    assert leases.verdicts(leases.run(ann, code), ann) == [(0, "leases", 3)]
    assert leases.verdicts(leases.run(bo, code), bo) == []
    leases.put("attic", "The rent is 100.")
    assert leases.verdicts(leases.run(ann, code), ann) == []


def test_a_verdict_outlasts_its_run_for_as_long_as_the_evidence_is_the_same(leases):
    first = leases.run()
    for row in (0, 1):
        for column in ("rent", "deposit"):
            leases.give(first, row, column).raise_for_status()
    leases.host.send("DELETE", f"/v1/runs/{first}").raise_for_status()
    leases.put("attic", "The rent is 100. No pets.")
    assert [row for row, *_ in leases.verdicts(leases.run())] == [1, 1, 2, 2]

    leases.put("barn", "The rent is 500. The deposit is 50.")
    leases.put("mill", "The rent is 950. No pets.")
    assert leases.verdicts(leases.run()) == [(1, "rent", None)]


def test_a_verdict_can_be_changed_and_withdrawn_and_leaves_the_rows_alone(leases):
    run = leases.run()
    before = leases.host.get(f"/v1/runs/{run}/rows?format=csv").content
    leases.give(run, 1, "rent")
    leases.give(run, 1, "rent", value="about 900")
    assert leases.verdicts(run) == [(1, "rent", "about 900")]
    assert leases.host.get(f"/v1/runs/{run}/rows?format=csv").content == before
    leases.host.send("DELETE", f"/v1/runs/{run}/verdicts?row=1&column=rent").raise_for_status()
    assert leases.verdicts(run) == []
    for row, column in ((2, "rent"), (0, "source"), (0, "term")):
        assert "no such cell" in leases.give(run, row, column).text


def test_verdicts_are_deleted_with_their_document_and_their_collection(leases):
    run, path = leases.run(), f"/v1/collections/{leases.name}"
    for row in (0, 1):
        leases.give(run, row, "rent")
    leases.host.post(f"{path}/documents/delete", {"ids": ["barn"]})
    assert leases.verdicts(run) == [(1, "rent", None)]
    leases.host.send("DELETE", path)
    assert list(leases.host.services.store.keys("verdicts/")) == []


def test_like_cells_of_one_document_are_judged_apart_and_none_is_lost_in_a_race(leases):
    row = '{"n": n, "pets": "No", "source": "mill", "quote": "No pets"}'
    run = leases.run(code=f"emit([{row} for n in range(12)])")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: leases.give(run, n, "pets").raise_for_status(), range(6)))
    assert leases.verdicts(run) == [(n, "pets", None) for n in range(6)]


def test_the_first_formats_of_verdicts_and_originals_open(served):
    for sample in ("verdicts-1", "original-1"):
        shutil.copytree(SAMPLES / sample, served.services.store.root, dirs_exist_ok=True)
    lease = {"id": "upload:///mill.txt", "text": "The rent is 900. No pets."}
    served.put([lease | {"fields": {"uploaded_file": "mill.txt"}}], "leases")
    run = served.run(PROGRAM, collection="leases")["id"]
    [verdict] = served.get(f"/v1/runs/{run}/verdicts").json()["verdicts"]
    assert (verdict["column"], verdict["value"], verdict["by"]) == ("rent", 950, "operator")
    assert served.get(f"/v1/collections/leases/original?source={lease['id']}").text == lease["text"]
