"""One faulted run, as a caller would make it: ask, ask again if that fails, wait, and resume."""

import json
import time
import uuid
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from benchmarks.faults.embedded import EmbeddedHost, Killed
from benchmarks.faults.hosted import StackHost
from benchmarks.faults.injector import Injector
from benchmarks.faults.oracle import Ending, Trial, violations
from benchmarks.faults.plans import Counts, Plan
from benchmarks.faults.workloads import COLLECTION, COLLECTIONS, WORKLOADS
from infra.opensearch import Server
from sac.transports.port import Api
from sac_agent.context import cancel_key
from sac_agent.limits import DEFAULT_TOKENS
from sac_agent.stores.port import Store
from sac_api.schemas import Run
from sac_sdk.errors import Conflict, SacError
from tests.fixtures.model import ModelServer

Host = EmbeddedHost | StackHost
TRIES = 12  # of a request, and of waiting for a lease
BATCH = 500
PATIENCE = 600  # seconds for work to cease


def fill(api: Api, collection: str = COLLECTION) -> None:
    path, documents = f"/v1/collections/{collection}/documents", COLLECTIONS[collection]
    for start in range(0, len(documents), BATCH):
        api.call("POST", path, {"documents": documents[start : start + BATCH]})


def count_calls(host: Host, workloads: Collection[str] = WORKLOADS) -> Counts:
    """Run each workload over its documents with no fault, to learn where faults can strike."""
    for collection in {WORKLOADS[name].collection for name in workloads}:
        fill(host.api, collection)
    counts = {}
    for name in workloads:
        attempt = Attempt(host, Plan(name))
        assert not (wrong := violations(attempt.made())), f"{name}, with no fault: {wrong}"
        counts[name] = attempt.calls
    return counts


def forget_readings(store: Store) -> None:
    """Or `extract` would answer from its cache, and no fault could strike its calls."""
    for key in list(store.keys("readings/")):
        store.delete(key)


def ending(api: Api, model: ModelServer, run: Run) -> Ending:
    records = api.call("GET", "/v1/audit", query={"limit": 1})["records"]
    audited = [(each["status"], each["total_tokens"]) for each in records if each["run"] == run.id]
    return Ending(run, model.billed, len(model.requests), next(iter(audited), None))


class Attempt:
    def __init__(self, host: Host, plan: Plan, index: Server | None = None) -> None:
        """`index` is the OpenSearch that the plan may restart."""
        self.host, self.plan, self.index = host, plan, index
        self.calls: Counter[str] = Counter()  # until work first ceased
        self.injector = Injector(plan, {"cancelled": self._cancel, "restarted": self._restart})

    def made(self) -> Trial:
        host, injector = self.host, self.injector
        trial = Trial(self.plan, struck=injector.struck, revives=isinstance(host, StackHost))
        host.model.script(otherwise=injector.model)
        forget_readings(host.store)
        with host.faulted(injector):
            run = self._ended(self._start())
            trial.endings.append(ending(host.api, host.model, run))
            if run.ended and run.status != "completed":
                more = {"budget": {"max_tokens": DEFAULT_TOKENS}}
                with suppress(Conflict):  # it reached its end
                    host.api.call("POST", f"/v1/runs/{run.id}/resume", more)
                    trial.endings.append(ending(host.api, host.model, self._ended(run.id)))
        trial.paid_again = injector.paid_again
        return trial

    def _start(self) -> str:
        budget = {"max_tokens": self.plan.max_tokens}
        workload = WORKLOADS[self.plan.workload]
        body: dict[str, Any] = {**workload.body, "collection": workload.collection}
        body |= {"budget": budget, "background": isinstance(self.host, EmbeddedHost)}
        headers = {"Idempotency-Key": uuid.uuid4().hex}

        for _ in range(TRIES):
            with suppress(SacError, Killed):
                return self.host.api.call("POST", "/v1/runs", body, headers=headers, kind=Run).id
            body["background"] = True
            self._calm()
        raise AssertionError(f"No run could be started in {self.plan}.")

    def _ended(self, run_id: str) -> Run:
        """A run that is still running when nothing is at work must be waiting for its lease."""
        for _ in range(TRIES):
            self._calm()
            self.calls = self.calls or self.injector.calls.copy()
            with suppress(SacError, Killed):
                if self._get(run_id).ended:
                    break
                if isinstance(self.host, EmbeddedHost):
                    time.sleep(0.2)  # it has no need to wait for a lease
                elif self._is_idle():
                    self._outwait_lease(run_id)
        self.injector.pending = []
        self._calm()
        return self._get(run_id)

    def _get(self, run_id: str) -> Run:
        return self.host.api.call("GET", f"/v1/runs/{run_id}", kind=Run)

    def _is_idle(self) -> bool:
        # Either can set the other going.
        return self.injector.is_idle() and self.host.is_idle() and self.injector.is_idle()

    def _calm(self) -> None:
        """Wait until nothing is at work. Then an outage ends, and a dead process is replaced."""
        patience = time.monotonic() + PATIENCE
        while not self._is_idle():
            assert time.monotonic() < patience, f"Work never ceased in {self.plan}."
            time.sleep(0.2 if isinstance(self.host, StackHost) else 0.01)
        self.injector.relent()
        self.host.recover()

    def _outwait_lease(self, run_id: str) -> None:
        """Move the run's clock on to the end of its lease. That uses up its time too."""
        key = f"runs/{run_id}/run.json"
        stored = self.host.store.get(key)
        assert stored
        record = json.loads(stored.data)
        seconds = max(0, record["lease"]["expires"] - time.time())
        record["lease"]["expires"] -= seconds
        record["state"]["until"] -= seconds
        self.host.store.put(key, json.dumps(record).encode(), expect=stored.version)

    def _cancel(self) -> None:
        newest = next(self.host.store.keys("listing/")).partition("-")[2]
        self.host.store.put(cancel_key(newest), b"")

    def _restart(self) -> None:
        assert self.index
        self.index.stop(kill=True)
        self.injector.later(self.index.start)
