import json
import os
import sys
import threading

import pytest
from mcp import StdioServerParameters

from sac_api import limits as api_limits
from sac_api.dialects import limits
from sac_sdk.prompt.guide import guide
from tests.fixtures.dialects import COLLECTION, connected
from tests.fixtures.model import run

REVISIONS = {"auto": "2026-07-28", "legacy": "2025-11-25"}


def emitting(rows, width=1):
    row = f'{{"n": n, "wide": "x" * {width}, "source": "loose", "quote": "stoat"}}'
    return f"emit([{row} for n in range({rows})])"


def stdio(mode, *arguments, **environment):
    command = ["-m", "sac", "mcp", *arguments]
    server = StdioServerParameters(
        command=sys.executable, args=command, env=os.environ | environment
    )
    return connected(server, mode)


@pytest.mark.parametrize("mode", REVISIONS)
def test_a_callers_model_is_given_the_guide_and_keeps_its_variables(either_host, mode):
    either_host.model.script()
    with either_host.mcp(mode=mode) as tools:
        assert tools.client.protocol_version == REVISIONS[mode]
        listed = tools.listed()
        assert list(listed) == ["describe", "run", "rows", "ask"]
        assert guide() in listed["run"].description
        described = tools("describe")
        assert guide() in described
        assert "red.example" in described
        first = tools("run", code='notes = scan("herons")')
        second = tools.call("run", code='print(len(notes), "é")')
        assert second.structured_content["output"].strip() == "3 é"
        assert json.loads(second.content[0].text) == second.structured_content
        assert "NameError" in tools.error("run", code="notes", fresh=True)
        assert tools("run", code="len(notes)", previous=first["run"])["output"].strip() == "3"
    assert not either_host.model.requests


def test_variables_pass_to_no_other_key_scope_or_session(serve_host):
    key, other = (serve_host.new_key(collections=[COLLECTION]) for _ in range(2))
    narrower = {"default_headers": {"Sac-Scope": '{"site": "red.example"}'}}
    for mode in REVISIONS:
        with serve_host.mcp(key, mode) as tools:
            tools("run", code="mine = 1")
    for options in ({"key": other}, {"key": key, "mode": "legacy"}, {"key": key, **narrower}):
        with serve_host.mcp(**options) as tools:
            assert "NameError" in tools.error("run", code="mine")


def test_ask_gives_the_answer_and_rows_are_paged(either_host):
    either_host.model.script(run(f'fetch(["loose"])\n{emitting(25)}'), "A stoat [loose].")
    with either_host.mcp() as tools:
        page = tools("ask", question="Stoats?")
        assert (page["answer"], page["row_count"]) == ("A stoat [loose].", 25)
        assert [(one["url"], one["title"]) for one in page["citations"]] == [
            ("loose", "Loose leaf")
        ]
        rows = page["rows"]
        while page["cursor"]:
            page = tools("rows", run=page["run"], cursor=page["cursor"], limit=8)
            rows += page["rows"]
    assert [row["n"] for row in rows] == list(range(25))


