"""What the gateway, the authorizer and the VPC do before any route is reached."""

import copy
import json
import time

import pytest
import urllib3

from infra.local.stack import Stack
from sac import Client
from sac_sdk.errors import Unavailable


def ask(stack, path, method="GET", key=None, body=None):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return urllib3.request(
        method, stack.url + path, headers=headers, body=body, retries=False, timeout=60
    )


def refusal(reply):
    assert set(reply.json()["error"]) == {"code", "message"}
    return reply.status, reply.json()["error"]["code"]


def test_the_gateways_own_errors_have_our_shape(stack):
    assert refusal(ask(stack, "/v1/runs")) == (401, "unauthorized")
    assert refusal(ask(stack, "/v1/runs", key="unknown")) == (401, "unauthorized")
    assert refusal(ask(stack, "/", "PUT", stack.key)) == (404, "not_found")
    assert refusal(ask(stack, "/v1/runs", "POST", stack.key, b" " * 7_000_000)) == (
        413,
        "too_large",
    )


def test_every_error_template_is_json_in_our_shape(stack):
    from infra.local.gateway import ERRORS

    for kind in ERRORS:
        assert set(json.loads(stack.gateway.error(kind).data)["error"]) == {"code", "message"}


def test_requests_past_the_rate_are_told_to_wait(stack):
    with stack.configured(RequestsPerSecond=1):
        replies = [ask(stack, "/v1/runs") for _ in range(260)]
    throttled = [reply for reply in replies if reply.status == 429]
    assert replies[0].status == 401
    assert refusal(throttled[0]) == (429, "rate_limited") and throttled[0].headers["Retry-After"]


def test_a_request_for_which_lambda_has_no_slot_is_told_to_wait(stack):
    with stack.hooked(lambda call, proceed: call.throttling()):
        reply = ask(stack, "/openapi.json")
    assert refusal(reply) == (429, "rate_limited") and reply.headers["Retry-After"]


def test_a_request_for_which_the_authorizer_has_no_slot_is_told_to_wait(stack):
    with stack.hooked(lambda call, proceed: call.throttling()):
        reply = ask(stack, "/v1/runs", key="one that is not cached")
    assert refusal(reply) == (429, "rate_limited") and reply.headers["Retry-After"]


def test_past_its_time_the_gateway_answers_and_tells_clients_not_to_retry(stack):
    def stall(call, proceed):
        time.sleep(0.3)
        return call.throttling()

    with stack.configured(GatewaySeconds=0.1), stack.hooked(stall):
        reply = ask(stack, "/openapi.json")
    assert refusal(reply) == (504, "unavailable") and reply.headers["x-should-retry"] == "false"


def test_the_schema_needs_no_key_and_knows_the_stage(stack):
    assert ask(stack, "/openapi.json").json()["servers"][0]["url"] == stack.url


def test_one_cached_verdict_serves_every_route_but_not_a_revoked_key(stack, stack_notes):
    made = stack_notes.api.call("POST", "/v1/keys", {"name": "short-lived"})
    assert ask(stack, "/v1/runs?limit=1", key=made["key"]).status == 200
    assert ask(stack, "/v1/collections/notes-of-twelve", key=made["key"]).status == 200
    stack_notes.api.call("DELETE", f"/v1/keys/{made['id']}")
    assert refusal(ask(stack, "/v1/runs", key=made["key"])) == (401, "unauthorized")
    assert made["key"] not in stack.log.read_text()


def sandbox_check(client):
    checks = client.api.call("POST", "/v1/doctor")["checks"]
    return next(check for check in checks if check["name"] == "sandbox")


def test_the_doctor_finds_the_sandbox_shut_in(stack, stack_notes):
    stack.model.script("Yes.")
    check = sandbox_check(stack_notes)
    assert check["status"] == "ok" and f"localhost:{stack.front.port}" in check["detail"]


def test_a_template_that_leaves_the_sandbox_outside_the_vpc_fails_locally(stack):
    source = copy.deepcopy(stack.source)
    del source["Resources"]["SandboxFunction"]["Properties"]["VpcConfig"]
    with (
        Stack(stack.index_url, source=source) as wrong,
        Client(environ=wrong.environment) as client,
    ):
        with pytest.raises(Unavailable):
            client.search("note")
        check = sandbox_check(client)
    assert check["status"] == "failed"
    assert "can connect" in check["detail"] and "can look up" in check["detail"]


def test_each_function_in_the_vpc_is_woken_by_an_event_that_it_takes(stack):
    functions = stack.deployment.of_type("AWS::Lambda::Function").values()
    for function in (each for each in functions if "VpcConfig" in each.properties):
        event = function.properties["Events"]["Wake"]["Properties"]["Input"]
        reply = stack.client("lambda").invoke(FunctionName=function.name, Payload=event)
        assert list(json.load(reply["Payload"])) == ["result"]
