"""Each sample was written by the first release, from DOCUMENTS, and must always open.

OpenSearch keeps no source to dump, so its sample is the requests that wrote it.
"""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from opensearchpy import OpenSearch

from sac_sdk.documents import Document
from sac_sdk.errors import NewerFormat
from sac_sdk.filters import Filters, View
from sac_sdk.index.opensearch import OpenSearchIndex
from sac_sdk.index.port import Query
from sac_sdk.index.sqlite import SqliteIndex

FORMATS = Path(__file__).parents[2] / "formats"
DOCUMENTS = [
    Document(
        id="lease",
        url="https://example.org/lease",
        title="Café lease",
        text="Rent in 東京 is due under clause 20.04.",
        published="2024-03-05",
        fields={"code": "007", "rent": 950.5, "signed": True, "ends": "2026-01-31"},
    ),
    Document(id="long", text="word " * 11_000 + "finale"),
]


@pytest.fixture(params=["sqlite", "opensearch"])
def restore(request, tmp_path):
    """Gives the index that holds the sample, which claims to be of the given format."""

    def sqlite(format):
        path = tmp_path / "index.db"
        path.write_bytes(gzip.decompress((FORMATS / "index-1.sqlite.gz").read_bytes()))
        with closing(sqlite3.connect(path)) as database:
            database.execute(f"PRAGMA user_version = {format}")
        return SqliteIndex(path)

    def opensearch(format):
        url, prefix = map(request.getfixturevalue, ("opensearch_url", "index_prefix"))
        sample = json.loads(gzip.decompress((FORMATS / "index-1.opensearch.json.gz").read_bytes()))
        lines = sample["bulk"].replace(r"\"format\":1", rf"\"format\":{format}")
        with OpenSearch(url, timeout=60) as client:
            definition = sample["definition"] | {"aliases": {f"{prefix}c": {}}}
            client.indices.create(index=f"{prefix}c.data", body=definition)
            assert not client.bulk(index=f"{prefix}c", body=lines, refresh=True)["errors"]
        return OpenSearchIndex(url, prefix=prefix, timeout=60)

    return {"sqlite": sqlite, "opensearch": opensearch}[request.param]


def test_the_first_format_is_searched_and_written_to(restore, embedder):
    index = restore(1)
    collection = index.open(View("c"))

    def first(**query):
        return collection.search([Query(**query)])[0][0]["id"]

    assert [first(text=text) for text in ("cafe", "東京", "20.04")] == ["lease"] * 3
    assert first(text="finale") == "long"
    assert first(vector=embedder.vector("rent clause")) == "lease"
    where = {"code": "007", "rent": {"gt": 950}, "signed": True, "ends": {"gte": "2026"}}
    filters = Filters(site=["example.org"], after="2024-03", where=where)
    assert collection.count(Query(filters=filters)) == 1
    assert collection.fetch(["long"])[0]["text"] == DOCUMENTS[1].text
    written = index.put("c", [*DOCUMENTS, Document(id="new", text="More.")], embedder)
    assert (written.unchanged, written.added) == (2, 1)


def test_the_second_format_keeps_its_language(tmp_path):
    path = tmp_path / "index.db"
    path.write_bytes(gzip.decompress((FORMATS / "index-2.sqlite.gz").read_bytes()))
    collection = SqliteIndex(path).open(View("c"))
    assert (collection.info().language, collection.count(Query(text="Vertrag"))) == ("german", 1)


def test_a_newer_format_is_neither_read_nor_written_to(restore):
    index = restore(3)
    with pytest.raises(NewerFormat):
        index.open(View("c"))
    with pytest.raises(NewerFormat):
        index.put("c", DOCUMENTS)
