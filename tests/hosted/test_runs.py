"""Runs over HTTP on the local stack: real handlers, real state machine, real OpenSearch."""

import base64
import json
import threading
import time
from collections import Counter

import pytest

from infra.local.calls import Lost
from sac_api.schemas import Run
from tests.fixtures.model import Say, run, said

WEIGH = """
import re
def weigh(doc):
    found = re.search(r"weighs (\\d+) grams", doc["text"])
    emit([{"grams": int(found.group(1)), "source": doc["id"], "quote": found.group(0)}])
    return int(found.group(1))
docs = scan()
"""


@pytest.fixture
def client(stack_notes):
    return stack_notes


def post(client, **body):
    return client.api.call("POST", "/v1/runs", {"collection": client.collection, **body}, kind=Run)


def entered(stack, result):
    """How often each state was entered. The last one may follow the run's end."""
    events = stack.history(result.id)
    return Counter(e["stateEnteredEventDetails"]["name"] for e in events if "Entered" in e["type"])


def invoking(call, function):
    return call.action == "lambda:InvokeFunction" and call.resource.endswith(f"-{function}")


def until(condition):
    for _ in range(1200):
        if result := condition():
            return result
        time.sleep(0.05)
    raise TimeoutError


def test_a_short_question_is_answered_in_its_request_by_calls_that_no_gateway_can_cut_off(
    stack, client
):
    def program(_):
        (latest,) = client.runs(1)
        handed_over.append(stack.history(latest.id) != [])
        return run(WEIGH + "print(weigh(docs[3]))")

    handed_over = []
    stack.model.script(program, "21 grams.")
    result = post(client, question="What does note 3 weigh?")
    assert (result.status, result.answer, result.row_count) == ("completed", "21 grams.", 1)
    assert handed_over == [True]
    assert stack.model.authorization == f"Bearer {stack.parameters['ModelApiKey']}"
    assert stack.parameters["ModelApiKey"] not in stack.log.read_text()


def test_parallel_gives_the_rows_of_its_serial_twin_through_a_map_and_the_merge(stack, client):
    serial = client.run(code=WEIGH + "print([weigh(doc) for doc in docs])")
    forked = client.run(code=WEIGH + "print(parallel(weigh, docs))")
    assert forked.status == "completed"
    assert forked.rows == serial.rows and len(serial.rows) == 12
    assert str([n * 7 for n in range(12)]) in forked.steps[0].output
    states = entered(stack, forked)
    assert (states["Branches"], states["Advance a slice"], states["Merge"]) == (1, 12, 1)


def test_nothing_of_one_run_is_left_for_the_next(client):
    client.run(code="secret = 1")
    assert "NameError" in client.run(code="print(secret)").steps[0].error


def test_delegate_and_extract_call_the_model_and_their_usage_adds_up(stack, client):
    def reply(request):
        return (
            Say('{"even": true}')
            if "weighs" in json.dumps(request) and "even" in json.dumps(request)
            else f"Echo {said(request)[0].count('second')}."
        )

    stack.model.script(otherwise=reply)
    result = client.run(
        code="print([r['answer'] for r in delegate(['The first?', 'The second?'])])\n"
        "print([r['data'] for r in extract(scan(limit=2), 'Is it even?', {'even': 'boolean'})])"
    )
    assert result.status == "completed", result.error
    assert "['Echo 0.', 'Echo 1.']\n" in result.steps[0].output
    assert "[{'even': True}, {'even': True}]" in result.steps[0].output
    assert (result.usage.model_calls, result.usage.total_tokens) == (4, stack.model.billed)
    assert entered(stack, result)["Advance a slice"] == 2


def test_a_thousand_items_keep_their_order_in_forty_slices(stack, client):
    result = client.run(
        code="print(parallel(lambda n: n + 1, range(1000)) == list(range(1, 1001)))"
    )
    assert (result.status, result.steps[0].output.strip()) == ("completed", "True")
    assert entered(stack, result)["Advance a slice"] == 40


def test_many_megabytes_pass_both_ways_through_s3_and_leave_nothing_there(stack, client):
    # Random, so that the dump cannot be compressed to fit a payload.
    result = client.run(
        code="import random\n"
        "def noise(n):\n"
        "    return ''.join([str(random.random()) for _ in range(n)])\n"
        "parts = parallel(noise, [200_000] * 4)\n"
        "print(sum(parallel(len, parts[:2])) > 6_000_000, sum([len(p) for p in parts]) > 14e6)"
    )
    assert (result.status, result.steps[0].output.strip()) == ("completed", "True True")
    passed = {
        (action, resource.rpartition("/")[2])
        for _, action, resource in stack.switchboard.made
        if f"/transit/{result.id}/" in resource
    }
    assert passed >= {("s3:GetObject", "arguments"), ("s3:PutObject", "result")}
    assert list(stack.store.keys(f"transit/{result.id}/")) == []


def test_a_model_call_that_outlasts_the_gateway_succeeds_and_none_is_paid_twice(stack, client):
    slow = Say("Slow but sure.", delay=4.2)
    stack.model.script(run("print('first')"), otherwise=slow)
    with stack.configured(GatewaySeconds=4):
        client.search("warm")
        begun = post(client, question="Take your time.")
    assert begun.status == "running"
    result = until(lambda: (found := client.get(begun.id)).status != "running" and found)
    assert (result.status, result.answer) == ("completed", "Slow but sure.")
    assert [len(said(request)) for request in stack.model.requests].count(1) == 1


