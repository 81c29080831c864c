"""The embedded sandbox, which runs the slices of `map_docs` in processes of their own.

Reading the index and checking quotes are Python, so threads would share one core between them.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe

from sac_sandbox.local import LocalSandbox
from sac_sandbox.port import IsStopped, Outcome, Resume, RolledBack, Setting, Start
from sac_sdk.errors import SacError, Unavailable
from sac_sdk.index.port import Index
from sac_sdk.index.settings import IndexSettings, index_from
from sac_sdk.semantic import Models

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
IDLE_SECONDS = 5.0
STOP_CHECK_SECONDS = 0.2
STOP = None  # sent in place of a job


class Worker:
    """Not `multiprocessing.Process`, which would run the user's own script again."""

    def __init__(self, settings: IndexSettings, reranker: str | None) -> None:
        self._pipe, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the parent, which cancels the run
            )
        self._pipe.send((settings, reranker))

    def run(
        self, setting: Setting, job: Start | Resume, is_stopped: IsStopped
    ) -> Outcome | SacError:
        self._pipe.send((setting, job))
        while not self._pipe.poll(STOP_CHECK_SECONDS):
            if is_stopped and is_stopped():
                self._pipe.send(STOP)
                break
        reply: Outcome | SacError = self._pipe.recv()
        return reply

    def close(self) -> None:
        self._pipe.close()
        self._process.wait()


class WorkerSandbox(LocalSandbox):
    """Has a worker for each core while there are slices to run, and none once they are idle."""

    def __init__(self, index: Index, models: Models, settings: IndexSettings) -> None:
        super().__init__(index, models)
        self._recipe = settings, models.reranker_name
        self._cores = threading.Semaphore(CORES)
        self._idle: list[Worker] = []

    def run(self, setting: Setting, job: Start | Resume, is_stopped: IsStopped = None) -> Outcome:
        if setting.assignment is None or setting.assignment.slice.is_whole:
            return super().run(setting, job, is_stopped)
        with self._cores:
            if is_stopped and is_stopped():
                return Outcome(end=RolledBack("The run was stopped."))
            worker = None
            try:
                worker = self._borrow()
                reply = worker.run(setting, job, is_stopped)
            except (EOFError, OSError) as error:
                if worker:
                    worker.close()
                raise Unavailable(f"A worker process of map_docs ended: {error!r}.") from None
            self._idle.append(worker)
        timer = threading.Timer(IDLE_SECONDS, self._retire, [worker])
        timer.daemon = True
        timer.start()
        if isinstance(reply, SacError):
            raise reply
        return reply

    def _borrow(self) -> Worker:
        with suppress(IndexError):
            return self._idle.pop()
        return Worker(*self._recipe)

    def _retire(self, worker: Worker) -> None:
        with suppress(ValueError):  # it is at work again
            self._idle.remove(worker)
            worker.close()


def _serve(pipe: Connection) -> None:
    """Until the parent closes the pipe, or dies. Either stops the program that is running."""
    settings, reranker = pipe.recv()
    sandbox = LocalSandbox(index_from(settings), Models(reranker=reranker))
    while True:
        if (message := pipe.recv()) is not STOP:
            setting, job = message
            try:
                pipe.send(sandbox.run(setting, job, pipe.poll))
            except SacError as error:
                pipe.send(error)


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])))
