"""Keyword search over SciFact, whole and split into a large collection and a small one.

The small one has the abstracts with one word in their title, so that it has a subject of its own.
"""

import json
import tempfile
import time
import uuid
from itertools import chain, zip_longest
from pathlib import Path

from benchmarks.measure import data, documents, opensearch
from benchmarks.relevance import ndcg
from sac_sdk.documents import Record
from sac_sdk.filters import View
from sac_sdk.index.opening import open_view
from sac_sdk.index.opensearch import OpenSearchIndex
from sac_sdk.index.port import Index, Query
from sac_sdk.index.sqlite import SqliteIndex

SUBJECT = "cancer"


def measure(kind: str, index: Index, queries: dict[str, str]) -> None:
    every = list(documents("scifact"))
    small = [one for one in every if SUBJECT in one.title.lower()]
    index.put("whole", every)
    index.put("small", small)
    index.put("large", [one for one in every if SUBJECT not in one.title.lower()])
    print(f"{kind}: {len(small):,} of {len(every):,} documents are in the small collection")

    def search(*names: str) -> tuple[list[list[Record]], float]:
        collection, start = open_view(index, View.of(names, [])), time.perf_counter()
        found = [collection.search([Query(text=text)])[0] for text in queries.values()]
        return found, time.perf_counter() - start

    whole, baseline = search("whole")
    together, taken = search("large", "small")
    apart = list(zip(search("large")[0], search("small")[0], strict=True))
    for what, lists in {
        "one collection": whole,
        "two collections": together,
        "two, merged by their own scores": [
            sorted(chain(*pair), key=lambda hit: -hit["score"]) for pair in apart
        ],
        "two, taking turns": [list(filter(None, chain(*zip_longest(*pair)))) for pair in apart],
    }.items():
        ids = ([hit["id"].rpartition(":")[2] for hit in hits] for hits in lists)
        print(f"{kind}, nDCG@10, {what}: {ndcg(dict(zip(queries, ids, strict=True))):.3f}")
    print(f"{kind}: a search of two takes {taken / baseline:.1f} times that of one", flush=True)


def main() -> None:
    rows = map(json.loads, data("scifact/queries.jsonl").read_text().splitlines())
    queries = {row["id"]: row["text"] for row in rows}
    with tempfile.TemporaryDirectory() as folder:
        measure("SQLite", SqliteIndex(Path(folder) / "index.db"), queries)
    with opensearch() as url:
        index = OpenSearchIndex(url, prefix=f"bench{uuid.uuid4().hex[:8]}-", timeout=120)
        try:
            measure("OpenSearch", index, queries)
        finally:
            for name in index.names():
                index.drop(name)


if __name__ == "__main__":
    main()
