"""One collection's index in a cluster."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice

from sac_sdk.errors import NotFound
from sac_sdk.filters import check_collection
from sac_sdk.index.opensearch import dsl, layout
from sac_sdk.index.opensearch.cluster import Cluster, Json, path_of
from sac_sdk.index.opensearch.heads import Head, Replies
from sac_sdk.index.view import no_collection

FIRST_PAGE, _LARGEST_PAGE = 1_000, 5_000
_ONE_REPLY = 10_000  # OpenSearch's `max_result_window`
_PAGE_CHARACTERS = 8_000_000
_AT_ONCE = 2
_BY_ID = [{"id": "asc"}]


class Handle:
    def __init__(self, cluster: Cluster, prefix: str, name: str) -> None:
        self.cluster, self.name = cluster, check_collection(name)
        # Writes require the alias, so that one which follows a drop makes no unmapped index.
        self.alias = prefix + layout.escaped(name)
        self.index = f"{self.alias}.data"

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except NotFound:
            raise no_collection(self.name) from None

    def search(self, *bodies: Json, shape: object = Json) -> list[Json]:
        with self._named():
            return self.cluster.search(self.alias, list(bodies), shape) if bodies else []

    def post(self, action: str, body: object = None) -> Json:
        with self._named():
            return self.cluster.request("POST", path_of(self.alias, action), body)

    def refresh(self) -> None:
        if self.post("_refresh")["_shards"]["failed"]:
            raise self.cluster.failure(503, {"type": "a shard did not refresh"})

    def drop(self) -> None:
        with self._named():
            self.cluster.request("DELETE", path_of(self.index))

    def pages(
        self, query: Json, sort: list[Json], fields: list[str], limit: int | None = None
    ) -> Iterator[list[Json]]:
        """Every hit. No search context is held, so none can expire or be left behind."""
        stored = fields or "_none_"  # an empty list would still unpack each hit, for its _id
        body = {"query": query, "sort": sort, "stored_fields": stored, "track_total_hits": False}
        size, left = FIRST_PAGE, limit or 2**63
        while left:
            size = min(size, left)
            hits = self.search({**body, "size": size})[0]["hits"]["hits"]
            yield hits
            if len(hits) < size:
                return
            left -= size
            body["search_after"] = hits[-1]["sort"]
            characters = sum(len(v[0]) for hit in hits for v in hit.get("fields", {}).values())
            size = max(1, min(_LARGEST_PAGE, size * _PAGE_CHARACTERS // (characters + 1)))

    def ids(self, query: Json, order: Json | None, limit: int | None) -> Iterator[str]:
        """Each match once, in the order of a field and then of the ids, even if it is edited."""
        if not order:
            return (hit["sort"][0] for hits in self.pages(query, _BY_ID, [], limit) for hit in hits)
        if limit and limit <= _ONE_REPLY:
            body = {"query": query, "sort": [order, *_BY_ID], "stored_fields": "_none_"}
            (reply,) = self.search(body | {"size": limit, "track_total_hits": False})
            return (hit["sort"][1] for hit in reply["hits"]["hits"])
        # An edit can move a document from one page to another, except in the order of the ids.
        pages = self.pages(query, [*_BY_ID, order], [])
        values = dict(hit["sort"] for hits in pages for hit in hits)
        (how,) = order.values()
        compared = float if how["unmapped_type"] == "double" else lambda value: value  # "Infinity"
        ranked = [id for id, value in values.items() if value is not None]
        ranked.sort(key=lambda id: compared(values[id]), reverse=how["order"] == "desc")
        return islice(chain(ranked, (id for id, value in values.items() if value is None)), limit)

    def pages_of(self, ids: Iterator[str], query: Json, fields: list[str]) -> Iterator[list[Head]]:
        """Those that still match, in the order given. Several pages are read at once."""

        def read(some: list[str]) -> list[Head]:
            among = dsl.all_of([query, {"terms": {"id": some}}])
            body = {"query": among, "size": len(some), "stored_fields": fields, "sort": _BY_ID}
            (reply,) = self.search(body | {"track_total_hits": False}, shape=Replies)
            heads = {hit.sort.value: hit.fields for hit in reply["hits"]["hits"]}
            return [heads[id] for id in some if id in heads]

        reading: deque[Future[list[Head]]] = deque()
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            while some := list(islice(ids, FIRST_PAGE)):
                reading.append(pool.submit(read, some))
                if len(reading) > _AT_ONCE:
                    yield reading.popleft().result()
            while reading:
                yield reading.popleft().result()
