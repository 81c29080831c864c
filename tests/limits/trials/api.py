import json
import socket
import threading
import time
from contextlib import suppress

from sac import SacError
from sac_api import app
from sac_api.http import server
from sac_api.http.messages import HttpReply
from sac_api.http.routing import Route
from tests.api.test_gateway import invoke
from tests.limits.trial import cuts, refuses
from tests.limits.world import checked

COLLECTION = "/v1/collections/default"


@refuses("sac_api.BODY_BYTES", far=100_000_000)
def body(world, n):
    checked(world.served.post("/v1/search", content=b'{"query": "otters"}'.ljust(n)))


@refuses("sac_api.BODY_DEPTH", far=1_000_000)
def depth(world, n):
    nested = "[" * (n - 2) + "]" * (n - 2)
    checked(
        world.served.post("/v1/runs", content=f'{{"code": "params", "params": {{"x": {nested}}}}}')
    )


@refuses("sac_api.PARAMS_BYTES")
def params(world, n):
    world.run("len(params['x'])", params={"x": "x" * (n - len('{"x":""}'))})


@refuses("sac_api.SCOPE_BYTES", slack=0.01)
def scope(world, n):
    key = world.served.new_key()
    header = {"Sac-Scope": json.dumps({"where": {"team": "x" * n}})}
    checked(world.served.post("/v1/search", {"query": "x"}, key=key, headers=header))


@refuses("sac_api.IDEMPOTENCY_KEY_CHARACTERS")
def idempotency_key(world, n):
    world.call("POST", "/v1/runs", {"code": "1"}, headers={"Idempotency-Key": "k" * n})


@refuses("sac_api.PAGE_ROWS", far=10**18)
def rows(world, n):
    world.call("GET", f"/v1/runs/{world.run('1').id}/rows", query={"limit": n})


def wide_rows(world, size, width=10_000):
    return world.run(f"emit([{{'x': '#' * {width}, **ROW}}] * {size // width})")


@cuts("sac_api.PAGE_BYTES", slack=0.02)
def page(world, n):
    found = world.call("GET", f"/v1/runs/{wide_rows(world, n).id}/rows")
    assert bool(found["cursor"]) == (n > world.limit)
    return len(json.dumps(found))


@refuses("sac_api.PAGE_ITEMS", far=10**18)
def items(world, n):
    world.call("GET", "/v1/runs", query={"limit": n})


@refuses("sac_api.LISTING_READS", quick=3, says="ended early")
def listing(world, n):
    for _ in range(n):
        world.run("1")
    if world.call("GET", "/v1/runs", query={"status": "failed"})["cursor"]:
        raise SacError("The page ended early, with a cursor.")


@refuses("sac_api.TEXT_CHARACTERS", far=10**18)
def text(world, n):
    world.call("GET", f"{COLLECTION}/document", query={"source": "a", "limit": n})


@refuses("sac_api.LAMBDA_REPLY_BYTES", quick=300_000, slack=0.05)
def lambda_reply(world, n):
    row = "{'x': '#' * 10_000, 'source': 'red-1', 'quote': 'red'}"
    path = f"/v1/runs/{world.served.run(f'emit([{row}] * {n // 10_000})')['id']}/rows"
    status, found, _ = invoke(world.served, "GET", path, query={"format": "json"})
    if status != 200:
        raise SacError(found["error"]["message"])


@refuses("sac_api.WAIT_SECONDS")
def wait(world, n):
    world.call("GET", f"/v1/runs/{world.run('1').id}", query={"wait": n})


@refuses("sac_api.USEFUL_TOKENS", says="daily quota")
def useful_tokens(world, n):
    # A least figure, so the quota falls as `n` rises.
    key = world.served.new_key(daily_tokens=2 * world.limit - n)
    checked(world.served.post("/v1/runs", {"question": "What?"}, key=key))


def gate(world):
    """Holds work up until the trial is over."""
    opened = threading.Event()
    world.stack.callback(opened.set)
    return opened


@refuses("sac_api.SERVE_RUNS", quick=2)
def runs_at_once(world, n):
    served, opened = world.served, gate(world)
    world.model.script(otherwise=lambda request: opened.wait(60) and "Nothing.")
    runs = []
    try:
        for _ in range(n):
            runs.append(checked(served.post("/v1/runs", {"question": "?", "background": True})))
    finally:
        opened.set()
        for run in runs:
            served.get(f"/v1/runs/{run['id']}?wait=25")


@refuses("sac_api.SERVE_REQUESTS", quick=4)
def requests_at_once(world, n):
    import httpx2

    served, opened = world.served, gate(world)

    def held(call):
        return HttpReply(iter(lambda: b"" if opened.wait(0.2) else b".", b""))

    routes = [Route("GET", "/held", "public", held, {}, False)]
    world.fixture("monkeypatch").setattr(app, "routes", lambda: routes)
    http = world.stack.enter_context(httpx2.Client(verify=False, limits=httpx2.Limits()))
    for _ in range(n):
        reply = world.stack.enter_context(http.stream("GET", f"{served.url}/held"))
        if reply.status_code != 200:
            reply.read()
            checked(reply)


@refuses("sac_api.SERVE_IDLE_SECONDS", quick=0.1, slack=0.1, says="dropped")
def silence(world, n):
    world.fixture("monkeypatch").setattr(server._Handler, "timeout", world.limit)
    address = (server.HOST, world.served.http.base_url.port)
    with socket.create_connection(address, timeout=2 * n + 60) as line:
        if n < world.limit:
            time.sleep(n)
            line.sendall(b"GET /v1/runs HTTP/1.1\r\nHost: x\r\n\r\n")
        with suppress(ConnectionError):
            if line.recv(1):
                return
    raise SacError("The connection was dropped.")


@cuts("sac_api.AUDIT_SOURCES", quick=10)
def audited(world, n):
    world.put({"id": f"d{i}", "text": "otter"} for i in range(n))
    world.run("emit([{'source': d['id'], 'quote': 'otter'} for d in scan('otter')])")
    (record,) = world.call("GET", "/v1/audit")["records"]
    assert record["cited_count"] == n
    return len(record["cited"])


@refuses("sac_api.PAGE_DOCUMENTS", far=10**18)
def documents(world, n):
    world.call("GET", f"{COLLECTION}/documents", query={"limit": n})


@refuses("sac_api.LOCATED_QUOTES", far=100_000)
def quotes(world, n):
    world.call("POST", f"{COLLECTION}/locate", {"source": "a", "quotes": ["wren"] * n})


@refuses("sac_api.CORRECTION_CHARACTERS")
def correction(world, n):
    verdict = {"row": 0, "column": "x", "verdict": "corrected", "value": "x" * n}
    world.call("PUT", f"/v1/runs/{wide_rows(world, 1, 1).id}/verdicts", verdict)
