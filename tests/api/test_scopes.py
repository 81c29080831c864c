"""A scoped caller gets the same replies whether or not other documents exist."""

import json
import os
import re
import uuid

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from sac_api import limits
from tests.fixtures.api import EMIT_ALL, serving
from tests.fixtures.model import run, said

EXAMPLES = int(os.environ.get("SAC_TEST_EXAMPLES", 3))
RED = {"where": {"team": "red"}}
BLUE = {"where": {"team": "blue"}}
WORDS = ["heron", "otter", "river", "mill", "zebra"]
DESCRIBE = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
PROGRAM = """
def attempt(action):
    try:
        print(action())
    except Exception as error:
        print(error)

word, source = params["word"], params["source"]
attempt(lambda: [(hit["id"], hit["score"]) for hit in search(word)])
attempt(lambda: [doc["id"] for doc in scan(where={"team": ["red", "blue"]})])
attempt(lambda: (count(), count(word), count(after="2020"), facets("site"), facets("team")))
attempt(lambda: facets("rank"))
attempt(lambda: facets("nonesuch"))
attempt(lambda: [doc["id"] for doc in fetch(source)])
attempt(lambda: emit([{"source": source, "quote": word}]))
attempt(lambda: list(map(len, search_many([word, {"query": word, "site": "blue.example"}]))))
attempt(lambda: passages(word, [source]))
attempt(lambda: sample())
print(parallel(lambda each: count(each), [word, None]))
"""
words = st.sampled_from(WORDS)
texts = st.lists(words, min_size=1, max_size=6).map(" ".join)


def record(team, number, text):
    extra = {"rank": number} if team == "blue" else {}
    return {
        "id": f"{team}-{number}",
        "url": f"https://{team}.example/{number}",
        "text": text,
        "published": None if number % 2 else "2024-01-01",
        "fields": {"team": team, **extra},
    }


@pytest.fixture(params=["sqlite", "opensearch"])
def anywhere(request, tmp_path, model_server):
    environ = dict(model_server.environment)
    if request.param == "opensearch":
        environ["SAC_INDEX_URL"] = request.getfixturevalue("opensearch_url")
        environ["SAC_INDEX_PREFIX"] = request.getfixturevalue("index_prefix")
    with serving(tmp_path, environ, model_server) as served:
        yield served


def everything_seen(served, name, word, source, **who):
    base = f"/v1/collections/{name}"
    search = {"query": word, "collection": name}
    described = {"name": "describe", "arguments": {"collection": name}}
    replies = [
        served.get(base, **who),
        served.get(f"{base}/documents", **who),
        served.get(f"{base}/document", params={"source": source}, **who),
        served.post(f"{base}/locate", {"source": source, "quotes": [word]}, **who),
        served.post("/v1/search", search, **who),
        served.post("/v1/search", {**search, **BLUE}, **who),
        served.post("/v1/search", {**search, "scope": BLUE}, **who),
        served.post("/v1/search", {**search, "sort": "rank"}, **who),
        served.post("/mcp", {**DESCRIBE, "params": described}, **who),
    ]
    found = served.post("/search", {"query": word}, **who).json()["results"]
    saved = served.run(None, program="everything", collection=name, **who)
    ran = served.run(PROGRAM, collection=name, params={"word": word, "source": source}, **who)
    served.model.script(otherwise=f"See {source}")
    asked = served.post("/v1/runs", {"question": word, "collection": name}, **who).json()
    chat = {"model": name, "messages": [{"role": "user", "content": word}]}
    chatted = served.post("/v1/chat/completions", chat, **who).json()["choices"]
    assert asked["status"] == saved["status"] == "completed"
    assert {one["kind"] for one in ran["shortfalls"]} <= {"rejected_rows"}
    assert "documents" in replies[-1].text and saved["rows"]
    return [
        *((reply.status_code, reply.text) for reply in replies),
        (ran["steps"], ran["rows"], asked["answer"], asked["citations"]),
        (found, saved["rows"], re.sub("[0-9a-f]{16,}", "RUN", str(chatted))),
        [said(request) for request in served.model.requests],
    ]


@settings(
    max_examples=EXAMPLES,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    own=st.lists(texts, min_size=1, max_size=4),
    others=st.lists(texts, min_size=1, max_size=8),
    word=words,
    source=st.sampled_from(["blue-0", "https://blue.example/0", "red-0"]),
    by_header=st.booleans(),
)
def test_other_documents_change_nothing_that_a_scope_shows(
    anywhere, own, others, word, source, by_header
):
    name = f"c{uuid.uuid4().hex}"
    who = {"key": anywhere.new_key(collections=[name], scope=None if by_header else RED)}
    who["headers"] = {"Sac-Scope": json.dumps(RED)} if by_header else None
    anywhere.put([record("red", n, text) for n, text in enumerate(own)], name)
    anywhere.send("PUT", "/v1/programs/everything", {"code": EMIT_ALL, "collection": name})
    alone = everything_seen(anywhere, name, word, source, **who)
    anywhere.put([record("blue", n, text) for n, text in enumerate(others)], name)
    assert everything_seen(anywhere, name, word, source, **who) == alone
    assert json.loads(alone[0][1])["documents"] == len(own)


