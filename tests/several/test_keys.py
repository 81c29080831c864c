"""Several collections over HTTP and MCP, embedded and on the local stack, and what keys see."""

import uuid

import pytest

from tests.fixtures.several import DOCUMENTS, NOTICES, ROWS, notices


@pytest.fixture
def names(either_host):
    """Of `new`, `old` and `secret` on a host that other tests share."""
    suffix = uuid.uuid4().hex[:6]
    made = {f"{name}-{suffix}": records for name, records in sorted(DOCUMENTS.items())}
    for name, records in made.items():
        flat = [
            {k: v for k, v in r.items() if k != "fields"} | r.get("fields", {}) for r in records
        ]
        either_host.post(
            f"/v1/collections/{name}/documents", {"documents": flat}
        ).raise_for_status()
    yield list(made)
    for name in made:
        either_host.send("DELETE", f"/v1/collections/{name}")


def ended(host, key, **body):
    run = host.post("/v1/runs", body, key=key).raise_for_status().json()
    while run["status"] == "running":
        run = host.get(f"/v1/runs/{run['id']}", params={"wait": 10}, key=key).json()
    return run


def test_a_key_must_see_every_collection_and_its_filters_hold_in_each(either_host, names):
    host, (new, old, secret) = either_host, names
    key = host.new_key(collections=[new, old], scope={"site": "acme.example"})
    run = ended(host, key, code=NOTICES, collections=[old, new])
    assert [(row["collection"], row["days"]) for row in run["rows"]] == [(new, 60), (old, 30)]
    for path, body in (
        ("/v1/runs", {"code": NOTICES}),
        ("/v1/search", {"query": "terms"}),
        ("/v1/estimates", {"condition": "It is late."}),
    ):
        for name in (secret, "zzz"):
            refused = host.post(path, body | {"collections": [new, name]}, key=key)
            assert refused.status_code == 404
            assert f'No collection "{name}" for this key' in refused.json()["error"]["message"]
    hits = host.post("/v1/search", {"query": "terms", "collections": [new, old]}, key=key).json()
    assert sorted(hit["id"] for hit in hits["results"]) == [f"{new}:1", f"{old}:1"]
    records = host.get("/v1/audit").json()["records"]
    [record] = [one for one in records if one["run"] == run["id"]]
    assert (record["collections"], record["cited_count"]) == ([new, old], 2)

    host.send("PUT", f"/v1/programs/{new}", {"code": NOTICES, "collections": [new, old]})
    assert ended(host, key, program=new)["row_count"] == 2
    for name in (new, old):
        half = host.new_key(collections=[name])
        assert host.get(f"/v1/runs/{run['id']}", key=half).status_code == 404
        assert host.get(f"/v1/programs/{new}", key=half).status_code == 404
        assert host.post("/v1/runs", {"program": new}, key=half).status_code == 404
    host.send("DELETE", f"/v1/programs/{new}").raise_for_status()


def test_mcp_describes_several_and_keeps_their_variables(either_host, names):
    new, old, _ = names
    with either_host.mcp(either_host.new_key(collections=[new, old])) as tools:
        described = tools("describe", collections=[old, new])
        assert f'Collection "{new}"' in described
        assert f'Collection "{old}"' in described
        rows = tools("run", code=NOTICES, collections=[old, new])["rows"]
        assert [(name[:3], *rest) for name, *rest in notices(rows)] == ROWS
        assert tools("run", code="len(rows)")["output"].strip() == "4"
        assert "NameError" in tools.error("run", code="rows", collection=new)
        assert tools("run", code="len(rows)", collections=[new, old])["output"].strip() == "4"
        assert "not both" in tools.error("run", code="1", collection=new, collections=[old])
