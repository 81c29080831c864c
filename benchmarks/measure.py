"""Timing and printing for every benchmark: each figure beside its baseline from the same run."""

import gzip
import io
import json
import os
import statistics
import subprocess
import tarfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from infra.opensearch import Server
from sac_sdk.documents import Document

FIRST_RELEASE = "a812d84"


def data(path: str) -> Path:
    """A file of the real data. Without it the benchmark ends, saying so."""
    found = Path(os.environ.get("SAC_DATA", "../shared/data")) / path
    if not found.exists():
        print(f"Skipped: there is no {found}. Set SAC_DATA to the folder that holds {path}.")
        raise SystemExit(0)
    return found


def documents(corpus: str, times: int = 1) -> Iterator[Document]:
    """A corpus, then copies of it under other ids and hosts."""
    for copy in range(times):
        with gzip.open(data(f"{corpus}/corpus.jsonl.gz")) as lines:
            for row in map(json.loads, lines):
                yield Document(
                    id=f"{row['id']}-{copy}" if copy else row["id"],
                    url=f"https://copy{copy}.example/{row['id']}" if copy else row["url"],
                    title=row["title"],
                    text=row["text"],
                    published=row.get("published"),
                )


def first_release(scratch: Path) -> Path:
    """A new folder in `scratch` with its source, from this clone's history."""
    source = subprocess.check_output(["git", "archive", FIRST_RELEASE])
    with tarfile.open(fileobj=io.BytesIO(source)) as archive:
        archive.extractall(scratch / "released", filter="data")
    return scratch / "released"


@contextmanager
def opensearch() -> Iterator[str]:
    """The URL in SAC_TEST_INDEX_URL, or that of a server started for the purpose."""
    if url := os.environ.get("SAC_TEST_INDEX_URL"):
        yield url
    else:
        with Server(heap="2g") as server:
            yield server.url


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(*works: Callable[[], object], rounds: int = 7, warm_up: int = 1) -> list[float]:
    """Seconds for each. They take turns, so that a busy moment falls on all alike."""
    taken = [[seconds(work) for work in works] for _ in range(warm_up + rounds)]
    return [statistics.median(times) for times in zip(*taken[warm_up:], strict=True)]


def report(
    name: str,
    value: float,
    baseline: float,
    *,
    unit: str = "ms",
    baseline_name: str = "baseline",
    at_most: float | None = None,
    at_least: float | None = None,
) -> float:
    """Prints both figures and their ratio, with its target if it has one. Returns the ratio."""
    ratio = value / baseline
    verdict = ""
    if at_most is not None:
        verdict = f" (at most {at_most:g}: {'met' if ratio <= at_most else 'MISSED'})"
    if at_least is not None:
        verdict = f" (at least {at_least:g}: {'met' if ratio >= at_least else 'MISSED'})"
    print(
        f"{name}: {value:,.1f} {unit}; {baseline_name}: {baseline:,.1f} {unit}; "
        f"{ratio:.2f} times{verdict}",
        flush=True,
    )
    return ratio


def compare(
    name: str,
    product: Callable[[], object],
    baseline: Callable[[], object],
    *,
    at_most: float | None = None,
    baseline_name: str = "baseline",
    rounds: int = 7,
    warm_up: int = 1,
) -> float:
    ours, theirs = medians(product, baseline, rounds=rounds, warm_up=warm_up)
    return report(name, ours * 1e3, theirs * 1e3, baseline_name=baseline_name, at_most=at_most)
