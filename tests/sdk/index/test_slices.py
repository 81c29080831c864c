"""Slices give each document exactly once, on every kind of index, while others write."""

from itertools import islice

import pytest
from msgspec.structs import replace

from sac_sdk.documents import Document
from sac_sdk.filters import Filters, View
from sac_sdk.index.port import Attachment, Query
from sac_sdk.index.sqlite import SqliteIndex

IDS = [f"{letter}{n}" for letter in ("a", "Z", "é", "\uff5e", "😀") for n in range(40)]


def team(id):
    return "blue" if id.endswith("7") else "red"


@pytest.fixture(params=["sqlite", "opensearch", "attached"])
def writable(request, tmp_path):
    """An index with the collection `c`, and functions that put and delete its documents."""
    if request.param == "sqlite":
        index = SqliteIndex(tmp_path / "index.db")
    else:
        index = request.getfixturevalue("opensearch_index")
    if request.param != "attached":

        def put(ids, text):
            index.put("c", [Document(id=id, text=text, fields={"team": team(id)}) for id in ids])

        put(IDS, "wren first")
        return index, put, lambda ids: index.delete("c", ids)

    cluster = request.getfixturevalue("cluster")
    name = f"{cluster.prefix}theirs"
    cluster.indices.create(index=name, body={"settings": {"number_of_shards": 3}})

    def put(ids, text):
        pairs = [({"index": {"_id": id}}, {"body": text, "team": team(id)}) for id in ids]
        cluster.bulk(index=name, body=[line for pair in pairs for line in pair], refresh=True)

    def delete(ids):
        cluster.bulk(index=name, body=[{"delete": {"_id": id}} for id in ids], refresh=True)

    put(IDS, "wren first")
    index.attach("c", Attachment(index=name, text=["body"]))
    return index, put, delete


def test_each_match_in_scope_is_read_once_though_reading_stops_and_others_write(writable):
    index, put, delete = writable
    collection = index.open(View("c", [Filters(where={"team": "red"})]))
    query, seen = Query(text="wren"), []
    slices = collection.slices(query, 40)
    assert len(slices) == 5
    gone = IDS[::9]
    for n, slice_ in enumerate(slices):
        begun = list(islice(collection.read(query, slice_), 15))
        put([id for id in IDS if id not in gone] + [f"a{n}new"], f"wren edit{n}")
        delete(gone[n::5])
        own = [*begun, *collection.read(query, replace(slice_, after=begun[-1]["id"]))]
        assert [one["id"] for one in own] == sorted(one["id"] for one in own)
        assert 10 < len(own) < 80
        seen += [one["id"] for one in own]
    assert len(seen) == len(set(seen))
    lasting = {id for id in seen if id not in gone and not id.endswith("new")}
    assert lasting == {id for id in IDS if team(id) == "red" and id not in gone}
