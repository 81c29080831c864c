"""Several collections are read as one that held all their documents would be, on both indexes."""

import random

import pytest

from sac_sdk.documents import Document
from sac_sdk.errors import Invalid, NotFound
from sac_sdk.filters import Filters, View, parse_call_filters
from sac_sdk.index.opening import open_view
from sac_sdk.index.port import Query

EVERYTHING = [Filters(where={"kept": True})]  # a scope, so that both sides use the same BM25


def document(name, n, chance):
    words = chance.choices(
        ["river", "bank", "reed", "mud", "boat", "weir"], k=chance.randint(3, 30)
    )
    # Every document of the small one is about otters, and few of the large one's mention them.
    words += ["otter"] * (3 if name == "small" else n % 10 == 0)
    fields = {"kept": True, "tags": chance.sample("abc", 2)}
    fields |= {"size": chance.randint(0, 9)} if n % 3 else {}
    fields |= {"depth": n % 4} if name == "large" else {}
    published = f"202{n % 4}-0{1 + n % 9}-01" if n % 5 else None
    url = f"https://{'ab'[n % 2]}.example/{n}"
    return Document(id=f"{n:02}", url=url, text=" ".join(words), published=published, fields=fields)


@pytest.fixture
def pair(index):
    """The two collections together, and one that holds the same."""
    chance = random.Random(1)
    for name, size in (("large", 60), ("small", 4)):
        documents = [document(name, n, chance) for n in range(size)]
        index.put(name, documents)
        for one in documents:
            one.id = f"{name}:{one.id}"
        index.put("whole", documents)
    return (open_view(index, View.of(n, EVERYTHING)) for n in (["small", "large"], ["whole"]))


def ids(records):
    return [record["id"] for record in records]


def test_scans_counts_facets_and_ranks_are_those_of_one_collection_that_held_them_all(pair):
    several, whole = pair
    wheres = [{}, {"depth": 1}, {"depth": None}, {"depth": [2, None]}, {"size": {"gte": 5}}]
    for filters in [Filters(site="a.example"), *(Filters(where=where) for where in wheres)]:
        query = Query(filters=filters)
        assert several.count(query) == whole.count(query) > 0
        for field in ("site", "depth", "tags", "id", "published", "published:month"):
            assert [*several.facets(field, query).items()] == [*whole.facets(field, query).items()]
    for sort in (None, "size", "-size", "depth", "-depth", "-published", "tags", "-tags", "-id"):
        for limit in (None, 7):
            query = Query(sort=sort, limit=limit)
            assert ids(several.scan(query)) == ids(whole.scan(query)), sort
    queries = [Query(text=text) for text in ("otter", "otter weir", "mud boat reed")]
    queries += [
        Query(text="otter", sort="-size"),
        Query(text="otter", filters=Filters(after="2022")),
    ]
    for ours, theirs in zip(several.search(queries), whole.search(queries), strict=True):
        assert [hit["score"] for hit in ours] == pytest.approx([hit["score"] for hit in theirs])
        assert ids(ours) == ids(theirs)
    best = several.search([Query(text="otter", limit=3)])[0]
    assert {hit["collection"] for hit in best} == {"small"}


def test_a_call_narrows_by_collection_or_by_an_id_or_url_that_names_one(pair):
    several, _ = pair

    def found(**filters):
        return ids(several.scan(Query(filters=parse_call_filters(filters))))

    assert found(collection="small", site="a.example") == ["small:00", "small:02"]
    assert found(where={"id": "01"}) == ["large:01", "small:01"]
    assert found(where={"id": ["small:01", "large:02"]}) == ["large:02", "small:01"]
    assert found(url_prefix="small:https://b.example/") == ["small:01", "small:03"]
    assert several.facets("collection", Query()) == {"large": 60, "small": 4}
    fetched = several.fetch(["small:01", "large:https://b.example/1", "small:50", "whole:01"])
    assert [one and one["id"] for one in fetched] == ["small:01", "large:01", None, None]
    with pytest.raises(Invalid, match=r"'whole' was not named .* only: large, small\."):
        found(collection=["small", "whole"])
    with pytest.raises(Invalid, match=r"No field 'colour' in collections large, small.*depth"):
        found(where={"colour": "red"})


def test_a_field_may_have_another_type_in_each(sqlite_index):
    for name, value in (("a", 7), ("b", "seven"), ("c", "2024-07-07")):
        sqlite_index.put(name, [Document(id="1", text="otter", fields={"version": value})])
    several = open_view(sqlite_index, View.of("abc", []))
    for wanted, found in (("seven", "b"), (["seven", 7], "ab"), ({"gte": 5}, "a")):
        query = Query(filters=Filters(where={"version": wanted}))
        assert ids(several.scan(query)) == [f"{name}:1" for name in found]
    assert len(list(several.scan(Query(sort="-version")))) == 3


def test_a_scope_holds_in_each_and_its_ids_never_name_a_collection(index):
    for name in ("a", "file"):
        records = [Document(id=id, url=f"file:///{id}", text="otter") for id in ("1", "a:1")]
        index.put(name, records)
    several = open_view(index, View.of(["a", "file"], [Filters(where={"id": "a:1"})]))
    assert ids(several.scan(Query())) == ["a:a:1", "file:a:1"]
    fetched = several.fetch(["a:1", "file:1", "file:///a:1", "file:file:///a:1"])
    assert [one and one["id"] for one in fetched] == [None, None, "a:a:1", "file:a:1"]
    with pytest.raises(NotFound, match='no collection "typo"'):
        open_view(index, View.of(["a", "typo"], []))
