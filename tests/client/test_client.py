"""One suite for the client, embedded and over HTTP."""

import pytest

from sac import Client, SacError
from sac_api import limits
from sac_sdk.errors import NotFound, Throttled, Unauthorized, Unavailable
from tests.fixtures.api import EMIT_ALL
from tests.fixtures.model import run


@pytest.fixture(params=["embedded", "hosted"])
def connect(request, served, tmp_path):
    environ = served.environment if request.param == "hosted" else served.model.environment
    return lambda **options: Client(home=tmp_path / "home", environ=environ, **options)


def test_ingest_search_ask_and_run(connect, served, tmp_path):
    (tmp_path / "program.py").write_text("\ufeffprint(count(params['word']))\r\n")
    with connect(collection="birds") as client:
        client.ingest({"id": "a", "url": "https://birds.example/a", "text": "A wren sang."})
        assert [hit["id"] for hit in client.search("wrens")] == ["a"]
        assert client.run(tmp_path / "program.py", {"word": "wren"}).steps[0].output.strip() == "1"
        served.model.script(run(EMIT_ALL), "One: https://birds.example/a")
        seen = []
        asked = client.ask("Who sang?", watch=lambda found: seen.append(found.status))
        assert (asked.status, [row["id"] for row in asked.rows]) == (seen[-1], ["a"])
        assert [each.id for each in client.runs(1)] == [asked.id]


def test_a_run_comes_with_all_its_rows(connect, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_BYTES", 300)
    client = connect()
    found = client.run(code=EMIT_ALL)
    assert (len(found.rows), found.cursor) == (6, None)
    assert client.get(found.id) == found


def test_errors_keep_their_kind_and_message(connect):
    with pytest.raises(NotFound, match='no collection "absent"'):
        connect().search("a", collection="absent")
    with pytest.raises(SacError, match="unknown field `sight`"):
        connect().search("a", sight="b")
    with pytest.raises(SacError, match="cannot be sent as JSON"):
        connect().run(code="1", params={"a": object()})


def test_a_scope_or_a_scoped_key_narrows_the_client(connect, served):
    served.put([{"id": "é", "text": "river", "fields": {"team": "grün"}}])
    scope = {"where": {"team": "grün"}}
    for client in (connect(scope=scope), connect(key=served.new_key(scope=scope))):
        assert [hit["id"] for hit in client.search("river")] == ["é"]


def test_an_interrupt_cancels_the_run(connect, served):
    served.model.script(otherwise=run("1", delay=0.2))
    seen = []

    def watch(found):
        seen.append(found)
        if len(seen) == 1:
            raise KeyboardInterrupt

    client = connect()
    with pytest.raises(KeyboardInterrupt):
        client.ask("Q", watch=watch)
    assert client.get(seen[0].id).status == "cancelled"


def test_a_lost_reply_is_asked_for_again_without_a_second_run(served, monkeypatch):
    from sac.transports import remote

    send, lost = remote.Remote._send, []

    def lose_the_first(self, request):
        reply = send(self, request)
        if not lost:
            lost.append(reply)
            raise Unavailable("Lost.")
        return reply

    monkeypatch.setattr(remote.Remote, "_send", lose_the_first)
    monkeypatch.setattr(remote, "PAUSES", (0,))
    client = Client(environ=served.environment)
    assert [client.run(code="1").id] == [each.id for each in client.runs()]


def test_a_wrong_address_or_key_is_named(served):
    with pytest.raises(Unauthorized):
        Client(served.url, "wrong").search("a")
    with pytest.raises(SacError, match="SAC_API_KEY"):
        Client(served.url, environ={})
    with pytest.raises(SacError, match="https://"):
        Client("example", "key")


def test_a_run_is_followed_through_throttled_polls(connect, monkeypatch):
    client, refusals = connect(), [Throttled("Busy.")] * 4
    poll = client._poll

    def throttled(*arguments):
        if refusals:
            raise refusals.pop()
        return poll(*arguments)

    monkeypatch.setattr(client, "_poll", throttled)
    monkeypatch.setattr("sac.client.wait_random", lambda *_: lambda _: 0)
    body = {"code": "import time\ntime.sleep(0.2)", "background": True}
    assert client.submit(body).status == "completed"
