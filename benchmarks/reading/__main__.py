"""python -m benchmarks.reading FOLDER [--json]

Runs each labelled task through the real engine, sandbox and index. Only the reader is a stand-in.
"""

import argparse
import json
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks.reading.labelled import lines, tokens
from benchmarks.reading.tasks import measure
from sac_sdk.documents import Document
from sac_sdk.index.sqlite import SqliteIndex

ARMS = {
    "find": "find, and find again with a fifth of those tokens",
    "noisy": "the same, with a reader that misses 10%% and wrongly accepts 1%% of passages",
    "review": "review, on the tasks of kind `extract`",
    "everything": 'find with read="all"',
    "bargain": "the peer BARGAIN, which must be installed",
}


def summary(results, collection_tokens):
    figures = {
        "recall": mean(one["recall"] for one in results),
        "least_recall": min(one["recall"] for one in results),
        "precision": mean(one["precision"] for one in results),
        "token_share": mean(one["tokens"] for one in results) / collection_tokens,
        "estimate_low": mean(one["low"] for one in results),
        "estimate_held": mean(one["recall"] >= one["low"] for one in results),
    }
    if cut := [one["cut"] for one in results if "cut" in one]:
        figures["cut_held"] = mean(one["recall"] >= one["low"] for one in cut)
        figures["cut_slack"] = mean(one["recall"] - one["low"] for one in cut)
    return {"tasks": len(results)} | {name: round(value, 4) for name, value in figures.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with corpus.jsonl.gz and labels.jsonl.gz")
    parser.add_argument("--json", action="store_true")
    described = "; ".join(f"{name}: {what}" for name, what in ARMS.items())
    parser.add_argument("--arm", choices=ARMS, default="find", help=described)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth task")
    parser.add_argument("--processes", type=int, default=2)
    given = parser.parse_args()
    if not all((given.folder / f"{name}.jsonl.gz").is_file() for name in ("corpus", "labels")):
        parser.error(f"{given.folder} needs corpus.jsonl.gz and labels.jsonl.gz.")
    kind = "extract" if given.arm == "review" else "filter"
    labels = lines(given.folder / "labels.jsonl.gz")
    labels = [one for one in labels if one["kind"] == kind and one["positives"]][:: given.every]
    if not labels:
        parser.error(f"{given.folder} has no task of kind `{kind}` with a positive.")
    documents = [
        Document(id=one["id"], url=one.get("url"), title=one.get("title", ""), text=one["text"])
        for one in lines(given.folder / "corpus.jsonl.gz")
    ]
    pool = ProcessPoolExecutor(given.processes, multiprocessing.get_context("spawn"))
    with tempfile.TemporaryDirectory() as home, pool:
        index = Path(home) / "index"
        SqliteIndex(index).put("labelled", documents)
        results = pool.map(partial(measure, given.folder, index, given.arm), labels)
        size = sum(tokens(one.text) for one in documents)
        figures = summary(list(results), size) | {"collection_tokens": size}
    print(
        json.dumps(figures) if given.json else "\n".join(f"{k:18}{v}" for k, v in figures.items())
    )


if __name__ == "__main__":
    main()
