"""What is particular to OpenSearch: its failures, its credentials and the URLs that are used."""

import base64
import json
import re
import ssl
import subprocess
import sys
import time

import pytest

from infra.opensearch import free_port
from sac import Client
from sac_sdk.documents import Document
from sac_sdk.errors import Forbidden, Invalid, Throttled, TooLarge, Unavailable
from sac_sdk.filters import Filters, View
from sac_sdk.index.entries import PART
from sac_sdk.index.opensearch import OpenSearchIndex, handle, opensearch_reader, opensearch_writer
from sac_sdk.index.port import Query, Written
from sac_sdk.index.settings import IndexSettings, index_from


def long(word):
    return Document(id="a", text=f"{word}start{' ' * PART * 2}{word}end")


@pytest.fixture
def proxied(proxy, cluster):
    index = OpenSearchIndex(proxy.url, prefix=cluster.prefix, timeout=60)
    index.put("c", [Document(id="a", text="word")])
    return index


def from_environment(**environ):
    return index_from(IndexSettings.from_environment(environ))


def entries(cluster):
    cluster.indices.refresh(index=f"{cluster.prefix}c")
    return cluster.count(index=f"{cluster.prefix}c")["count"] - 1  # less its settings


def test_reading_uses_one_url_and_many_searches_are_one_round_trip(proxied, proxy, cluster):
    proxy.requests.clear()
    collection = proxied.open(View("c"))
    assert len(collection.search([Query(text="word")] * 100)) == 100
    assert len(proxy.requests) == 2
    collection.info(), collection.fetch(["a"]), collection.facets("site", Query())
    assert len(list(collection.scan(Query()))) == 1
    assert {(r.command, r.path) for r in proxy.requests} == {
        ("POST", f"/{cluster.prefix}c/_msearch")
    }
    assert not any(cluster.prefix.encode() in request.body for request in proxy.requests)


@pytest.mark.parametrize(
    ("spoilt", "error", "message"),
    [
        ({"timed_out": True}, Unavailable, "timed out"),
        ({"_shards": {"total": 2, "successful": 1, "failed": 1}}, Unavailable, "1 of 2 shards"),
        ({"_shards": {"total": 2, "successful": 1, "failed": 0}}, Unavailable, "1 of 2 shards"),
        ({"status": 429, "error": {"type": "rejected"}}, Throttled, "too busy"),
    ],
)
def test_a_partial_reply_is_an_error_and_never_no_results(proxied, proxy, spoilt, error, message):
    collection = proxied.open(View("c"))

    def spoil(request):
        status, body = request.forward()
        replies = [reply | spoilt for reply in json.loads(body)["responses"]]
        return status, json.dumps({"responses": replies}).encode()

    proxy.hook = spoil
    for read in (
        collection.count,
        lambda q: collection.search([q]),
        lambda q: [*collection.scan(q)],
    ):
        with pytest.raises(error, match=message):
            read(Query(text="word"))


@pytest.mark.parametrize(
    ("hook", "error", "message"),
    [
        (lambda _: (401, b"Unauthorized"), Forbidden, "user and password"),
        (lambda _: (200, b"<html>"), Unavailable, "is not OpenSearch"),
        (lambda _: time.sleep(0.3), Unavailable, "timed out after 0.1 seconds"),
        (lambda _: None, Unavailable, "cannot be reached"),
    ],
)
def test_a_failed_request_names_its_cause_and_not_the_password(proxy, hook, error, message):
    proxy.hook = hook
    url = proxy.url.replace("//", "//me:s%40cret@")
    timeout = "0.1" if "timed" in message else "30"
    with pytest.raises(error, match=message) as raised:
        from_environment(SAC_INDEX_URL=url, SAC_INDEX_TIMEOUT=timeout).names()
    assert "cret" not in str(raised.value)
    login = base64.b64encode(b"me:s@cret").decode()
    assert proxy.requests[0].headers["authorization"] == f"Basic {login}"


def test_a_cluster_with_no_room_for_another_collection_says_so(proxied, proxy):
    reason = (  # as OpenSearch 3.5 words it
        "Validation Failed: 1: this action would add [1] total LOCAL_ONLY shards, but this "
        "cluster currently has [1000]/[1000] maximum LOCAL_ONLY shards open;"
    )
    full = json.dumps({"error": {"type": "validation_exception", "reason": reason}}).encode()
    proxy.hook = lambda request: (400, full) if request.command == "PUT" else request.forward()
    with pytest.raises(TooLarge, match="Delete a collection, add a node"):
        proxied.put("another", [Document(id="a", text="word")])


