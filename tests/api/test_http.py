import csv
import io
import json
import socket
import threading
from contextlib import ExitStack

import pytest

from sac_api import app, limits
from sac_api.http import server
from sac_api.http.messages import HttpReply
from sac_api.http.routing import Route
from sac_api.runs import export
from sac_sdk.errors import Unavailable
from tests.fixtures.api import serving


def error_of(reply):
    return reply.status_code, reply.json()["error"]["code"]


def test_unknown_routes_and_methods_have_our_error_shape(served):
    assert error_of(served.get("/v1/nothing")) == (404, "not_found")
    wrong = served.get("/v1/search")
    assert (error_of(wrong), wrong.headers["Allow"]) == ((405, "method_not_allowed"), "POST")
    assert error_of(served.get("/v1/runs", headers={"X": "x" * 70_000}))[1] == "invalid_request"


def test_an_invalid_body_is_refused_with_the_path_to_the_bad_value(served):
    reply = served.post("/v1/runs", {"code": "1", "budget": {"max_tokens": 0}})
    assert "$.budget.max_tokens" in reply.json()["error"]["message"]


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b'{"code": "\xff"}',
        b'{"code": "\\ud800"}',
        b'{"code": "1", "params": {"n": 1e999}}',
        b'{"code": "1", "params": {"n": 99999999999999999999999}}',
        b'{"code": "1", "params": {"n": %s}}'
        % (b"[" * limits.BODY_DEPTH + b"]" * limits.BODY_DEPTH),
        b"[" * 1_000_000,
    ],
    ids=range(7),
)
def test_a_body_that_cannot_be_used_is_400(served, body):
    assert error_of(served.post("/v1/runs", content=body)) == (400, "invalid_request")


def test_a_body_or_params_past_the_limit_is_413(served):
    body = b" " * (limits.BODY_BYTES + 10)
    assert error_of(served.post("/v1/search", content=body)) == (413, "too_large")
    assert error_of(served.post("/v1/search", content=iter([body]))) == (413, "too_large")
    params = {"text": "x" * limits.PARAMS_BYTES}
    assert error_of(served.post("/v1/runs", {"code": "params", "params": params})) == (
        413,
        "too_large",
    )


@pytest.fixture
def gate(monkeypatch):
    """Adds GET /stream, which sends one event and then waits for the gate."""
    gate = threading.Event()

    def stream(call):
        def events():
            yield b"data: first\n\n"
            gate.wait(30)
            raise Unavailable("Gone.")

        return HttpReply(events(), content_type="text/event-stream")

    routes = [*app.routes(), Route("GET", "/stream", "public", stream, {}, False)]
    monkeypatch.setattr(app, "routes", lambda: routes)
    yield gate
    gate.set()


def test_events_are_sent_as_they_come_and_a_late_error_is_the_last(served, gate):
    with served.http.stream("GET", "/stream") as reply:
        lines = reply.iter_lines()
        assert next(lines) == "data: first"
        gate.set()
        assert "event: error" in list(lines)


def test_too_many_requests_at_once_are_429(tmp_path, gate, monkeypatch):
    monkeypatch.setattr(limits, "SERVE_REQUESTS", 2)
    with serving(tmp_path, {}) as served, ExitStack() as held:
        for _ in range(2):
            held.enter_context(served.http.stream("GET", "/stream"))
        assert error_of(served.get("/v1/runs")) == (429, "rate_limited")


def test_a_formula_in_a_csv_stays_text_and_a_number_stays_a_number():
    risky = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "＝1", ["=1", "b"]]
    rows = [{"=h": value} for value in [*risky, -5, "-5.5", "a=b", {"k": "=1"}]]
    header, *cells = [
        row[0] for row in csv.reader(io.StringIO(export.export(rows, "csv").decode()))
    ]
    assert all(cell.startswith("'") for cell in [header, *cells[: len(risky)]])
    assert cells[len(risky) :] == ["-5", "-5.5", "a=b", json.dumps({"k": "=1"}).replace(" ", "")]


def test_doctor_reports_each_way_out_of_the_sandbox(served):
    def check(**found):
        served.services.sandbox.probe = lambda: {"target": "127.0.0.1:1", **found}
        checks = served.post("/v1/doctor").json()["checks"]
        return next(each for each in checks if each["name"] == "sandbox")

    assert check(dns=False, tcp=False)["status"] == "ok"
    assert "DNS Firewall" in check(dns=True, tcp=False)["detail"]
    assert check(dns=False, tcp=True)["status"] == "failed"


def test_a_silent_connection_is_dropped(served, monkeypatch):
    monkeypatch.setattr(server._Handler, "timeout", 0.05)
    with socket.create_connection((server.HOST, served.http.base_url.port), timeout=30) as silent:
        assert silent.recv(1) == b""
