"""`sac eval` with a scripted model, which shows the plumbing and nothing of quality."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from sac import Client
from sac.eval import Report, draw
from sac.eval.measurer import Measurer
from tests.fixtures.api import EMIT_ALL
from tests.fixtures.model import Fail, Say, run

RED = [{"id": f"red-{n}", "url": f"https://red.example/{n}"} for n in (1, 2, 3)]
TABLE = {"id": "reds", "kind": "table", "question": "Which herons?", "rows": RED}
COUNT = {"id": "notes", "kind": "count", "question": "How many notes?", "number": 6}
SAMPLE = Path(__file__).parents[1] / "formats" / "report-1.json"


def write(*tasks):
    Path("tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in tasks))
    return "tasks.jsonl"


def answer(*ids):
    rows = [{"name": name, "source": f"https://red.example/{name[-1]}"} for name in ids]
    return Say(calls=[("answer", {"answer": "These.", "rows": rows})])


@pytest.fixture(params=["embedded", "hosted"])
def environment(request, served):
    return served.environment if request.param == "hosted" else served.model.environment


def test_three_strategies_are_scored_as_a_table_json_and_a_chart(sac, served, environment):
    search = Say(calls=[("search", {"query": "herons"})])
    served.model.script(
        *(run(EMIT_ALL), "Six."), *(search, answer("red-1", "red-2", "red-3")), answer("red-1")
    )
    said = sac("eval", write(TABLE), "--json", **environment)
    totals = said.json["totals"]
    scores = {name: (t["right"], t["precision"], t["recall"]) for name, t in totals.items()}
    assert scores == {"code": (0, 0.5, 1), "tools": (1, 1, 1), "single": (0, 1, 1 / 3)}
    assert sum(t["usage"]["total_tokens"] for t in totals.values()) == served.model.billed
    assert [t["usage"]["model_calls"] for t in totals.values()] == [2, 2, 1]
    assert said.status == 0 and "Wrong rows: 3, as blue-1" in said.err
    assert json.loads(Path("tasks.report.json").read_text()) == said.json
    chart = Path("tasks.report.svg").read_text()
    assert f"{totals['tools']['usage']['total_tokens']:,}" in chart and "1 of 3 rows" in chart
    assert chart == draw("tasks.report.json")
    assert "0.333" in sac("eval", "tasks.report.json").out


def test_running_again_pays_only_for_what_is_missing(sac, served, environment):
    arguments = ("eval", write(COUNT, {**COUNT, "id": "again"}), "--strategy", "code", "--json")
    served.model.script("There are 6.", Fail(400))
    first = sac(*arguments, **environment)
    assert (first.status, first.json["totals"]["code"]["failed"]) == (1, 1)
    served.model.script("Six.")
    second = sac(*arguments, **environment)
    assert (second.status, second.json["totals"]["code"]["right"]) == (0, 2)
    assert len(served.model.requests) == 1
    served.model.script("5", "6")
    assert sac(*arguments, "--fresh", **environment).json["totals"]["code"]["right"] == 1


def test_a_hosted_run_that_outlived_the_command_is_not_paid_for_again(sac, served, monkeypatch):
    def die(self, task, run, budget, save=Measurer._save):
        save(self, task, run, budget)
        raise SystemExit(137)

    arguments = ("eval", write(COUNT), "--strategy", "code", "--json")
    served.model.script(Say("6", delay=0.2))
    with monkeypatch.context() as patch:
        patch.setattr(Measurer, "_save", die)
        assert sac(*arguments, **served.environment).status == 137
    assert Report.read("tasks.report.json").results[0].status == "running"
    assert sac(*arguments, **served.environment).json["results"][0]["right"]
    assert len(served.model.requests) == 1


def test_a_mended_answer_is_judged_again_for_no_tokens(sac, served):
    served.model.script("There are 6.")
    arguments = ("--strategy", "code", "--json")
    for number, right in ((7, False), (6, True)):
        said = sac("eval", write({**COUNT, "number": number}), *arguments, **served.environment)
        assert said.json["results"][0]["right"] is right
    assert len(Client(environ=served.environment).runs()) == 1


def test_tasks_are_chosen_by_id_pattern_or_kind_and_the_report_keeps_the_rest(sac, served):
    served.model.script(otherwise="6")
    tasks = write(COUNT, TABLE, {"question": "What?", "answer": "a slip"})
    for choice, name in (("count", "notes"), ("re*", "reds")):
        said = sac(
            "eval", tasks, "--task", choice, "--strategy", "code", "--json", **served.environment
        )
        assert [result["task"] for result in said.json["results"]] == [name]
    assert len(Report.read("tasks.report.json").results) == 2
    assert said.json["skipped"] == ["3"] and "states no answer" in said.err
    assert "Tasks: notes, reds" in sac("eval", tasks, "--task", "x").err


def test_two_models_are_never_mixed_in_one_report(sac, served):
    served.model.script(otherwise="6")
    sac("eval", write(COUNT), "--strategy", "code", **served.model.environment)
    said = sac("eval", "tasks.jsonl", **served.model.environment | {"SAC_MODEL": "other"})
    assert said.status == 2 and "measured with scripted" in said.err


def test_it_stops_when_the_model_keeps_failing(sac, served):
    served.model.script(otherwise=Fail(401))
    said = sac("eval", write(COUNT, TABLE), **served.environment)
    assert (said.status, len(served.model.requests)) == (1, 3)
    assert "refused the key" in said.err and "fewer" not in said.out


def test_a_saved_report_draws_and_its_text_stays_text():
    chart = ElementTree.fromstring(draw(SAMPLE, caption="<script>a & b\x1b"))
    words = " ".join(chart.itertext())
    assert "<script>a & b" in words and "75% fewer tokens" in words


def test_no_saving_is_claimed_between_different_tasks():
    report = Report.read(SAMPLE)
    report.results[0].task = "another"
    assert "fewer" not in draw(report)