def test_requests_are_signed_for_aws(proxy):
    proxy.hook = lambda _: (403, b"{}")
    with pytest.raises(Forbidden):
        from_environment(
            SAC_INDEX_URL=proxy.url, SAC_INDEX_AUTH="sigv4", AWS_REGION="eu-west-1"
        ).names()
    signed = proxy.requests[0].headers["authorization"]
    assert re.match(r"AWS4-HMAC-SHA256 Credential=testing/\d+/eu-west-1/es/aws4_request", signed)


def test_a_private_ca_is_trusted_only_when_it_is_named(proxy, tmp_path, index_prefix):
    key, certificate = tmp_path / "key.pem", tmp_path / "ca.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -days 2 -addext"
    subprocess.run(
        [*make.split(), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
    environ = {
        "SAC_INDEX_URL": proxy.url.replace("http", "https"),
        "SAC_INDEX_PREFIX": index_prefix,
    }
    with pytest.raises(Unavailable, match="set SAC_INDEX_CA"):
        from_environment(**environ).names()
    assert from_environment(**environ, SAC_INDEX_CA=str(certificate)).names() == []


@pytest.mark.parametrize(
    "wrong",
    [
        {"SAC_INDEX_URL": "ftp://127.0.0.1"},
        {"SAC_INDEX_URL": "http://127.0.0.1:port"},
        {"SAC_INDEX_CA": "absent.pem"},
        {"SAC_INDEX_AUTH": "magic"},
        {"SAC_INDEX_PREFIX": "*"},
        {"SAC_INDEX_TIMEOUT": "soon"},
    ],
    ids=str,
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(Invalid, match=next(iter(wrong))):
        from_environment(**{"SAC_INDEX_URL": f"http://127.0.0.1:{free_port()}", **wrong})


def test_the_embedded_index_loads_no_heavy_library(tmp_path):
    program = (
        "import sys; from sac_sdk.index.settings import *;"
        f"index_from(IndexSettings.from_environment({{'SAC_HOME': {str(tmp_path)!r}}})).names();"
        "print({'opensearchpy', 'numpy', 'botocore'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
    assert (tmp_path / "index.db").exists()


@pytest.mark.parametrize(("writes", "survivor"), [(0, "old"), (1, "old"), (2, "new")])
def test_a_writer_cut_off_after_any_write_leaves_one_whole_document(
    proxied, proxy, cluster, writes, survivor
):
    proxied.put("c", [long("old")])
    left = iter(range(writes))
    proxy.hook = lambda r: None if "_bulk" in r.path and next(left, None) is None else r.forward()
    with pytest.raises(Unavailable):
        proxied.put("c", [long("new")])
    proxy.hook = lambda request: request.forward()

    collection = proxied.open(View("c"))
    assert [record["text"] for record in collection.scan(Query())] == [long(survivor).text]
    for word in ("old", "new"):
        query = Query(text=f"{word}end")
        assert collection.count(query) == len(collection.search([query])[0]) == (word == survivor)
    assert len(collection.search([Query(text="oldend newend", limit=1)])[0]) == 1
    opensearch_writer.OpenSearchWriter(proxied._handle("c")).sweep(before="now")
    assert entries(cluster) == 3
    proxied.delete("c", ["a"])
    assert entries(cluster) == 0


@pytest.fixture
def small_pages(monkeypatch):
    for name in ("FIRST_PAGE", "_LARGEST_PAGE", "_ONE_REPLY"):
        monkeypatch.setattr(handle, name, 12 if name == "_ONE_REPLY" else 3)
    monkeypatch.setattr(opensearch_reader, "FIRST_PAGE", 3)


@pytest.mark.parametrize(("sort", "limit"), [("n", None), ("-n", None), ("n", 12), ("n", 50)])
def test_a_sorted_scan_gives_each_document_once_while_they_are_edited(
    proxy, cluster, opensearch_url, small_pages, sort, limit
):
    def numbered(sign):
        return [Document(id=f"d{n:02}", text="x", fields={"n": sign * n}) for n in range(12)]

    writer = OpenSearchIndex(opensearch_url, prefix=cluster.prefix, timeout=60)
    writer.put("edited", numbered(1))
    collection = OpenSearchIndex(proxy.url, prefix=cluster.prefix).open(View("edited"))
    signs = iter([-1, 2, -2])

    def edit(request):
        reply = request.forward()
        if b'"sort"' in request.body and (sign := next(signs, None)):
            writer.put("edited", numbered(sign))
        return reply

    proxy.hook = edit
    found = [record["id"] for record in collection.scan(Query(sort=sort, limit=limit))]
    assert sorted(found) == [document.id for document in numbered(1)]


def test_a_scan_of_many_pages_is_in_the_embedded_indexs_order(proxied, sqlite_index, small_pages):
    documents = [
        Document(
            id=f"d{n:02}",
            text="x",
            published=[None, "2024-01-01", "1960-05-05"][n % 3],
            fields=[{}, {"n": [n, -2.5], "k": "é"}, {"n": 10, "k": "😀"}, {"k": ["\uffe5", "a"]}][
                n % 4
            ],
        )
        for n in range(14)
    ]
    for index in (proxied, sqlite_index):
        index.put("ordered", documents)
    for field in ("n", "k", "published", "id"):
        for query in (
            Query(sort=field),
            Query(sort=f"-{field}", limit=13),
            Query(sort=field, limit=7),
        ):
            ours, theirs = (i.open(View("ordered")).scan(query) for i in (proxied, sqlite_index))
            assert [one["id"] for one in ours] == [one["id"] for one in theirs], query


def test_a_write_whose_reply_is_lost_is_done_once(proxied, proxy, cluster):
    seen = set()

    def lose_first_reply(request):
        reply = request.forward()
        if "_bulk" not in request.path or request.body in seen:
            return reply
        return seen.add(request.body)

    proxy.hook = lose_first_reply
    assert proxied.put("c", [long("new")]) == Written(changed=1)
    assert proxied.open(View("c")).fetch(["a"])[0]["text"] == long("new").text
    proxied.put("c", [Document(id="a", text="shrunk")])
    assert entries(cluster) == 1


def test_a_bulk_request_stays_under_its_size_and_rejected_items_are_sent_again(
    proxied, proxy, monkeypatch
):
    monkeypatch.setattr(opensearch_writer, "BULK_BYTES", 3 * PART // 2)
    busy = [{"items": [{"create": {"status": 429, "error": {"type": "rejected"}}}]}]
    proxy.hook = lambda r: (
        (200, json.dumps(busy.pop()).encode()) if "_bulk" in r.path and busy else r.forward()
    )
    document = Document(id="a", text=" " * PART * 4)
    proxied.put("c", [document])
    assert max(len(request.body) for request in proxy.requests) <= opensearch_writer.BULK_BYTES
    assert (busy, proxied.open(View("c")).fetch(["a"])[0]["text"]) == ([], document.text)


def test_too_many_long_documents_with_a_word_are_refused(proxied, monkeypatch):
    proxied.put("c", [long("a")])
    monkeypatch.setattr(opensearch_reader, "MAX_LONG_MATCHES", 0)
    with pytest.raises(TooLarge, match="long documents"):
        proxied.open(View("c")).count(Query(filters=Filters(phrase="aend")))


@pytest.mark.parametrize("refused", ["auto_expand_replicas", "refresh_interval"])
def test_a_setting_that_the_domain_refuses_is_left_to_the_domain(proxy, index_prefix, refused):
    error = b'{"error": {"type": "illegal_argument_exception"}}'
    proxy.hook = lambda r: (400, error) if refused.encode() in r.body else r.forward()
    index = OpenSearchIndex(proxy.url, prefix=index_prefix, timeout=60)
    assert index.put("c", [Document(id="a", text="word")]) == Written(added=1)


def test_a_server_with_no_term_frequencies_is_refused_and_left_as_it_was(proxy, index_prefix):
    def as_before_2_10(request):
        request.body = request.body.replace(b"termFreq", b"unknownCall")
        status, reply = request.forward()
        return status, reply.replace(b"unknownCall", b"termFreq")

    proxy.hook = as_before_2_10
    index = OpenSearchIndex(proxy.url, prefix=index_prefix, timeout=60)
    with pytest.raises(Invalid, match=r"needs OpenSearch 2\.10 or later"):
        index.put("c", [Document(id="a", text="word")])
    assert index.names() == []


@pytest.mark.parametrize("host", ["c1.us-east-1.aoss.amazonaws.com", "c1.aoss.us-east-1.on.aws"])
def test_serverless_is_refused_by_name_before_any_request(host):
    with pytest.raises(Invalid, match="OpenSearch Serverless is not supported"):
        OpenSearchIndex(f"https://{host}")


def test_an_ingest_refreshes_at_its_end_or_else_the_next_one_does(
    proxy, cluster, tmp_path, monkeypatch
):
    monkeypatch.setattr("sac_ingest.sources.batching.BATCH_DOCUMENTS", 1)
    folder = tmp_path / "notes"
    folder.mkdir()
    for n in range(8):
        (folder / f"{n}.md").write_text(f"Note {n}")

    def interrupt(now):
        if now.file.endswith("7.md"):
            raise KeyboardInterrupt

    environ = {"SAC_INDEX_URL": proxy.url, "SAC_INDEX_PREFIX": cluster.prefix}
    with Client(home=tmp_path / "home", environ=environ) as client:
        with pytest.raises(KeyboardInterrupt):
            client.ingest(folder, watch=interrupt)
        summary = client.ingest(folder)
        assert summary.files_unchanged >= 3 and summary.documents == client.count() == 8
    assert sum(request.path.endswith("_refresh") for request in proxy.requests) <= 4
