"""SIGKILL of the real command at a seeded moment, and the work taken up again."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.faults import trials
from benchmarks.faults.injector import Injector
from benchmarks.faults.oracle import Trial
from benchmarks.faults.plans import Fault, Plan
from benchmarks.faults.workloads import COLLECTION, WORKLOADS
from sac import Client
from sac_agent.runs.claim import Claim
from sac_api.schemas import Run
from sac_sdk.errors import NotFound
from sac_sdk.filters import View
from tests.fixtures.model import ModelServer

SAC = [sys.executable, "-m", "sac"]


class Home:
    """A folder of embedded data, with the command and a client that both use it."""

    def __init__(self, path: Path, settings: dict[str, str]) -> None:
        self.environ = {**settings, "SAC_HOME": str(path)}
        self.client = Client(environ=self.environ)
        assert self.client.services
        self.services = self.client.services
        self.environ |= {k: os.environ[k] for k in ("PATH", "PYTHONPATH") if k in os.environ}

    def sac(self, *arguments: str) -> bytes:
        done = subprocess.run([*SAC, *arguments, "--json"], env=self.environ, capture_output=True)
        assert done.stdout, done.stderr.decode()
        return done.stdout

    @contextmanager
    def begun(self, arguments: list[str], at_work: Callable[[], object]) -> Iterator[Any]:
        """The command's process, once it has got past its imports."""
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*SAC, *arguments], env=self.environ, **quiet) as process:
            while process.poll() is None and not at_work():
                time.sleep(0.005)
            yield process


def asks(folder: Path, model: ModelServer, seeds: range) -> Iterator[tuple[int, Trial]]:
    """A seed picks how many saves the run has made, and a pause of up to 50 ms after that."""
    home = Home(folder / "ask", model.environment)
    trials.fill(home.client.api)
    for seed in seeds:
        yield seed, _killed_ask(home, model, random.Random(seed))


def _killed_ask(home: Home, model: ModelServer, rng: random.Random) -> Trial:
    fault = Fault("killed after", "write", rng.randrange(14))
    trial = Trial(Plan("question", [fault]), revives=False)
    injector, store = Injector(Plan("question"), {}), home.services.store
    model.script(otherwise=injector.model)
    trials.forget_readings(store)
    earlier, seen = set(store.keys("listing/")), {}

    def has_saved_enough() -> bool:
        for key in set(store.keys("listing/")) - earlier:
            if claim := Claim.read(store, key.partition("-")[2]):
                seen[claim.version] = claim.run
        return len(seen) > fault.at

    asking = ["ask", WORKLOADS["question"].body["question"], "--collection", COLLECTION]
    with home.begun(asking, has_saved_enough) as process:
        time.sleep(rng.uniform(0, 0.05))
        process.kill()
        if process.wait() == -signal.SIGKILL:
            trial.struck[fault] = 0
    saved = [*seen.values()][-1]
    run = home.client.get(saved.id)
    trial.saved = saved
    trial.endings.append(trials.ending(home.client.api, model, run))
    if run.status != "completed":
        run = msgspec.json.decode(home.sac("runs", "resume", run.id), type=Run)
        trial.endings.append(trials.ending(home.client.api, model, run))
    trial.paid_again = injector.paid_again
    return trial


@dataclass
class KilledIngest:
    seed: int
    struck: bool
    saved: int
    wrong: list[str]


def ingests(folder: Path, seeds: range, records: int = 12_000) -> Iterator[KilledIngest]:
    """A seed picks a share of the time that a whole ingest takes."""
    source = _source(folder / "source", records)
    ingest, whole = ["ingest", str(source)], Home(folder / "whole", {})
    with whole.begun(ingest, lambda: _count(whole) is not None):
        began = time.monotonic()
    seconds, expected = time.monotonic() - began, _documents(whole)
    for seed in seeds:
        home = Home(folder / f"ingest-{seed}", {})
        with home.begun(ingest, lambda home=home: _count(home) is not None) as process:
            time.sleep(random.Random(seed).uniform(0, seconds))
            before = _count(home) or 0
            process.kill()
        saved = _documents(home)
        again = json.loads(home.sac(*ingest))
        checks = {
            "saved documents were lost": len(saved) >= before,
            "a document was saved in part": all(expected.get(k) == v for k, v in saved.items()),
            "saved documents were stored again": again["added"] == len(expected) - len(saved),
            "the second ingest left it unlike a whole one": _documents(home) == expected,
        }
        wrong = [problem for problem, holds in checks.items() if not holds]
        yield KilledIngest(seed, process.returncode == -signal.SIGKILL, len(saved), wrong)


def _source(folder: Path, records: int) -> Path:
    folder.mkdir()
    for n in range(records // 40):
        (folder / f"{n:04}.md").write_text(f"# Mill {n}\n\n" + f"It has {n} sails. " * 200)
    lines = (json.dumps({"id": n, "text": f"Sack {n} of flour.", "kg": n}) for n in range(records))
    (folder / "0100-sacks.jsonl").write_text("\n".join(lines))
    return folder


def _count(home: Home) -> int | None:
    with suppress(NotFound):
        return int(home.services.sandbox.query(View("default"), "count", {}))
    return None


def _documents(home: Home) -> dict[str, Any]:
    found = home.services.sandbox.query(View("default"), "scan", {})
    return {doc["id"]: doc | {"first_seen": None, "changed": None} for doc in found}
