"""The embedded host: what the state machine does, in threads."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar, cast

from sac_agent.hosts.deadline import Deadline
from sac_agent.hosts.tasks import Done, FanOut, Task
from sac_agent.runs.claim import folder_of
from sac_agent.stores.folder import FolderStore
from sac_agent.stores.port import Store
from sac_sdk.errors import SacError, Throttled, Unavailable
from sac_sdk.threads import spawn

if TYPE_CHECKING:
    from sac_agent.engine import Engine

T = TypeVar("T")
logger = logging.getLogger(__name__)


class Threads:
    """Needs a `FolderStore`, through which processes see each other at work."""

    revives = False  # a command that only lists runs must not start to spend

    def __init__(self, branches: int = 8, delays: Sequence[float] = (0.2, 1, 2, 4, 8, 15)) -> None:
        self._branches, self._delays = branches, delays

    def attending(self, store: Store, run_id: str) -> AbstractContextManager[None]:
        return cast(FolderStore, store).attending(folder_of(run_id))

    def is_attended(self, store: Store, run_id: str) -> bool:
        return cast(FolderStore, store).is_attended(folder_of(run_id))

    def was_aborted(self, task: Task) -> bool:
        return False

    def start_task(self, engine: "Engine", task: Task) -> None:
        attendance = ExitStack()
        attendance.enter_context(self.attending(engine.store, task.run))
        spawn(partial(self._drive, engine, task)).add_done_callback(lambda _: attendance.close())

    def _drive(self, engine: "Engine", task: Task) -> None:
        try:
            while (reply := self._with_retries(lambda: engine.advance(task, Deadline()))) != Done():
                if isinstance(reply, FanOut):
                    slots = threading.Semaphore(self._branches)
                    wait([spawn(partial(self._slice, engine, t, slots)) for t in reply.tasks])
                    self._with_retries(lambda: engine.merge(task))
        except Exception as error:
            reason = str(error)
            if not isinstance(error, SacError):
                logger.debug("Run %s failed", task.run, exc_info=True)
                reason = f"An internal error stopped the run: {type(error).__name__}: {error}"
            with suppress(SacError):
                self._with_retries(lambda: engine.fail(task, reason))

    def _slice(self, engine: "Engine", task: Task, slots: threading.Semaphore) -> None:
        with slots:
            self._drive(engine, task)

    def _with_retries(self, action: Callable[[], T]) -> T:
        for delay in self._delays:
            with suppress(Unavailable, Throttled):
                return action()
            time.sleep(delay)
        return action()
