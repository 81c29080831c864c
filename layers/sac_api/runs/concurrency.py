"""Bounds the runs at once in one process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sac_agent.engine import Engine
from sac_sdk.errors import NotFound, Throttled


class RunLimiter:
    def __init__(self, size: int) -> None:
        self._size = size
        self._starting: list[str] = []
        self._started: set[str] = set()
        self._lock = threading.Lock()

    @contextmanager
    def slot(self, engine: Engine, run_id: str) -> Iterator[None]:
        """Start the run inside this block. Its slot is free again once it has ended."""
        with self._lock:
            if self._full(run_id):
                self._started = {each for each in self._started if _running(engine, each)}
            if self._full(run_id):
                raise Throttled(
                    f"This server is working on {self._size} runs, the most that it takes at once. "
                    "Try again in a few seconds."
                )
            self._starting.append(run_id)
        try:
            yield
        finally:
            with self._lock:
                self._starting.remove(run_id)
                self._started.add(run_id)

    def _full(self, run_id: str) -> bool:
        return len({*self._starting, *self._started} - {run_id}) >= self._size


def _running(engine: Engine, run_id: str) -> bool:
    try:
        return engine.get(run_id).ended is None
    except NotFound:
        return False
