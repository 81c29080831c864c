"""`map_docs` against its targets: memory, growth, a bare read, and the thousandth collection.

python -m benchmarks.large [--keep FOLDER] [--rounds N] [embedded] [parser] [hosted] [collections]

The collections take minutes to ingest. With --keep and SAC_TEST_INDEX_URL, a later run finds them.
Memory is read from /proc, so this needs Linux.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from opensearchpy import OpenSearch

from benchmarks.large import bare
from benchmarks.large.corpus import FAULTY, PARSER, filled
from benchmarks.large.memory import Peaks
from benchmarks.large.runs import embedded_peak, parse
from benchmarks.measure import opensearch, report, seconds
from infra.local.stack import Stack
from infra.opensearch import Server
from sac import Client
from sac_sandbox.workers import CORES, IDLE_SECONDS
from sac_sdk.documents import Document
from sac_sdk.index.opensearch import OpenSearchIndex
from sac_sdk.index.port import Index
from sac_sdk.index.sqlite import SqliteIndex

PREFIX = "large-"
EMBEDDED, FEW, MANY = 300_000, 100_000, 1_000_000
SCANNED = PARSER.replace("map_docs(parse)", "filter(None, [parse(d) for d in scan(limit=%d)])")


def embedded(home: Path) -> None:
    collection = filled(SqliteIndex(home / "index.db"), EMBEDDED)
    figures = []
    for case in ((FEW, SCANNED % FEW, False), (EMBEDDED, PARSER, False), (EMBEDDED, PARSER, True)):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            figures.append(pool.submit(embedded_peak, home, collection, *case).result())
    (scanned, _), *mapped = figures
    for name, (peak, taken) in zip(("map_docs", "A saved program's"), mapped, strict=True):
        name = f"{name} over {EMBEDDED:,}, embedded ({taken:.1f} s): largest process"
        report(name, peak, 1_000, unit="MB", baseline_name="the target", at_most=1)
        report(name, peak, scanned, unit="MB", baseline_name=f"scan of {FEW:,}")


def parser(home: Path, url: str, rounds: int) -> None:
    """Both sides start their processes anew each time."""
    name = filled(OpenSearchIndex(url, prefix=PREFIX, timeout=300), MANY)
    environ = {"SAC_INDEX_URL": url, "SAC_INDEX_PREFIX": PREFIX, "SAC_INDEX_TIMEOUT": "300"}

    def sliced() -> None:
        with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
            found = pool.map(partial(bare.parse, url, PREFIX + name, CORES), range(CORES))
            assert sum(found) == MANY // FAULTY

    def cpu() -> float:
        """Of this process, the children that have ended, and OpenSearch."""
        with OpenSearch(url, timeout=60) as server:
            nodes = server.nodes.stats(metric="process")["nodes"].values()
        return (
            sum(os.times()[:4]) + sum(n["process"]["cpu"]["total_in_millis"] for n in nodes) / 1e3
        )

    def cost(work: Callable[[], None]) -> tuple[float, float]:
        before, taken = cpu(), seconds(work)
        time.sleep(IDLE_SECONDS + 1)
        return taken, cpu() - before

    with Client(home=home, environ=environ, collection=name) as client:
        costs = [(*cost(partial(parse, client, MANY)), *cost(sliced)) for _ in range(rounds)]
    wall, used, bare_wall, bare_used = map(statistics.median, zip(*costs, strict=True))
    name, baseline = f"A parser over {MANY:,} on {CORES} cores", "a sliced scroll and CPython"
    report(name, wall, bare_wall, unit="s", baseline_name=baseline, at_most=2)
    report(f"{name}, CPU time", used, bare_used, unit="s", baseline_name=baseline, at_most=2)


def hosted(url: str) -> None:
    index, figures = OpenSearchIndex(url, prefix=PREFIX, timeout=300), []
    for count in (FEW, MANY):
        name = filled(index, count)
        with (
            Stack(url, parameters={"IndexPrefix": PREFIX}) as stack,
            Client(environ=stack.environment, collection=name) as client,
        ):
            client.run(code="parallel(abs, range(8))")  # so that no cold start is timed
            with Peaks(including_this=False) as peaks:
                taken = seconds(partial(parse, client, count))
        figures.append((peaks.largest, peaks.together, taken))
    few, many = figures
    for n, (what, unit, target) in enumerate(
        [("largest process", "MB", 1.3), ("all the functions", "MB", None), ("time", "s", 11)]
    ):
        name = f"{MANY:,} on the local stack, {what}"
        report(name, many[n], few[n], unit=unit, baseline_name=f"{FEW:,}", at_most=target)


def collections(name: str, index: Index) -> None:
    """Each figure is the median of five in a row."""
    document = Document(id="a", text="wren")
    for _ in range(30):  # so that the tenth does not pay for a cold server
        index.put("warming", [document])
        index.drop("warming")
    taken = [seconds(partial(index.put, f"c{n}", [document])) * 1e3 for n in range(1_000)]
    tenth, thousandth = statistics.median(taken[7:12]), statistics.median(taken[-5:])
    name = f"The thousandth collection in {name}"
    report(name, thousandth, tenth, baseline_name="the tenth", at_most=2)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--keep", type=Path, help="a folder for the embedded collection")
    options.add_argument(
        "parts", nargs="*", default=["collections", "embedded", "parser", "hosted"]
    )
    options.add_argument("--rounds", type=int, default=3, help="of the parser")
    arguments = options.parse_args()
    if sys.platform != "linux":
        raise SystemExit("Skipped: this benchmark needs Linux.")
    with tempfile.TemporaryDirectory() as folder:
        home = arguments.keep or Path(folder)
        if "collections" in arguments.parts:
            collections("SQLite", SqliteIndex(Path(folder) / "many.db"))
            with Server(heap="2g") as server:  # they fill a node
                collections("OpenSearch", OpenSearchIndex(server.url, timeout=300))
        if "embedded" in arguments.parts:
            embedded(home)
        if {"parser", "hosted"} & {*arguments.parts}:
            with opensearch() as url:
                if "parser" in arguments.parts:
                    parser(home, url, arguments.rounds)
                if "hosted" in arguments.parts:
                    hosted(url)


if __name__ == "__main__":
    main()
