import base64
import json
from types import SimpleNamespace

from sac_api import limits
from sac_api.http.gateway import resolve
from tests.fixtures.model import Say


def invoke(served, method, path, body=None, query=None, base="", seconds=29):
    """An event as a REST API sends it: on its stage, or under a custom domain's `base`."""
    event = {
        "resource": "/{proxy+}",
        "httpMethod": method,
        "path": base + path,
        "pathParameters": {"proxy": path[1:]},
        "queryStringParameters": query,
        "headers": {"Host": "api.example", "authorization": f"Bearer {served.key}"},
        "requestContext": {"stage": "prod", "path": (base or "/prod") + path},
        "body": body and base64.b64encode(json.dumps(body).encode()).decode(),
        "isBase64Encoded": bool(body),
    }
    context = SimpleNamespace(get_remaining_time_in_millis=lambda: seconds * 1000)
    reply = resolve(served.services, event, context)
    return reply["statusCode"], json.loads(reply["body"]), reply["multiValueHeaders"]


def test_urls_keep_the_stage_or_the_base_path(served):
    for base, root in (("", "https://api.example/prod"), ("/search", "https://api.example/search")):
        assert invoke(served, "GET", "/openapi.json", base=base)[1]["servers"] == [{"url": root}]


def test_lambda_and_the_server_give_the_same_replies(served):
    served.put([{"id": "a", "text": "b"}], "Süß")
    paths = [
        "/v1/collections/S%C3%BC%C3%9F",
        "/v1/runs/a%20b",
        "/v1/search",
        "/nothing",
        "/v1/keys/",
    ]
    for path in paths:
        reply = served.get(path)
        assert invoke(served, "GET", path)[:2] == (reply.status_code, reply.json()), path


def test_a_short_run_is_done_inline_and_a_slow_one_handed_over(served):
    status, found, _ = invoke(served, "POST", "/v1/runs", {"code": "print(count())"})
    assert (status, found["steps"][0]["output"].strip()) == (200, "6")

    served.model.script(otherwise=Say("Nothing.", delay=1))
    status, found, headers = invoke(served, "POST", "/v1/runs", {"question": "Q"}, seconds=0.5)
    assert (status, headers["Location"]) == (
        202,
        [f"https://api.example/prod/v1/runs/{found['id']}"],
    )
    assert served.get(f"/v1/runs/{found['id']}?wait=20").json()["status"] == "completed"


def test_a_reply_too_large_for_lambda_says_how_to_page(served, monkeypatch):
    path = f"/v1/runs/{served.run()['id']}/rows"
    monkeypatch.setattr(limits, "LAMBDA_REPLY_BYTES", 600)
    status, found, _ = invoke(served, "GET", path, query={"format": "json"})
    assert status == 413 and "`cursor`" in found["error"]["message"]
    assert invoke(served, "GET", path, query={"format": "json", "limit": "2"})[0] == 200