def test_a_page_fits_a_models_context(serve_host):
    with serve_host.mcp() as tools:
        page = tools("run", code=emitting(3, limits.MCP_PAGE_BYTES * 2 // 5))
        assert (len(page["rows"]), page["cursor"]) == (2, "2")
        page = tools("run", code=emitting(2, limits.MCP_PAGE_BYTES))
        assert (len(page["rows"]), page["cursor"]) == (1, "1")


def polled(host, tools):
    gate = threading.Event()
    host.model.script(otherwise=lambda request: gate.wait(30) and "Late.")
    result = tools("ask", question="Slow?")
    gate.set()
    assert result["status"] == "running"
    assert f'rows with run="{result["run"]}"' in result["next"]
    while result["status"] == "running":
        result = tools("rows", run=result["run"])
    return result["answer"]


def test_work_that_outlasts_the_gateway_is_polled(stack, stack_host):
    # The redeployed function is cold, and needs some of these seconds to import `mcp`.
    with stack.configured(GatewaySeconds=8), stack_host.mcp() as tools:
        assert polled(stack_host, tools) == "Late."


def test_long_work_is_polled_on_sac_serve(serve_host, monkeypatch):
    with serve_host.mcp() as tools:
        monkeypatch.setattr(api_limits, "WAIT_SECONDS", 0.1)
        assert polled(serve_host, tools) == "Late."


def test_mistakes_are_results_that_the_model_can_read(serve_host):
    with serve_host.mcp(serve_host.key) as tools:
        assert "Tools: describe, run, rows, ask" in tools.error("search")
        assert "`code`" in tools.error("run")
        assert "`program`" in tools.error("run", code="1", program="p")
        assert "no collection" in tools.error("run", code="1", collection="nowhere")
        assert "$.collection" in tools.error("describe", collection="../keys")
        assert "No run has that id" in tools.error("rows", run="unknown")
        failed = tools.call("run", code="x = 7\n1 / 0", previous="", collection=None)
        assert failed.is_error
        assert "ZeroDivisionError" in failed.structured_content["error"]
        assert "7" in tools("run", code="x", previous=failed.structured_content["run"])["output"]
        assert "cursor" in tools.error("rows", run=failed.structured_content["run"], cursor="next")


def test_the_endpoint_keeps_to_the_transports_rules(either_host):
    assert either_host.get("/mcp").status_code == 405
    assert either_host.post("/mcp", {}, key="wrong").status_code == 401
    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    accepted = either_host.post("/mcp", notice)
    assert (accepted.status_code, accepted.content) == (202, b"")
    broken = either_host.post("/mcp", content=b"{", headers={"Content-Type": "application/json"})
    assert (broken.status_code, broken.json()["error"]["code"]) == (400, -32700)


def test_on_stdio_variables_last_by_themselves_with_no_model_key(serve_host):
    with stdio("legacy", "--collection", COLLECTION, SAC_HOME=str(serve_host.home)) as tools:
        assert "old.test" in tools("describe")
        tools("run", code="seen = []")
        calls = [
            tools.portal.start_task_soon(tools.client.call_tool, "run", {"code": f"seen += [{n}]"})
            for n in range(3)
        ]
        assert not any(call.result().is_error for call in calls)
        assert "NameError" in tools.error("run", code="seen", collection="default")
        assert "[0, 1, 2]" in tools("run", code="sorted(seen)", collection=COLLECTION)["output"]
        assert "NameError" in tools.error("run", code="seen", fresh=True)
        assert "OPENAI_API_KEY" in tools.error("ask", question="Herons?")


def test_on_stdio_a_hosted_stack_does_the_work(stack_host, tmp_path):
    hosted = {"SAC_API_URL": stack_host.url, "SAC_API_KEY": stack_host.reader}
    with stdio("auto", SAC_HOME=str(tmp_path), **hosted) as tools:
        assert tools.client.protocol_version == REVISIONS["auto"]
        assert "old.test" in tools("describe")
        first = tools("run", code='notes = scan("otters")')
        assert tools("run", code="print(len(notes))")["output"].strip() == "3"
        assert tools("rows", run=first["run"])["status"] == "completed"


def test_on_stdio_a_program_waits_its_turn_and_lost_variables_are_named(serve_host, monkeypatch):
    from sac import Client
    from sac_api.dialects.mcp import tools
    from sac_sdk.errors import SacError

    monkeypatch.setattr(api_limits, "WAIT_SECONDS", 0.1)
    monkeypatch.setattr(tools, "WAIT_SECONDS", 0.1)
    gate = threading.Event()
    serve_host.model.script(otherwise=lambda request: gate.wait(30) and '{"a": "b"}')
    with Client(serve_host.url, serve_host.reader) as client:
        workspace = tools.Workspace(client.api.call)
        code = 'extract(["loose"], "Read.", {"a": "str"})'
        slow = workspace.use("run", {"code": code})["run"]
        with pytest.raises(SacError, match=f'still at work. Call rows with run="{slow}"'):
            workspace.use("run", {"code": "1"})
        gate.set()
        assert serve_host.get(f"/v1/runs/{slow}?wait=20").json()["status"] != "running"
        serve_host.send("DELETE", f"/v1/runs/{slow}").raise_for_status()
        with pytest.raises(SacError, match=r"variables have expired\. Pass fresh=true"):
            workspace.use("run", {"code": "1"})
        assert workspace.use("run", {"code": "1", "fresh": True})["run"] != slow
