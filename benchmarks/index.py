"""The index against bare OpenSearch, from inside a program; and how far exact vectors go.

python -m benchmarks.index [speed] [vectors]; with neither, it is `speed`.
"""

import math
import random
import sys
import tempfile
import tracemalloc
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from opensearchpy import OpenSearch, helpers

from benchmarks.measure import compare, data, documents, medians, opensearch, report
from sac_sandbox.local import LocalSandbox
from sac_sandbox.port import Finished, Setting, Start
from sac_sdk.documents import Document
from sac_sdk.filters import Filters, View
from sac_sdk.index.opensearch import OpenSearchIndex
from sac_sdk.index.port import Index, Query
from sac_sdk.index.sqlite import SqliteIndex

PREFIX = f"bench{uuid.uuid4().hex[:8]}-"
BARE = f"{PREFIX}bare"
BARE_MAPPING = {
    "properties": {
        **{field: {"type": "keyword"} for field in ("id", "url")},
        **{field: {"type": "text", "analyzer": "english"} for field in ("title", "text")},
        "published": {"type": "date"},
    }
}
DIMENSIONS = 384


@contextmanager
def indexes(url: str) -> Iterator[dict[str, Index]]:
    with tempfile.TemporaryDirectory() as folder, OpenSearch(url, timeout=300) as client:
        try:
            yield {
                "OpenSearch": OpenSearchIndex(url, prefix=PREFIX, timeout=300),
                "SQLite": SqliteIndex(Path(folder) / "index.db"),
            }
        finally:
            client.indices.delete(index=f"{PREFIX}*")


def program(sandbox: LocalSandbox, code: str, prints: object) -> None:
    outcome = sandbox.run(Setting(view=View("c"), seconds=300, index_calls=1_000), Start(code))
    if not isinstance(outcome.end, Finished) or str(prints) not in outcome.output.split():
        raise SystemExit(f"The program should have printed {prints}: {outcome}")


def bare_searches(client: OpenSearch, queries: list[str]) -> int:
    lines: list[object] = []
    for query in queries:
        search = {
            "query": {"multi_match": {"query": query, "fields": ["title", "text"]}},
            "_source": {"excludes": ["text"]},
            "highlight": {"fields": {"text": {"fragment_size": 240, "number_of_fragments": 1}}},
            "track_total_hits": False,
        }
        lines += [{}, search]
    return sum(len(r["hits"]["hits"]) for r in client.msearch(index=BARE, body=lines)["responses"])


def bare_read(client: OpenSearch) -> int:
    """The same documents in the same order, a thousand at a time."""
    query = {"bool": {"must_not": {"prefix": {"url": "https://copy"}}}}
    body: dict[str, Any] = {
        "query": query,
        "size": 1_000,
        "sort": ["id"],
        "track_total_hits": False,
    }
    found = []
    while hits := client.search(index=BARE, body=body)["hits"]["hits"]:
        found += [hit["_source"] for hit in hits]
        body["search_after"] = hits[-1]["sort"]
    return len(found)


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def speed(url: str) -> None:
    titles = [document.title for document in documents("advisories")]
    queries = [" ".join(title.split()[:8]) for title in random.Random(0).sample(titles, 100)]
    searching = f"print(sum(len(hits) for hits in search_many({queries!r})))"
    copies = [f"copy{n}.example" for n in range(1, 10)]
    scanning = f"print(len(scan(exclude_site={copies!r})))"
    narrow = Query(filters=Filters(exclude_site=copies, after="2024-06", before="2024-07"))
    first: dict[str, list[float]] = {}
    with indexes(url) as both, OpenSearch(url, timeout=300) as client:
        client.indices.create(index=BARE, body={"mappings": BARE_MAPPING})
        for times, held in ((1, 0), (10, len(titles))):

            def more(times: int = times, held: int = held) -> Iterator[Document]:
                return islice(documents("advisories", times), held, None)

            helpers.bulk(client, map(msgspec.to_builtins, more()), index=BARE)
            for index in both.values():
                index.put("c", more())
            client.indices.forcemerge(index=f"{PREFIX}*", max_num_segments=1, request_timeout=900)
            client.indices.refresh(index=f"{PREFIX}*")
            size = f"{len(titles) * times:,} documents"
            sandbox = LocalSandbox(both["OpenSearch"])
            hits = both["OpenSearch"].open(View("c")).search([Query(text=q) for q in queries])
            compare(
                f"100 searches in a program, {size}",
                partial(program, sandbox, searching, sum(map(len, hits))),
                partial(bare_searches, client, queries),
                baseline_name="bare _msearch",
                at_most=1.2,
                warm_up=3,
            )
            compare(
                f"Scan of {len(titles):,} into a program, {size}",
                partial(program, sandbox, scanning, len(titles)),
                partial(bare_read, client),
                baseline_name="bare paged read",
                at_most=1.5,
                warm_up=3,
            )
            for name, index in both.items():

                def read(index: Index = index) -> int:
                    return len(list(index.open(View("c")).scan(narrow)))

                figures = [medians(read)[0] * 1e3, peak_megabytes(read)]
                if earlier := first.get(name):
                    for unit, now, then in zip(("ms", "MB"), figures, earlier, strict=True):
                        what = f"{name}, scan of one month's {read()}, {size}"
                        report(what, now, then, unit=unit, baseline_name="at a tenth the size")
                first[name] = figures


class Scattered:
    """Random vectors cost the same to score as a model's."""

    name = "random"

    def __init__(self) -> None:
        rng = random.Random(0)
        drawn = [[rng.gauss() for _ in range(DIMENSIONS)] for _ in range(500)]
        self.pool = [[x / norm for x in v] for v in drawn if (norm := math.hypot(*v))]

    def embed(self, texts: list[str]) -> list[list[float]]:
        return [self.pool[hash(text) % len(self.pool)] for text in texts]


def vectors(url: str) -> None:
    embedder = Scattered()
    with indexes(url) as both:
        for name, index in both.items():
            for held, size in ((0, 10_000), (10_000, 100_000)):
                made = (Document(id=str(n), text=f"passage {n}") for n in range(held, size))
                index.put("c", made, embedder)
                collection = index.open(View("c"))
                compare(
                    f"{name}, exact search of {size:,} vectors of {DIMENSIONS}",
                    partial(collection.search, [Query(vector=embedder.pool[0])]),
                    partial(collection.search, [Query(text="passage")]),
                    baseline_name="a word that all have",
                    rounds=5,
                )


if __name__ == "__main__":
    data("advisories/corpus.jsonl.gz")
    with opensearch() as address:
        for part in (speed, vectors):
            if part.__name__ in (sys.argv[1:] or ["speed"]):
                part(address)
