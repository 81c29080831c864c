import logging
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from sac_agent.stores.folder import FolderStore
from sac_api import keys
from sac_sdk.errors import NewerFormat
from tests.fixtures.model import run

SEARCH = {"query": "river"}
SAMPLE = Path(__file__).parents[1] / "formats" / "key-1.json"
SAMPLE_SECRET = "sac_sample"
RESTRICTIONS = [
    {"collections": ["default"]},
    {"scope": {"where": {"team": "red"}}},
    {"expires": "2999-01-01T00:00:00Z"},
    {"read_only": True},
    {"programs_only": True},
    {"daily_tokens": 0},
]


@pytest.mark.parametrize("header", [None, "", "Bearer", "Bearer wrong", "Basic the-operator-key"])
def test_a_request_without_a_good_key_is_401(served, header):
    headers = {} if header is None else {"Authorization": header}
    reply = served.http.post("/v1/search", json=SEARCH, headers=headers)
    assert (reply.status_code, reply.json()["error"]["code"]) == (401, "unauthorized")


def test_a_secret_is_shown_once_and_never_stored(served, tmp_path):
    secret = served.new_key(name="ci")
    assert served.post("/v1/search", SEARCH, key=secret).status_code == 200
    assert secret not in served.get("/v1/keys").text
    stored = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(secret.encode() in data or served.key.encode() in data for data in stored)


def test_a_revoked_key_stops_at_once(served):
    made = served.post("/v1/keys", {}).json()
    assert served.send("DELETE", f"/v1/keys/{made['id']}").json()["revoked"]
    assert "revoked" in served.post("/v1/search", SEARCH, key=made["key"]).text
    assert served.send("DELETE", "/v1/keys/key_0000000000000000").status_code == 404


def test_a_key_stops_when_it_expires(served, monkeypatch):
    secret = served.new_key(expires=(datetime.now(UTC) + timedelta(hours=1)).isoformat())
    assert served.post("/v1/search", SEARCH, key=secret).status_code == 200

    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return super().now(tz) + timedelta(hours=2)

    monkeypatch.setattr(keys, "datetime", Later)
    assert "expired" in served.post("/v1/search", SEARCH, key=secret).text
    assert served.post("/v1/keys", {"expires": "2001-01-01T00:00:00Z"}).status_code == 400


def test_no_restricted_key_can_make_or_see_keys_or_the_audit(served):
    for restriction in RESTRICTIONS:
        secret = served.new_key(**restriction)
        replies = [served.post("/v1/keys", {}, key=secret), served.get("/v1/keys", key=secret)]
        replies.append(served.get("/v1/audit", key=secret))
        assert {reply.status_code for reply in replies} == {403}, restriction
    narrowed = served.post("/v1/keys", {}, headers={"Sac-Scope": '{"site": "red.example"}'})
    assert narrowed.status_code == 403


def test_a_misspelt_restriction_makes_no_key(served):
    for grant in ({"readonly": True}, {"scope": {"team": "red"}}, {"collections": []}):
        assert served.post("/v1/keys", grant).status_code == 400
    assert served.get("/v1/keys").json() == {"keys": []}


def test_read_only_and_filtered_keys_ask_but_change_nothing(served):
    for grant in ({"read_only": True}, {"scope": {"where": {"team": "red"}}}):
        secret = served.new_key(**grant)
        assert served.run(key=secret)["status"] == "completed"
        assert served.send("DELETE", "/v1/collections/default", key=secret).status_code == 403
        assert served.post("/v1/collections", {"name": "new"}, key=secret).status_code == 403


def test_a_key_for_saved_programs_can_neither_search_nor_ask_nor_send_code(served):
    secret = served.new_key(programs_only=True)
    replies = [
        served.post("/v1/search", SEARCH, key=secret),
        served.post("/v1/runs", {"code": "1"}, key=secret),
        served.post("/v1/runs", {"question": "Q"}, key=secret),
        served.get("/v1/collections/default/document?source=red-1", key=secret),
    ]
    assert {reply.status_code for reply in replies} == {403}


def test_logs_hold_no_key_and_no_document_text(served, caplog, monkeypatch):
    caplog.set_level(logging.INFO)
    secret = served.new_key()
    served.model.script(run("print(scan())"), "Herons.")
    served.post("/v1/runs", {"question": "Who counted otters?"}, key=secret)

    def broken(view, name, arguments):
        raise ValueError(arguments["query"])

    monkeypatch.setattr(served.services.sandbox, "query", broken)
    assert served.post("/v1/search", {"query": "otters"}, key=secret).status_code == 500
    assert "POST /v1/runs 200" in caplog.text and "ValueError" in caplog.text
    assert not any(word in caplog.text.lower() for word in (secret, "otters", "herons"))


def test_a_key_of_format_1_still_opens_and_a_newer_one_is_refused(tmp_path):
    store = FolderStore(tmp_path)
    keys.first_key(store, SAMPLE_SECRET)
    [path] = store.keys("keys/")
    store.put(path, SAMPLE.read_bytes())
    caller = keys.authenticate(store, f"Bearer {SAMPLE_SECRET}")
    assert (caller.collections, caller.daily_tokens, caller.admin) == (["notes"], 50_000, False)
    assert [each.where for each in caller.forced] == [{"team": "red"}]

    store.put(path, SAMPLE.read_bytes().replace(b'"format":1', b'"format":2'))
    with pytest.raises(NewerFormat):
        keys.authenticate(store, f"Bearer {SAMPLE_SECRET}")
