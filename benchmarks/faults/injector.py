"""Carries a plan out. A host passes each of its calls through `Injector.call`."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from benchmarks.faults import workloads
from benchmarks.faults.plans import Fault, Plan
from sac_sdk.threads import spawn
from tests.fixtures.model import Fail, Say, said

T = TypeVar("T")
MODEL_TIMEOUT = 3  # seconds, in a run whose plan makes the model time out
AT_ONCE = {"Retry-After": "0"}


class Ways(NamedTuple):
    """How a call goes wrong on a host. Each raises, or returns what the caller is to get."""

    throttle: Callable[[], Any]
    drop: Callable[[], Any]
    kill: Callable[[], None]


class Injector:
    def __init__(self, plan: Plan, events: Mapping[str, Callable[[], None]]) -> None:
        """`events` makes happen the faults that are no call's own: a cancel, a restart."""
        self.plan, self.events = plan, events
        self.calls: Counter[str] = Counter()
        self.struck: dict[Fault, int] = {}  # with the model calls that had begun by then
        self.paid: Counter[str] = Counter()  # replies that the model gave, by prompt
        self.pending = list(plan.faults)
        self._late: list[Future[Any]] = []
        self._lock = threading.Lock()

    @property
    def slows_the_model(self) -> bool:
        return any((f.kind, f.point) == ("timed out", "model") for f in self.plan.faults)

    @property
    def paid_again(self) -> int:
        return self.paid.total() - len(self.paid)

    def is_idle(self) -> bool:
        return all(future.done() for future in self._late)

    def relent(self) -> None:
        """What has been down comes back."""
        self.pending = [f for f in self.pending if not (f.lasts and f in self.struck)]

    def later(self, action: Callable[[], object], seconds: float = 0) -> None:
        self._late.append(spawn(lambda: (time.sleep(seconds), action())))

    def call(self, point: str, proceed: Callable[[], T], ways: Ways) -> T:
        kind, delay = self._due(point)
        match kind:
            case "throttled":
                return ways.throttle()
            case "timed out":  # the caller gives up, and the call takes effect all the same
                self.later(proceed, delay)
            case "reply lost":
                proceed()
            case "killed before":
                ways.kill()
            case "killed after":
                proceed()
                ways.kill()
            case "delivered twice":
                self.later(proceed, delay)
                return proceed()
            case None:
                return proceed()
        return ways.drop()

    def model(self, request: dict[str, Any]) -> Say | Fail:
        kind, _ = self._due("model")
        match kind:
            case "throttled":
                return Fail(429, headers=AT_ONCE)
            case "failing":
                return Fail(500, headers=AT_ONCE)
            case "down":
                return Fail(503, headers=AT_ONCE)
        with self._lock:
            self.paid[repr(said(request))] += 1
        changed = partial(replace, workloads.reply(request))
        return changed(lost=kind == "reply lost", delay=(MODEL_TIMEOUT + 1) * (kind == "timed out"))

    def _due(self, point: str) -> tuple[str | None, float]:
        with self._lock:
            number = self.calls[point]
            self.calls[point] += 1
        for fault in self.pending:
            if fault.point == point and 0 <= number - fault.at < fault.times:
                if event := self.events.get(fault.kind):
                    event()
                self.struck.setdefault(fault, self.calls["model"])
                delay = random.Random(str(self.plan)).choice([0, 0.01, 0.05, 0.3, 1])
                return None if event else fault.kind, delay
        return None, 0
