from sac_sdk.filters import Filters, View
from sac_sdk.index import entries
from sac_sdk.index.port import Attachment, Query
from tests.limits.trial import cuts, refuses


def words(n):
    return " ".join(f"w{i}x".translate(str.maketrans("0123456789", "bcdfghjklm")) for i in range(n))


@refuses("sac_sdk.index.MAX_COLLECTION_NAME", opensearch=True)
def name(world, n):
    world.call("POST", "/v1/collections", {"name": "N" * n})


@refuses("sac_sdk.index.MAX_COLLECTIONS")
def collections(world, n):
    names = [f"c{i}" for i in range(n)]
    for name in names:
        world.call("POST", "/v1/collections", {"name": name})
    world.call("POST", "/v1/search", {"query": "otter", "collections": names})


@refuses("sac_sdk.index.MAX_DOCUMENT", quick=200_000)
def document(world, n):
    world.put([{"id": "b", "text": ("otter " * n)[:n]}])


@refuses("sac_sdk.index.MAX_ID", opensearch=True)
def identifier(world, n):
    world.put([{"id": "é" * n, "text": "x"}])
    assert world.collection.fetch(["é" * n])[0]


@refuses("sac_sdk.index.MAX_RECORD", slack=0.001, opensearch=True)
def record(world, n):
    world.put([{"id": "b", "text": "x", "fields": {"note": "x" * n}}])


@refuses("sac_sdk.index.MAX_FIELDS", opensearch=True)
def fields(world, n):
    world.put([{"id": "b", "text": "x", "fields": {f"f{i}": i for i in range(n)}}])


@refuses("sac_sdk.index.MAX_FIELD_NAME", opensearch=True)
def field_name(world, n):
    world.put([{"id": "b", "text": "x", "fields": {"f" * n: 1}}])


@cuts("sac_sdk.index.MAX_COMPARED", opensearch=True)
def compared(world, n):
    world.put([{"id": "b", "text": "x", "fields": {"note": "😀" * n}}])
    return max(len(value or "") for value in world.collection.facets("note", Query()))


@refuses("sac_sdk.index.MAX_K", far=10**12, opensearch=True)
def k(world, n):
    world.collection.search([Query(text="wren", limit=n)])


@refuses("sac_sdk.index.MAX_QUERIES", far=1_000_000, opensearch=True)
def queries(world, n):
    world.collection.search([Query(text="wren", limit=1)] * n)


@refuses("sac_sdk.index.MAX_HITS", opensearch=True)
def hits(world, n):
    sizes = [1000] * (n // 1000) + [1] * (n % 1000)
    world.collection.search([Query(text="wren", limit=size) for size in sizes])


@refuses("sac_sdk.index.MAX_QUERY", opensearch=True)
def phrase(world, n):
    world.client.search("wren", phrase="w" * n)


@refuses("sac_sdk.index.MAX_QUERY_TERMS", opensearch=True)
def terms(world, n):
    world.run(f"search({words(n)!r})\ncount({words(n)!r})")


@refuses("sac_sdk.index.MAX_PHRASE_TERMS", opensearch=True)
def phrase_terms(world, n):
    world.client.search("wren", phrase=words(n))


@refuses("sac_sdk.index.MAX_FILTER_VALUES", opensearch=True)
def values(world, n):
    world.client.search("wren", where={"id": [f"d{i}" for i in range(n)]})


@refuses("sac_sdk.index.MAX_CONDITIONS", opensearch=True)
def conditions(world, n):
    world.client.search("wren", url_prefix=[f"https://a.example/{i}/" for i in range(n)])


@refuses("sac_sdk.index.MAX_FACET_VALUES", quick=50, opensearch=True)
def facet_values(world, n):
    world.put({"id": f"d{i}", "text": "x"} for i in range(n - 1))
    assert len(world.collection.facets("id", Query())) == n


@refuses("sac_sdk.index.MAX_REFERENCES", quick=50, far=1_000_000, opensearch=True)
def references(world, n):
    world.collection.fetch([f"d{i}" for i in range(n)])


@refuses("sac_sdk.index.MAX_ATTACHED_SCAN", quick=20)
def attached_scan(world, n):
    from opensearchpy import OpenSearch, helpers

    world.use_opensearch()
    own = f"{world.fixture('index_prefix')}own{n}"
    world.environment["SAC_INDEX_PREFIX"] += "ours-"
    with OpenSearch(world.fixture("opensearch_url"), timeout=60) as cluster:
        helpers.bulk(cluster, ({"body": "otter"} for _ in range(n)), 5_000, index=own)
        cluster.indices.refresh(index=own)
    world.index.attach("own", Attachment(index=own, text=["body"]))
    assert sum(1 for _ in world.index.open(View("own")).scan(Query())) == n


@refuses("sac_sdk.index.MAX_LONG_MATCHES", lowered=3)
def long_matches(world, n):
    world.use_opensearch()
    world.put({"id": f"d{i}", "text": "otter " * entries.PART} for i in range(n))
    assert world.collection.count(Query(filters=Filters(phrase="otter"))) == n