def test_a_collection_out_of_scope_looks_the_same_whether_or_not_it_exists(served):
    key = served.new_key(collections=["default"])

    def replies():
        found = [served.get(path, key=key) for path in ("/v1/collections", "/v1/collections/hr")]
        found.append(served.post("/v1/search", {"query": "pay", "collection": "hr"}, key=key))
        found.append(served.post("/v1/runs", {"code": "1", "collection": "hr"}, key=key))
        found.append(served.post("/v1/collections", {"name": "hr"}, key=key))
        found.append(served.send("DELETE", "/v1/collections/hr", key=key))
        found.append(served.post("/v1/doctor", key=key))
        return [(reply.status_code, reply.text) for reply in found]

    before = replies()
    served.put([{"id": "a", "text": "pay"}], "hr")
    assert replies() == before
    assert [status for status, _ in before] == [200, 404, 404, 404, 404, 404, 200]


def tries_on(served, run_id, **who):
    path = f"/v1/runs/{run_id}"
    replies = [
        served.get(path, **who),
        served.get(f"{path}/rows?format=csv", **who),
        served.post("/v1/runs", {"code": "1", "previous": run_id}, **who),
        served.post("/v1/runs", {"code": "1", "previous": run_id, "collection": "default"}, **who),
        served.post(f"{path}/cancel", **who),
        served.post(f"{path}/resume", **who),
        served.send("DELETE", path, **who),
    ]
    return [(reply.status_code, reply.text) for reply in replies]


def test_a_run_out_of_reach_looks_like_one_that_never_was(served):
    backend, red = served.new_key(read_only=True), served.new_key(scope=RED)
    as_blue = {"key": backend, "headers": {"Sac-Scope": json.dumps(BLUE)}}
    cases = [
        (served.run(), {"key": red}),
        (served.run(key=served.new_key(scope=RED)), {"key": red}),
        (served.run(key=backend, scope=RED), as_blue),
        (served.run(key=backend), as_blue),
        (served.run(), {"headers": {"Sac-Scope": json.dumps(RED)}, "key": backend}),
    ]
    for made, who in cases:
        seen = tries_on(served, made["id"], **who)
        assert seen == tries_on(served, "0" * 16, **who)
        assert {status for status, _ in seen} == {404}
        assert made["id"] not in served.get("/v1/runs", **who).text
    assert len(served.get("/v1/runs").json()["runs"]) == len(cases)
    assert len(served.get("/v1/runs", key=backend).json()["runs"]) == 2


def test_a_follow_up_stays_in_the_scope_that_its_variables_came_from(served):
    wide, narrow = served.run("docs = scan()"), served.run("docs = scan()", scope=RED)
    followed = served.run("print(len(docs), count())", previous=narrow["id"])
    assert followed["steps"][0]["output"].strip() == "3 3"
    narrowing = {"code": "print(docs)", "previous": wide["id"], "scope": RED}
    assert served.post("/v1/runs", narrowing).status_code == 404


def test_the_model_is_shown_nothing_out_of_scope(served):
    served.model.script(run("print(scan())"), "Herons.")
    served.post("/v1/runs", {"question": "Who is by the river?"}, key=served.new_key(scope=RED))
    shown = json.dumps(served.model.requests)
    assert "herons" in shown and not re.search("otters|blue", shown)


@pytest.mark.parametrize("scope", ["", "{", "[]", "null", '{"team": "red"}', '{"after": "soon"}'])
def test_a_scope_that_cannot_be_read_is_refused_rather_than_ignored(served, scope):
    reply = served.post("/v1/search", {"query": "river"}, headers={"Sac-Scope": scope})
    assert reply.status_code == 400


@pytest.mark.parametrize(
    "scope", [{"where": {"team": []}}, {"site": []}, {"where": {"tem": "red"}}]
)
def test_a_scope_that_names_nothing_shows_nothing(served, scope):
    assert served.post("/v1/search", {"query": "river", "scope": scope}).json() == {"results": []}


def test_a_scope_has_a_limit_of_size(served):
    scope = {"where": {"team": "x" * limits.SCOPE_BYTES}}
    assert served.post("/v1/keys", {"scope": scope}).status_code == 413
    assert served.post("/v1/search", {"query": "a", "scope": scope}).status_code == 413
