"""The parser with none of the product: one slice of a scroll, and CPython's `re`."""

import json
import re

from opensearchpy import OpenSearch, helpers

from benchmarks.large.corpus import PATTERN


def parse(url: str, index: str, slices: int, n: int) -> int:
    query = {"query": {"term": {"part": 0}}, "stored_fields": ["record", "text"]}
    sliced = {"slice": {"id": n, "max": slices}} if slices > 1 else {}
    rows = []
    with OpenSearch(url, timeout=300) as client:
        for hit in helpers.scan(client, query | sliced, index=index, size=5_000):
            if m := re.search(PATTERN, hit["fields"]["text"][0]):
                source = json.loads(hit["fields"]["record"][0])["url"]
                rows.append({"part": m[1], "lot": int(m[2]), "source": source, "quote": m[0]})
    return len(rows)
