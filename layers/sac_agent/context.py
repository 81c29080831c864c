"""A run or a branch in hand, with what is needed to take it forward."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from sac_agent.hosts.deadline import Deadline
from sac_agent.limits import STEP_SECONDS
from sac_agent.models.port import Model
from sac_agent.run import Run, Verdict
from sac_agent.runs.budget import ran_out
from sac_agent.runs.claim import Claim, folder_of
from sac_agent.stores.port import Store
from sac_sandbox.port import Sandbox, Setting
from sac_sdk.errors import Unavailable

T = TypeVar("T")


class OutOfTime(Exception):
    """This invocation can do no more. The next one goes on from the last save."""


class Stopped(Exception):
    """The whole run was cancelled, or its time is up."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


def cancel_key(run_id: str) -> str:
    """Cancelling sets a flag, so that a worker can still save what it has paid for."""
    return f"{folder_of(run_id)}cancel"


def stop_for(store: Store, run: Run) -> Verdict | None:
    if store.get(cancel_key(run.id)):
        return Verdict("cancelled")
    if time.time() >= run.until:
        return Verdict("incomplete", ran_out(run.request.budget.max_seconds, "seconds"))
    return None


@dataclass
class Work:
    claim: Claim
    root: Run  # the run itself, or a branch's parent
    sandbox: Sandbox
    model: Model | None
    deadline: Deadline
    inline: bool = False  # a caller is waiting, so nothing is tried twice

    @property
    def run(self) -> Run:
        return self.claim.run

    @property
    def in_branch(self) -> bool:
        return self.run.id != self.root.id

    def seconds(self, most: float) -> float:
        return max(0.01, min(most, self.deadline.left(), self.root.until - time.time()))

    def check(self) -> None:
        """Raise if no new work may start."""
        if verdict := stop_for(self.claim.store, self.root):
            raise Stopped(verdict)
        if self.deadline.is_near():
            raise OutOfTime

    def is_stopped(self) -> bool:
        """Never raises, since the caller may hold replies that are paid for and not yet saved."""
        with suppress(Unavailable):
            return stop_for(self.claim.store, self.root) is not None
        return False

    def is_overdue(self) -> bool:
        """Whether a time-out just now was the clock's doing, and not the program's or model's."""
        return self.seconds(1) < 1

    def setting(self) -> Setting:
        return Setting(
            view=self.run.request.view,
            seconds=self.seconds(STEP_SECONDS),
            index_calls=max(0, self.run.index_calls - self.run.usage.index_calls),
            run=self.root.id,
            in_branch=self.in_branch,
        )


def spawn(function: Callable[[], T]) -> "Future[T]":
    """Call in a daemon thread. A pool's threads would hold up Ctrl-C until a model answers."""
    future: Future[T] = Future()

    def call() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future
