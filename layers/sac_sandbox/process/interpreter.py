"""A fresh Monty process, and the wall clock that ends it."""

import ctypes
import fcntl
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from pydantic_monty import ExternalModule, Monty, MontySession, ResourceLimits
from pydantic_monty._binary import find_monty_binary

from sac_sandbox.limits import MAX_HOST_CALLS, MAX_MEMORY, MAX_RECURSION, MAX_SECONDS
from sac_sandbox.port import IsStopped
from sac_sdk.threads import spawn

T = TypeVar("T")

# A dump keeps the tightest limits that it has met, so these are the same for every invocation.
# The duration only ends a worker whose host has died.
LIMITS = ResourceLimits(
    max_memory=MAX_MEMORY,
    max_recursion_depth=MAX_RECURSION,
    max_suspensions=MAX_HOST_CALLS,
    max_turn_duration_secs=MAX_SECONDS,
)
# Calls are answered from snapshots, so the function itself is never run.
HOST = {"_host": ExternalModule({"call": lambda: None})}

PIPE_BYTES = 2**20  # the most that Linux gives by default
STOP_CHECK_SECONDS = 0.2
HALT_SECONDS = 5.0  # given to a host call that outlives its program, to end by itself


class OutOfTime(Exception):
    pass


def fresh_process() -> Monty:
    """It starts when it is first needed, is replaced if it dies, and ends with the `with`."""
    return Monty(binary_path=_launcher(), min_processes=0, max_processes=1)


@cache
def _launcher() -> str:
    """The path of `launch.sh` by way of the binary's folder, which is how that finds the binary."""
    found = find_monty_binary()
    binary, script = Path(found).resolve(), Path(__file__).with_name("launch.sh")
    can_run = all(os.access(path, os.X_OK) for path in ("/bin/sh", script, binary))
    if sys.platform != "linux" or binary.name != "monty" or not can_run:
        return found
    return f"{binary.parent}{'/..' * len(binary.parents)}{script}"


def _widen_pipes(pid: int | None) -> None:
    """Variables and documents pass through these, by default in turns of 64 kB."""
    if sys.platform == "linux":
        for end in (0, 1):
            with suppress(OSError), Path(f"/proc/{pid}/fd/{end}").open("r+b", buffering=0) as pipe:
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)


def _halt(thread: threading.Thread) -> None:
    """A host call is outside the interpreter's limits, and might keep a core busy for hours."""
    thread.join(HALT_SECONDS)
    if thread.is_alive() and thread.ident:
        raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
        raise_in(ctypes.c_ulong(thread.ident), ctypes.py_object(SystemExit))


class Interpreter:
    """Monty's own clock stops during host calls, so the calling thread keeps the time."""

    def __init__(self, seconds: float, shared: Monty | None = None) -> None:
        self._shared = shared
        self._deadline = time.monotonic() + min(seconds, MAX_SECONDS)
        self._ended = threading.Event()
        self._lock = threading.Lock()
        self._pid: int | None = None

    def within_time(self, work: Callable[[], T], is_stopped: IsStopped = None) -> T:
        """Do `work` on a thread of its own. At the deadline or a stop, end the process."""
        result = spawn(work)
        thread = result.thread
        try:
            while not result.done() and (left := self._deadline - time.monotonic()) > 0:
                thread.join(min(left, STOP_CHECK_SECONDS))
                if is_stopped and not result.done() and is_stopped():
                    break
            if not result.done():
                raise OutOfTime
            return result.result()
        finally:
            self._kill()
            thread.join(0.05)  # to reap the process
            if not result.done():
                threading.Thread(target=_halt, args=(thread,), daemon=True).start()

    @contextmanager
    def started(self) -> Iterator[MontySession]:
        with (
            nullcontext(self._shared) if self._shared else fresh_process() as pool,
            pool.checkout(
                limits=LIMITS, os_policy={"sleep": "call_host"}, external_modules=HOST
            ) as monty,
        ):
            try:
                with self._lock:
                    self._pid = monty.worker_pid
                _widen_pipes(monty.worker_pid)
                self.sleep(0)
                yield monty
            finally:
                if not self._shared:
                    self._kill()  # sooner than it could free its values
                with self._lock:
                    self._pid = None

    def sleep(self, seconds: float) -> None:
        if self._ended.wait(min(seconds, MAX_SECONDS)):
            raise OutOfTime

    def _kill(self) -> None:
        with self._lock:
            self._ended.set()
            if self._pid is not None:
                with suppress(ProcessLookupError):
                    os.kill(self._pid, signal.SIGKILL)
