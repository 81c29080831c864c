"""A quick share of `python -m benchmarks.faults`, and proof that its oracle can object."""

import pytest

from benchmarks.faults import crowd, kills, plans, trials
from benchmarks.faults.embedded import EmbeddedHost
from benchmarks.faults.oracle import violations
from benchmarks.faults.plans import Fault, Plan
from sac_agent import context, spending
from sac_agent.runs import ledger, outcomes


@pytest.fixture
def host(tmp_path, opensearch_url, index_prefix, model_server):
    host = EmbeddedHost(tmp_path, opensearch_url, index_prefix, model_server)
    trials.fill(host.api)
    return host


def test_every_kind_of_fault_ends_in_a_true_status_with_each_row_once(host):
    counts = trials.count_calls(host, ["question", "parallel", "delegate"])
    for seed in range(len(plans.POINTS)):
        trial = trials.Attempt(host, plans.seeded(seed, counts)).made()
        assert not violations(trial), f"seed {seed}, {trial.plan}"


def test_a_killed_map_docs_resumes_with_each_document_once(host):
    trials.fill(host.api, "sacks")
    trial = trials.Attempt(host, Plan("map_docs", [Fault("killed after", "write", 15)])).made()
    assert (trial.outcome, violations(trial)) == ("failed, resumed to completed", [])


def record_twice(monkeypatch):
    record = ledger.record
    monkeypatch.setattr(ledger, "record", lambda *given: [record(*given), record(*given)])


def hide_failed_items(monkeypatch):
    monkeypatch.setattr(outcomes, "fall_short", lambda *_: None)


def set_nothing_aside(monkeypatch):
    monkeypatch.setattr(spending, "_most", lambda _: 0)


def ignore_cancelling(monkeypatch):
    monkeypatch.setattr(context, "reason_to_stop", lambda _: None)


@pytest.mark.parametrize(
    ("damage", "plan", "objection"),
    [
        (record_twice, Plan("parallel"), "rows are doubled"),
        (hide_failed_items, Plan("parallel", [Fault("throttled", "task", 1, 21)]), "of 22 rows"),
        (set_nothing_aside, Plan("delegate", [Fault("reply lost", "model", 0)]), "were billed"),
        (ignore_cancelling, Plan("question", [Fault("cancelled", "model", 0)]), "calls began"),
    ],
)
def test_the_oracle_objects_to_a_broken_engine(host, monkeypatch, damage, plan, objection):
    damage(monkeypatch)
    assert objection in " ".join(violations(trials.Attempt(host, plan).made()))


def test_a_killed_ask_loses_nothing_and_resumes(tmp_path, model_server):
    [(_, trial)] = kills.asks(tmp_path, model_server, range(5, 6))
    assert not violations(trial)


def test_a_killed_ingest_loses_nothing_and_resumes(tmp_path):
    [kill] = kills.ingests(tmp_path, range(1), records=4_000)
    assert not kill.wrong


def test_fifty_clients_of_sac_serve_each_get_their_own_answer_or_a_429(tmp_path, model_server):
    with crowd.serving(tmp_path, model_server) as environment:
        outcomes = crowd.ask_at_once(environment, model_server)
    assert "its own right answer" in outcomes and outcomes.keys() <= crowd.GOOD
