"""nDCG@10 on SciFact for each search mode and for reranking, on both indexes.

The first run takes about 20 minutes on one core. What the models compute is kept under
~/.cache/sac-benchmarks, so later runs take a few. SAC_RERANKER names another cross-encoder.
"""

import csv
import hashlib
import json
import math
import os
import re
import sqlite3
import statistics
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.measure import data, documents, opensearch
from sac_sdk.errors import SacError
from sac_sdk.filters import View
from sac_sdk.host.session import Session
from sac_sdk.index.port import Index
from sac_sdk.index.sqlite import SqliteIndex
from sac_sdk.semantic import DEFAULT_EMBEDDER, Models

RERANKER = os.environ.get("SAC_RERANKER", "cross-encoder/ms-marco-MiniLM-L6-v2")
RERANK_DEPTH = 20
TARGETS = {"keyword": 0.675, "hybrid": 0.72}
CACHE = Path.home() / ".cache" / "sac-benchmarks" / "models.db"


class Remembering:
    """A model that computes each result once, ever."""

    def __init__(self, model: Any) -> None:
        self.name, self._model = model.name, model
        CACHE.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(CACHE, isolation_level=None, timeout=60, check_same_thread=False)
        self._db.execute("PRAGMA synchronous = OFF")
        self._db.execute("CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, value TEXT)")

    def embed(self, texts: list[str]) -> list[list[float]]:
        return [self._once(self._model.embed, text) for text in texts]

    def score(self, query: str, texts: list[str]) -> list[float]:
        return [self._once(self._model.score, text, query) for text in texts]

    def _once(self, compute: Callable[..., Any], text: str, *query: str) -> Any:
        key = hashlib.sha256(json.dumps([self.name[-64:], text, query]).encode()).digest()
        if row := self._db.execute("SELECT value FROM results WHERE key = ?", [key]).fetchone():
            return json.loads(row[0])
        [value] = compute(*query, [text])
        self._db.execute("REPLACE INTO results VALUES (?, ?)", [key, json.dumps(value)])
        return value


class RememberingModels(Models):
    def embedder(self, name: str = DEFAULT_EMBEDDER) -> Any:
        return Remembering(super().embedder(name))

    def reranker(self) -> Any:
        return Remembering(super().reranker())


def ndcg(rankings: dict[str, list[str]]) -> float:
    relevant: dict[str, set[str]] = defaultdict(set)
    with data("scifact/qrels.tsv").open() as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            relevant[row["query-id"]].add(row["corpus-id"])

    def gain(found: list[bool]) -> float:
        return sum(hit / math.log2(rank + 2) for rank, hit in enumerate(found[:10]))

    return statistics.mean(
        gain([one in wanted for one in rankings[query]]) / gain([True] * len(wanted))
        for query, wanted in relevant.items()
    )


def bare_fts5(queries: dict[str, str]) -> float:
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE docs USING fts5(id UNINDEXED, text, tokenize=porter)")
        rows = ((one.id, f"{one.title} {one.text}") for one in documents("scifact"))
        db.executemany("INSERT INTO docs VALUES (?, ?)", rows)
        best = "SELECT id FROM docs WHERE docs MATCH ? ORDER BY rank LIMIT 10"
        rankings = {}
        for name, text in queries.items():
            words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", text))
            rankings[name] = [row[0] for row in db.execute(best, [words])]
    return ndcg(rankings)


def measure(kind: str, index: Index, queries: dict[str, str], baseline: float) -> None:
    models = RememberingModels(reranker=RERANKER, threads=1)
    index.put("scifact", documents("scifact"), models.embedder())
    session = Session(index.open(View("scifact")), index_calls=10_000, models=models)

    def show(what: str, lists: list[list[dict[str, Any]]]) -> None:
        ids = ([hit["id"] for hit in hits] for hits in lists)
        score = ndcg(dict(zip(queries, ids, strict=True)))
        line = f"SciFact nDCG@10, {kind}, {what}: {score:.3f}; bare FTS5: {baseline:.3f}"
        if target := TARGETS.get(what):
            line += f" (at least {target}: {'met' if score >= target else 'MISSED'})"
        print(line, flush=True)

    texts = list(queries.values())
    for mode in ("keyword", "semantic", "hybrid"):
        options = {"k": RERANK_DEPTH, "mode": mode}
        lists = [session.call("search", [text], options) for text in texts]
        show(mode, lists)
    try:
        reranked = [
            session.call("rerank", [text, session.call("fetch", [hits], {})], {})
            for text, hits in zip(texts, lists, strict=True)
        ]
    except SacError as error:
        print(f"Reranking skipped: {error} SAC_RERANKER names another model.")
    else:
        show(f"hybrid's top {RERANK_DEPTH} reranked", reranked)


def main() -> None:
    from sac_sdk.index.opensearch import OpenSearchIndex

    rows = map(json.loads, data("scifact/queries.jsonl").read_text().splitlines())
    queries = {row["id"]: row["text"] for row in rows}
    baseline = bare_fts5(queries)
    with tempfile.TemporaryDirectory() as folder:
        measure("SQLite", SqliteIndex(Path(folder) / "index.db"), queries, baseline)
    with opensearch() as url:
        index = OpenSearchIndex(url, prefix=f"bench{uuid.uuid4().hex[:8]}-", timeout=120)
        try:
            measure("OpenSearch", index, queries, baseline)
        finally:
            index.drop("scifact")


if __name__ == "__main__":
    main()
