"""python -m benchmarks.faults ends with status 1 if the oracle objects."""

import argparse
import logging
import sys
import tempfile
import uuid
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from opensearchpy import OpenSearch

from benchmarks import measure
from benchmarks.faults import crowd, hosted, kills, plans, sizes, trials
from benchmarks.faults.embedded import EmbeddedHost
from benchmarks.faults.oracle import Trial, violations
from benchmarks.faults.workloads import WORKLOADS
from infra.local.stack import Stack
from infra.opensearch import Server
from tests.fixtures.model import ModelServer

# With the seeds that each takes unless told otherwise.
PARTS = {
    "seeded": 90,
    "sweep": 1_000,
    "restarts": 4,
    "ask": 20,
    "ingest": 8,
    "crowd": 1,
    "sizes": 1,
}
HOSTS = ("embedded", "stack")


@contextmanager
def host_on(name: str, url: str) -> Iterator[trials.Host]:
    prefix = f"f{uuid.uuid4().hex[:10]}-"
    with ModelServer() as model, tempfile.TemporaryDirectory() as home:
        try:
            if name == "embedded":
                yield EmbeddedHost(Path(home), url, prefix, model)
            else:
                with Stack(url, parameters=hosted.parameters(model, prefix), patient=False) as up:
                    yield hosted.StackHost(up, model)
        finally:
            with OpenSearch(url, timeout=60) as client:
                client.indices.delete(index=f"{prefix}*")


def judged(title: str, made: Iterable[tuple[object, Trial]]) -> int:
    """Print each trial as it ends, then the totals. Returns how many were wrong."""
    outcomes, kinds, wrong, again = Counter[str](), Counter[str](), 0, 0
    for label, trial in made:
        found = violations(trial)
        print(f"  {label} {trial.plan} -> {trial.outcome}", *found, sep="\n    WRONG: ", flush=True)
        wrong += bool(found)
        if trial.struck:
            outcomes[trial.outcome] += 1
            kinds.update({fault.kind for fault in trial.struck})
            again += bool(trial.paid_again)
    print(f"{title}: {outcomes.total()} faulted runs, {wrong} wrong; {again} paid for a call again")
    for counter in (outcomes, kinds):
        print("  " + "; ".join(f"{count} {name}" for name, count in counter.most_common()))
    return wrong


def faulted(part: str, name: str, seeds: range, workloads: Collection[str]) -> int:
    index = Server(heap="512m") if part == "restarts" else None
    with index or measure.opensearch() as url, host_on(name, index.url if index else url) as host:
        counts = trials.count_calls(host, workloads)
        if part == "sweep":
            planned = {n: plan for n, plan in enumerate(plans.sweep(counts)) if n in seeds}
        else:
            draw = plans.restart if index else plans.seeded
            planned = {seed: draw(seed, counts) for seed in seeds}
        made = ((n, trials.Attempt(host, plan, index).made()) for n, plan in planned.items())
        return judged(f"{part}, {host.name}", made)


def asks_killed(seeds: range) -> int:
    with tempfile.TemporaryDirectory() as folder, ModelServer() as model:
        return judged("sac ask", kills.asks(Path(folder), model, seeds))


def ingests_killed(seeds: range) -> int:
    struck = wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        for kill in kills.ingests(Path(folder), seeds):
            print(f"  {kill.seed} {kill.saved} documents saved", *kill.wrong, sep="\n    WRONG: ")
            struck, wrong = struck + kill.struck, wrong + bool(kill.wrong)
    print(f"sac ingest: {struck} killed, {wrong} wrong")
    return wrong


def crowded(name: str) -> int:
    if name == "embedded":
        with (
            tempfile.TemporaryDirectory() as home,
            ModelServer() as model,
            crowd.serving(Path(home), model) as environment,
        ):
            results = {"sac serve": crowd.ask_at_once(environment, model)}
    else:
        results = {}
        with measure.opensearch() as url, host_on(name, url) as host:
            for slots in (10, 1000):  # a new account's quota, and the usual one
                host.stack.functions.concurrency = slots
                title = f"local stack with {slots} Lambda slots"
                results[title] = crowd.ask_at_once(host.stack.environment, host.model)
    for title, outcomes in results.items():
        print(f"crowd, {title}: {dict(outcomes)}")
    return sum(len(outcomes.keys() - crowd.GOOD) for outcomes in results.values())


def sized() -> int:
    with measure.opensearch() as url, host_on("stack", url) as host:
        results = list(sizes.measured(host))
    for line, right in results:
        print(line if right else f"WRONG: {line}")
    return sum(not right for _, right in results)


def main() -> None:
    parser = argparse.ArgumentParser(description="Inject faults, and judge how each run ends.")
    parser.add_argument("--part", choices=PARTS, action="append", help="default: all")
    parser.add_argument("--host", choices=HOSTS, action="append", help="default: both")
    parser.add_argument("--workload", choices=WORKLOADS, action="append", help="default: all")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, help="how many; in the sweep, a seed is a place")
    logging.getLogger("moto").setLevel(logging.CRITICAL)
    asked, wrong = parser.parse_args(), 0
    for part in asked.part or PARTS:
        count = asked.seeds or PARTS[part]
        seeds = range(asked.seed, asked.seed + count)
        match part:
            case "ask":
                wrong += asks_killed(seeds)
            case "ingest":
                wrong += ingests_killed(seeds)
            case "sizes":
                wrong += sized()
            case "crowd":
                wrong += sum(map(crowded, asked.host or HOSTS))
            case _:
                for name in asked.host or HOSTS:
                    wrong += faulted(part, name, seeds, asked.workload or WORKLOADS)
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
