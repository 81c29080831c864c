"""A saved program that uses `map_docs` has the diffs and drift of one that uses `scan`."""

import json
import time

import pytest

from sac import Client
from sac_sdk.documents import Document
from sac_sdk.errors import Conflict
from tests.fixtures.model import run
from tests.large.conftest import notice, url

PARSER = """
def parse(d):
    if m := re.search(r"Lot: (\\d+)\\s+Verdict: (leaks|frays)", d["text"]):
        emit({"lot": int(m[1]), "fault": m[2], "source": d["url"], "quote": m[0]})
"""
MAPPED, SCANNED = PARSER + "map_docs(parse)", PARSER + "for d in scan(): parse(d)"


def relabelled(n):
    return Document(id=f"n{n:03}", url=url(n), text=notice(n, "leaks").text.replace("Verd", "Pred"))


def result(done):
    diff = done.findings["diff"]
    drift = [
        (each["source"], each["reason"], each["documents"], each["before"], each["now"])
        for each in done.findings.get("drift", [])
    ]
    return done.status, diff["counts"], sorted(drift)


def test_its_diffs_and_drift_are_those_of_scan(client, notices, monkeypatch):
    monkeypatch.setattr("sac_sdk.host.mapping.SMALLEST_SLICE", 70)
    monkeypatch.setattr("sac_agent.programs.sources.survey.SUSPECTS_ALIKE", 2)
    client.programs.put("mapped", MAPPED)
    client.programs.put("scanned", SCANNED)

    def both(**options):
        mapped, scanned = (client.run(n, diff=True, **options) for n in ("mapped", "scanned"))
        assert result(mapped) == result(scanned)
        return mapped.status, [each[2] for each in result(mapped)[2]]

    assert both() == ("completed", [])
    notices.put("notices", [notice(0), notice(10, "frays"), notice(3, "leaks"), notice(500)])
    notices.delete("notices", ["n020", "n021"])
    assert both() == ("completed", [])
    notices.put("notices", [relabelled(n) for n in (30, 32, 600, 602, 604, 606, 607)])
    assert both() == ("incomplete", [6, 1])
    assert both(accept=True) == both() == ("completed", [])


def test_documents_that_gave_nothing_are_in_no_record_that_is_read_whole(client, tmp_path):
    client.programs.put("mapped", MAPPED)
    client.run("mapped")
    done = client.run("mapped")
    engine = client.services.engine
    assert len(engine.ledger(engine.get(done.id)).read) == 12
    [baseline] = [json.loads(path.read_text()) for path in tmp_path.glob("baselines/**/*.json")]
    assert len(baseline["pages"]) == 12
    assert sum(source["read"] for source in baseline["sources"].values()) == 120
    [marks] = tmp_path.glob("baselines/**/*-marks/*")  # the first run's have gone
    assert len(json.loads(marks.read_text())["digests"]) == 120


def test_what_lies_beside_a_baseline_outlives_its_run_and_goes_with_its_program(
    client, notices, tmp_path, monkeypatch
):
    client.programs.put("mapped", MAPPED)
    with monkeypatch.context() as past:
        past.setattr(time, "time", lambda now=time.time: now() - 3 * 86_400)
        _, newer = client.run("mapped"), client.run("mapped")
    with Client(home=tmp_path, environ={"SAC_RUN_DAYS": "2"}, collection="notices") as expiring:
        expiring.run(code="1")
    assert [path.parts[-3] for path in tmp_path.glob("runs/*/*/pages-*")] == [newer.id]
    client.services.engine.delete(newer.id)  # as a bucket does, whatever a baseline names
    notices.put("notices", [relabelled(600)])
    assert [each["documents"] for each in client.run("mapped").findings["drift"]] == [1]
    client.programs.delete("mapped")
    assert not [path for path in tmp_path.glob("baselines/**/*") if path.is_file()]


def test_a_question_that_maps_is_saved_with_its_filters_as_parameters(client, model_server):
    model_server.script(run(PARSER + 'unused = map_docs(parse, site="plant0.example")'), "Twelve.")
    client.programs.save("faults", client.ask("Which lots of plant0.example leak?").id)
    assert client.run("faults").row_count == 12
    assert client.run("faults", {"site": "plant1.example"}).row_count == 0


def test_a_baseline_made_by_scan_serves_once_the_program_maps(client, notices):
    client.programs.put("faults", SCANNED)
    client.run("faults")
    client.programs.put("faults", MAPPED)
    notices.put("notices", [relabelled(600)])
    assert [each["documents"] for each in client.run("faults").findings["drift"]] == [1]


@pytest.mark.parametrize(("verdicts", "is_saved"), [("leaks", True), ("leaks|passed", False)])
def test_a_repair_may_not_add_rows_from_documents_that_gave_none(
    client, notices, model_server, verdicts, is_saved
):
    client.programs.put("faults", MAPPED)
    client.run("faults")
    notices.put("notices", [relabelled(600)])
    mended = MAPPED.replace("Verdict", r"\w+").replace("leaks|frays", verdicts)
    model_server.script(*[run(mended), "Mended."] * 3)
    if is_saved:
        client.programs.repair(client.run("faults"))
    else:
        with pytest.raises(Conflict, match="differs in 108 rows"):
            client.programs.repair(client.run("faults"))
