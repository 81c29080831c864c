"""A run or a branch in hand, with what is needed to take it forward."""

import time
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from sac_agent.hosts.deadline import Deadline
from sac_agent.limits import STEP_SECONDS
from sac_agent.models.port import Model
from sac_agent.run import Budget, Run, Status
from sac_agent.runs import ledger, traffic
from sac_agent.runs.budget import ran_out
from sac_agent.runs.claim import Claim, folder_of
from sac_agent.runs.state import Ending, LoopState, Phase
from sac_agent.shortfalls.record import undone
from sac_sandbox.port import Outcome, Sandbox, Setting
from sac_sdk.errors import Unavailable
from sac_sdk.messages.mapping import Assignment
from sac_sdk.messages.web import Visit, WebAccess
from sac_web.port import Web


class OutOfTime(Exception):
    """This worker can do no more. The run has time left, and goes on from its last save."""


class Stopped(Exception):
    """The whole run was cancelled, or its time is up."""

    def __init__(self, status: Status, error: str | None = None) -> None:
        self.status, self.error = status, error
        self.cut_short: Outcome | None = None  # what the program had done when it was stopped


def cancel_key(run_id: str) -> str:
    """Cancelling sets a flag, so that a worker can still save what it has paid for."""
    return f"{folder_of(run_id)}cancel"


def reason_to_stop(claim: Claim) -> Stopped | None:
    if claim.store.get(cancel_key(claim.run.id)):
        return Stopped("cancelled")
    if time.time() >= claim.state.until:
        return Stopped("incomplete", ran_out(claim.run.request.budget.max_seconds, "seconds"))
    return None


@dataclass
class Context:
    claim: Claim  # the run or branch that is being worked on
    root: Claim  # the same claim or, in a branch, its parent's
    sandbox: Sandbox
    model: Model | None  # the planner, which writes the programs
    deadline: Deadline  # this worker's; the run's own is `root.state.until`
    inline: bool = False  # within an HTTP request, so slow calls and retries are left to the host
    web: Web | None = None
    last_pages: list[Visit] | None = None  # the web pages of a saved program's last good run
    reader: Model | None = None  # for `find`, `review` and `extract`

    @property
    def run(self) -> Run:
        return self.claim.run

    @property
    def state(self) -> LoopState:
        return self.claim.state

    @property
    def budget(self) -> Budget:
        return self.run.request.budget

    @property
    def in_branch(self) -> bool:
        return self.claim is not self.root

    @property
    def in_map_docs(self) -> bool:
        return bool(self.state.items and self.state.items.assignment)

    def enter(self, phase: Phase) -> None:
        """Save the run in its next phase. A branch has no end hooks, so it ends at once."""
        self.claim.enter(phase)
        if self.in_branch and isinstance(phase, Ending):
            self.run.status, self.run.error = phase.status, phase.error
        self.claim.save()

    def seconds(self, most: float) -> float:
        """A time-out of at most this, which outlasts neither the worker nor the run."""
        return max(0.01, min(most, self.deadline.left(), self.root.state.until - time.time()))

    def check(self) -> None:
        """Raise if no new work may start."""
        if stopped := reason_to_stop(self.root):
            raise stopped
        if self.deadline.is_near():
            raise OutOfTime

    def is_stopped(self) -> bool:
        """Never raises, since the caller may hold replies that are paid for and not yet saved."""
        with suppress(Unavailable):
            return reason_to_stop(self.root) is not None
        return False

    def is_overdue(self) -> bool:
        """Whether a time-out just now was the clock's doing, and not the program's or model's."""
        return self.seconds(1) < 1

    def is_cut_short(self) -> bool:
        """Whether a program that was just rolled back is not to blame for that."""
        return self.is_overdue() or self.is_stopped()

    def setting(self) -> Setting:
        """All that one invocation of the sandbox is told of the run, as it cannot read it."""
        return Setting(
            view=self.run.request.view,
            seconds=self.seconds(STEP_SECONDS),
            index_calls=max(0, self.state.index_calls - self.run.usage.index_calls),
            run=self.root.run.id,
            in_branch=self.in_branch,
            web=WebAccess(self.run.request.web, traffic.encoded(self.root, self.claim)),
            read=ledger.read_so_far(self.claim, self.root),
            assignment=self._assignment(),
        )

    def _assignment(self) -> Assignment | None:
        """In a branch of `map_docs`: its slice, with what the sandbox must know of the run."""
        items, run = self.state.items, self.root.run
        if not (items and items.assignment):
            return None
        failures = undone(self.root.store, run).failures
        wanted = [subject for failure in failures for subject in failure.shortfall.subjects]
        return replace(items.assignment, surveyed=run.request.program is not None, wanted=wanted)
