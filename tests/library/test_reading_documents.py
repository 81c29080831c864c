"""`Client.count`, `facets`, `scan` and `fetch`, and their routes."""

import json
from itertools import islice
from pathlib import Path

import pytest
from opensearchpy import OpenSearch, helpers

from sac import Client
from sac_api import limits
from sac_sdk.documents import Document
from sac_sdk.errors import Forbidden, Invalid, NotFound
from sac_sdk.host import paging
from sac_sdk.index.port import Attachment


def ids(documents):
    return [one["id"] for one in documents]


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(limits, "PAGE_BYTES", 1_000)
    monkeypatch.setattr(paging, "SLICE_DOCUMENTS", 12)


def test_each_gives_what_it_gives_in_a_program(connect, served, small_pages):
    served.put([{"id": "bare", "text": "No team saw herons."}])
    calls = [
        'count("herons", where={"number": {"gte": 2}})',
        'list(facets("team").items())',
        'list(facets("number", "otters").items())',
        'list(scan("river", site="red.example"))',
        'list(scan(None, 4, "-published", where={"id": ["red-1", "red-3", "blue-2"]}))',
        "list(scan(limit=0))",
        'fetch(["https://red.example/2", {"id": "blue-1"}, "red-2"])',
        'fetch(f"red-{n}" for n in (3, 1))',
    ]
    client = connect()
    own = {name: getattr(client, name) for name in ("count", "facets", "scan", "fetch")}
    printed = client.run(code=f"print(json.dumps([{', '.join(calls)}]))").steps[0].output
    assert json.dumps([eval(call, own) for call in calls]) == printed.splitlines()[-1]


def test_what_is_left_out_is_a_warning_and_a_mistake_is_raised_at_once(connect, served):
    served.put([{"id": "undated", "text": "herons"}])
    client = connect()
    with pytest.warns(UserWarning, match="1 not found.*absent"):
        assert ids(client.fetch(["absent", "red-1"])) == ["red-1"]
    with pytest.warns(UserWarning, match="Undated.*: 1"):
        client.scan(after="2024")
    with pytest.warns(UserWarning, match="Undated.*: 1"):
        client.search("herons", after="2024", collection=["default"])
    with pytest.raises(Invalid, match=r"^facets\(\): No field"):
        client.facets("absent")
    assert "Undated" in served.post("/v1/scan", {"after": "2024"}).json()["notes"][0]
    with pytest.raises(Invalid, match="Did you mean site"):
        client.scan(sight="red.example")
    with pytest.raises(Invalid, match="limit must be"):
        client.scan(limit=-1)
    with pytest.raises(NotFound, match="absent"):
        client.scan(collection="absent")
    for cursor in ("nonsense", "é", "W10=", "W3sib2YiOjB9XQ=="):
        assert served.post("/v1/scan", {"cursor": cursor}).status_code == 400


def test_the_command_says_what_a_search_left_out(served, sac):
    sac("ingest", str(Path(__file__)))
    assert "Undated, so left out" in sac("search", "herons", "--after", "2024").err


def test_a_key_sees_only_its_scope_even_with_the_cursor_of_another(connect, served, small_pages):
    served.put([{"id": f"s{n}", "text": "secret " * 100} for n in range(3)], "other")
    key = served.new_key(scope={"where": {"team": "red"}}, collections=["default"], daily_tokens=0)
    client, red = connect(key=key), ["red-1", "red-2", "red-3"]
    assert (client.count(), client.facets("team"), ids(client.scan())) == (3, {"red": 3}, red)
    assert ids(client.scan(sort="number")) == red
    with pytest.warns(UserWarning, match="not found"):
        assert client.fetch("blue-1") == []
    with pytest.raises(NotFound):
        client.count(collection="other")
    for place in ({}, {"collection": "other"}):
        cursor = served.post("/v1/scan", {"page_size": 1, **place}).json()["cursor"]
        reply = served.post("/v1/scan", {"cursor": cursor}, key=key).json()
        assert set(ids(reply.get("documents", []))) <= set(red)
    with pytest.raises(Forbidden):
        connect(key=served.new_key(programs_only=True)).count()


def test_several_collections_are_read_as_one(connect, served, small_pages):
    served.put([{"id": "red-1", "text": "herons " * 200}, {"id": "z", "text": "herons"}], "other")
    client = connect(collections=["default", "other"])
    every = ["default:red-1", "default:red-2", "default:red-3", "other:red-1", "other:z"]
    assert ids(client.scan("herons")) == every
    assert ids(client.scan("herons", sort="-number")) == [*every[2::-1], *every[3:]]
    assert ids(client.fetch(["other:red-1", "z"])) == every[3:]
    assert (client.count(collection="other"), client.count(collection=["other"])) == (2, 2)
    with pytest.raises(Invalid, match="in both"):
        client.fetch("red-1")


def test_a_text_too_long_for_a_reply_comes_whole(connect, served):
    text = "é🙂 long " * 150_000
    served.put([{"id": "long", "text": text}])
    reply = served.post("/v1/fetch", {"docs": ["long"]})
    assert len(json.dumps(reply.text)) < limits.LAMBDA_REPLY_BYTES
    assert reply.json()["length"] == len(text)
    assert [one["text"] for one in connect().scan("long")] == [text]


@pytest.mark.parametrize("sort", [None, "-n"])
def test_a_scan_is_lazy_and_neither_misses_nor_doubles_while_others_write(
    tmp_path, index_environment, small_pages, sort, monkeypatch
):
    monkeypatch.setattr("sac.library.remote.SORTED_AT_ONCE", 7)
    client = Client(home=tmp_path, environ=index_environment)
    writer, names = client.services.writer, [f"d{n:02}" for n in range(40)]

    def put(text, step):
        made = (Document(id=id, text=text, fields={"n": step * n}) for n, id in enumerate(names))
        writer.put("default", list(made))

    put("old", -1)
    scan = client.scan(sort=sort)
    seen = list(islice(scan, 10))
    put("new", 1)
    writer.delete("default", names[:5])
    writer.put("default", [Document(id="a", text="added", fields={"n": 100})])
    seen += scan
    assert ids(seen) == names
    assert (seen[0]["text"], seen[-1]["text"]) == ("old", "new")


def test_an_attached_index_is_scanned_once_through(
    tmp_path, opensearch_url, index_prefix, small_pages
):
    own, names = f"own-{index_prefix}", [f"d{n:02}" for n in range(40)]
    environ = {"SAC_INDEX_URL": opensearch_url, "SAC_INDEX_PREFIX": index_prefix}
    client = Client(home=tmp_path, environ=environ)
    with OpenSearch(opensearch_url, timeout=60) as cluster:
        rows = ({"_id": id, "body": "A wren sang.", "n": n} for n, id in enumerate(names))
        helpers.bulk(cluster, rows, index=own, refresh=True)
        try:
            client.services.writer.attach("default", Attachment(index=own, text=["body"]))
            assert sorted(ids(client.scan("wren"))) == names
            assert ids(client.scan(sort="-n")) == names[::-1]
        finally:
            cluster.indices.delete(index=own)
