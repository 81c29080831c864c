"""`sac doctor --full`, on the local stack."""

from sac import Client
from tests.fixtures.model import Fail, passes_the_check, run, said
from tests.fixtures.reading import is_screening

STEPS = ["records", "upload", "search", "scope", "fan-out", "extract", "find", "question", "remove"]


def obliging(request):
    text = " ".join(said(request))
    if "which locker Kim has" in str(request):
        if is_screening(request):
            return next((line[0] for line in text.splitlines() if "Kim" in line), "0")
        return '{"1": {"quote": "Kim has locker 731.", "value": true}}' if "Kim" in text else "{}"
    if "Question:" in text:
        return "Noor has locker 952." if "tool_calls" in str(request) else run("fetch(['noor'])")
    return '{"locker": 408}' if "Ravi" in text else passes_the_check(request)


def statuses(report):
    rows = [line.split(" | ") for line in report.splitlines() if line.startswith("| ")]
    return {name.removeprefix("| "): status for name, status, _ in rows[1:]}


def test_the_full_check_goes_through_every_function_and_leaves_no_collection(stack, sac):
    stack.model.script(otherwise=obliging)
    before = set(stack.switchboard.made)
    told = sac("doctor", "--full", **stack.environment)
    assert told.status == 0, told.out
    assert [statuses(told.out)[name] for name in ["model", *STEPS]] == ["ok"] * 10
    callers = {who for who, _, _ in set(stack.switchboard.made) - before}
    assert callers >= {"api", "agent", "merge", "sandbox", "indexer", "ingest"}
    with Client(environ=stack.environment) as client:
        assert "doctor-" not in str(client.api.call("GET", "/v1/collections"))


def test_the_report_names_what_failed_and_holds_no_secret(sac, model_server):
    denied = "arn:aws:sts::123456789012:assumed-role/x may not | test-model-key"
    model_server.script(otherwise=Fail(403, denied))
    told = sac("doctor", "--full", **model_server.environment)
    failed = [name for name, status in statuses(told.out).items() if status == "failed"]
    assert (told.status, failed) == (1, ["model", "extract", "find", "question"])
    assert "assumed-role/x may not" in told.out and "Python 3" in told.out
    assert "123456789012" not in told.out and "test-model-key" not in told.out