def test_cancelling_stops_the_spending(stack, client):
    asked, cancelled = threading.Event(), threading.Event()

    def held(_):
        asked.set()
        cancelled.wait(60)
        return run("print('more')")

    stack.model.script(otherwise=held)
    begun = post(client, code="delegate([f'Question {n}?' for n in range(9)])")
    assert asked.wait(60)
    client.api.call("POST", f"/v1/runs/{begun.id}/cancel")
    cancelled.set()
    result = until(lambda: (found := client.get(begun.id)).ended and found)
    assert result.status == "cancelled"
    assert len(stack.model.requests) <= 3  # those under way, at the template's concurrency
    assert result.usage.total_tokens == stack.model.billed


def test_a_run_whose_execution_is_aborted_says_so_and_resumes(stack, client):
    def hook(call, proceed):
        is_slice = invoking(call, "agent") and json.loads(call.body)["task"]["slice"] is not None
        if is_slice and call.caller == "runs":
            run_id = json.loads(call.body)["task"]["run"]
            arn = f"{stack.machine.replace(':stateMachine:', ':execution:')}:{run_id}-0-0"
            stack.states.stop_execution(executionArn=arn)
            return call.refusal(500, "ServiceException")
        return proceed()

    with stack.hooked(hook):
        begun = post(client, code=WEIGH + "parallel(weigh, docs[:1])", background=True)
        stopped = until(lambda: (found := client.get(begun.id)).ended and found)
    assert stopped.status == "failed" and "interrupted" in stopped.error
    resumed = client.resume(begun.id)
    assert (resumed.status, resumed.row_count) == ("completed", 1)


def test_a_slice_whose_function_keeps_dying_loses_nothing_else(stack, client):
    def hook(call, proceed):
        if invoking(call, "agent") and json.loads(call.body)["task"]["slice"] == 1:
            return call.refusal(500, "ServiceException")
        return proceed()

    with stack.hooked(hook):
        result = client.run(code=WEIGH + "print(parallel(weigh, docs[:3]))")
    assert (result.status, [row["grams"] for row in result.rows]) == ("incomplete", [0, 14])
    assert "[0, None, 14]" in result.steps[0].output
    assert "item 1" in result.error and "Lambda.ServiceException" in result.steps[0].output


def test_a_run_whose_sandbox_never_answers_fails_with_the_reason(stack, client):
    def hook(call, proceed):
        down = invoking(call, "sandbox") and call.caller == "agent"
        return call.refusal(502, "ResourceNotReadyException") if down else proceed()

    with stack.hooked(hook):
        result = client.submit({"code": "1", "background": True})
    assert result.status == "failed"
    assert "sandbox function failed (ResourceNotReadyException)" in result.error


def test_a_function_killed_after_a_write_and_a_throttled_one_double_no_row(stack, client):
    seen = Counter()

    def hook(call, proceed):
        kind = call.caller, call.action
        seen[kind] += 1
        if kind in (("agent", "lambda:InvokeFunction"), ("runs", "lambda:InvokeFunction")):
            return call.throttling() if seen[kind] == 1 else proceed()
        reply = proceed()
        if kind == ("merge", "s3:PutObject") and seen[kind] == 1:
            call.kill()
        return reply

    with stack.hooked(hook):
        result = client.run(code=WEIGH + "parallel(weigh, docs[:2])")
    assert (result.status, [row["grams"] for row in result.rows]) == ("completed", [0, 7])
    assert "Runtime.ExitError" in str(stack.history(result.id))


def test_an_invocation_whose_reply_is_lost_is_not_sent_again_blindly(stack, client):
    sent = []

    def hook(call, proceed):
        if not invoking(call, "sandbox"):
            return proceed()
        sent.append(proceed())
        raise Lost

    with stack.hooked(hook), pytest.raises(Exception, match="sandbox function failed"):
        client.search("note")
    assert len(sent) == 1


def test_a_saved_map_docs_runs_in_the_map_and_a_lost_slice_doubles_no_row(stack, client):
    lost = []

    def hook(call, proceed):
        reply = proceed()
        if invoking(call, "sandbox") and not lost and is_of_a_slice(reply):
            lost.append(call)
            raise Lost
        return reply

    def is_of_a_slice(reply):
        return b"exhausted" in base64.b64decode(json.loads(reply.get_data()).get("result", ""))

    client.programs.put("weights", WEIGH + "print(sum(map_docs(weigh)))")
    with stack.hooked(hook):
        first = client.run("weights")
    assert lost and entered(stack, first)["Advance a slice"]
    second = client.run("weights", diff=True)  # which deletes the first one's marks
    assert [(one.status, one.row_count) for one in (first, second)] == [("completed", 12)] * 2
    assert second.findings["diff"]["counts"]["unchanged"] == 12


def test_many_fan_outs_move_to_a_new_execution_before_the_history_fills(stack, client):
    result = client.run(code="print([parallel(lambda x: x, [n])[0] for n in range(5)])")
    assert result.steps[0].output.strip() == "[0, 1, 2, 3, 4]"
    assert [event["type"] for event in stack.history(result.id)].count("ExecutionStarted") == 2
