import hashlib
import math
import threading
import uuid
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from opensearchpy import OpenSearch

from sac_sdk.index.analysis import terms
from sac_sdk.index.opensearch import OpenSearchIndex
from sac_sdk.index.sqlite import SqliteIndex


@pytest.fixture(scope="module")
def cluster(opensearch_url):
    """A bare client, and a prefix under which all that the module makes is removed."""
    with OpenSearch(opensearch_url, timeout=60) as client:
        client.prefix = f"t{uuid.uuid4().hex[:10]}-"
        yield client
        client.indices.delete(index=f"{client.prefix}*")


@pytest.fixture(scope="module", params=["sqlite", "opensearch"])
def shared_index(request, tmp_path_factory):
    """One index for a module, as making a collection in OpenSearch is the slow part of a test."""
    if request.param == "sqlite":
        return SqliteIndex(tmp_path_factory.mktemp("index") / "index.db")
    url, cluster = map(request.getfixturevalue, ("opensearch_url", "cluster"))
    return OpenSearchIndex(url, prefix=f"{cluster.prefix}sac-", timeout=60)


class WordEmbedder:
    """Texts are near when they share words."""

    def __init__(self, name="words"):
        self.name, self.texts = name, []

    def embed(self, texts):
        self.texts += texts
        return [self.vector(text) for text in texts]

    def vector(self, text):
        vector = [0.0] * 32
        for term in set(terms(text)) or {""}:
            for at, byte in enumerate(hashlib.sha256(term.encode()).digest()):
                vector[at] += byte - 127.5
        return [number / math.hypot(*vector) for number in vector]


@pytest.fixture
def embedder():
    return WordEmbedder()


class Relay(BaseHTTPRequestHandler):
    def relay(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append(self)
        status, reply = self.server.hook(self) or (None, None)
        if status:
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

    def forward(self):
        connection = HTTPConnection(self.server.upstream)
        connection.request(self.command, self.path, self.body, {"content-type": "application/json"})
        reply = connection.getresponse()
        try:
            return reply.status, reply.read()
        finally:
            connection.close()

    def log_message(self, *_):
        pass

    do_GET = do_POST = do_PUT = do_DELETE = relay


@pytest.fixture
def proxy(opensearch_url, monkeypatch):
    """Stands before OpenSearch. `hook(request)` gives (status, body), or None to hang up."""
    for module in ("cluster", "opensearch_writer", "opensearch_reader"):
        monkeypatch.setattr(f"sac_sdk.index.opensearch.{module}.PAUSES", (0.01, 0.01))
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        server.upstream, server.requests = urlsplit(opensearch_url).netloc, []
        server.hook = Relay.forward
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
