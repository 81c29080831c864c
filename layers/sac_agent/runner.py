"""Holds a run's lease while the loop works on it, and records how it ends.

Hosts call it through `Engine`. Each call may be repeated, or made twice at once.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from sac_agent import fanout, loop
from sac_agent.context import Context, OutOfTime, Stopped, cancel_key, reason_to_stop
from sac_agent.hosts.deadline import Deadline
from sac_agent.hosts.tasks import Continue, Done, FanOut, Next, Task
from sac_agent.models.port import Model
from sac_agent.run import Run
from sac_agent.runs import ledger, outcomes, traffic
from sac_agent.runs.claim import GRACE, Claim, Superseded
from sac_agent.runs.ledger import Ledger
from sac_agent.runs.state import Ending, FannedOut, PausedPhase
from sac_agent.stores.port import Store
from sac_sandbox.port import Outcome, Sandbox
from sac_sdk.errors import NotFound, SacError, Throttled, TooLarge, Unavailable
from sac_sdk.shortfall import Shortfall
from sac_web.port import Web


@dataclass
class Runner:
    store: Store
    sandbox: Sandbox
    model: Model | None
    run_end_hooks: Callable[[Run], None]
    web: Web | None = None
    reader: Model | None = None

    def advance(self, task: Task, deadline: Deadline) -> Next:
        """Work on the task's run or branches, and tell the host what to do next."""
        claim = self._claim(task)
        if claim is None:
            return Done()
        try:
            if task.slice is not None:
                return self._advance_branches(claim, task.slice, deadline)
            claim.extend_lease(deadline.left())
            claim.save()
            reply = self.work_on(claim, deadline)
            if isinstance(reply, FanOut):
                # Branches write only their own records, so the lease must cover them all.
                claim.extend_lease(Deadline().left())
                claim.save()
            return reply
        except (Superseded, OutOfTime):
            return Continue()

    def work_on(self, claim: Claim, deadline: Deadline, *, inline: bool = False) -> Done | FanOut:
        """Run the loop on a run whose lease the caller holds. Raises `OutOfTime`."""
        try:
            _run_loop(self._context(claim, claim, deadline, inline))
        except Stopped as stopped:
            self.end(claim, claim.state.stopped(stopped.status, stopped.error), stopped.cut_short)
            return Done()
        if isinstance(claim.state.phase, FannedOut):
            return fanout.tasks(claim, claim.state.phase)
        self.end(claim)
        return Done()

    def merge(self, task: Task) -> None:
        """Does nothing while a branch has work left: the run then fans out again."""
        claim = self._claim(task)
        # A stopped run keeps its branches as they are, so that it can be resumed.
        if claim and not reason_to_stop(claim) and fanout.merge(claim):
            claim.extend_lease(GRACE)
            with suppress(Superseded):
                claim.save()

    def fail(self, task: Task, reason: str) -> None:
        """The host has given up on the task. Fail its run, or only its branches if it has any."""
        while claim := self._claim(task):
            with suppress(Superseded):
                if task.slice is None:
                    self.end(claim, claim.state.stopped("failed", reason))
                    return
                for branch in fanout.unfinished_branches(claim, task.slice):
                    branch.run.status, branch.run.error = "failed", reason
                    branch.save()
                return

    def end(
        self, claim: Claim, unsaved: Ending | None = None, cut_short: Outcome | None = None
    ) -> None:
        """Record how the run ended, with the rows of a step that was still under way.

        `unsaved` is an ending that the loop did not reach itself. `cut_short` is what the program
        had done when it was stopped.
        """
        if unsaved:
            # Saved first, so that the end hooks never record an ending that did not stand.
            claim.enter(unsaved)
            claim.lease.expires = time.time() + GRACE
            claim.save()
        run, ending = claim.run, claim.state.phase
        assert isinstance(ending, Ending)
        with suppress(TooLarge, NotFound):
            _keep_draft(claim, ending, cut_short)
        run.status, run.error = ending.status, ending.error
        run.ended, run.reached_end = time.time(), ending.interrupted is None
        if not run.reached_end:
            if self.store.get(cancel_key(run.id)):
                run.status, run.error = "cancelled", None
            run.shortfalls.append(Shortfall("stopped", run.error or "The run was cancelled."))
        with suppress(NotFound):
            traffic.name_the_unfetched(self.store, run)
        self.run_end_hooks(run)
        claim.save()

    def _context(
        self, claim: Claim, root: Claim, deadline: Deadline, inline: bool = False
    ) -> Context:
        sandbox, model = self.sandbox, self.model
        return Context(claim, root, sandbox, model, deadline, inline, self.web, reader=self.reader)

    def _claim(self, task: Task) -> Claim | None:
        """The task's run, unless it has ended or moved on without this task."""
        claim = Claim.read(self.store, task.run)
        if claim is None or claim.run.status != "running" or claim.lease.epoch != task.epoch:
            return None
        phase = claim.state.phase
        is_current = isinstance(phase, FannedOut) and phase.number == task.fan
        return claim if task.slice is None or is_current else None

    def _advance_branches(self, parent: Claim, slice_: int, deadline: Deadline) -> Done:
        with suppress(Stopped):
            for branch in fanout.unfinished_branches(parent, slice_):
                context = self._context(branch, parent, deadline)
                _run_loop(context)
                if branch.run.status == "running":  # format 1 could save a branch as it was ending
                    context.enter(branch.state.phase)
        return Done()


def _keep_draft(claim: Claim, ending: Ending, cut_short: Outcome | None) -> None:
    """Show the rows of the step that was under way. A resumed run emits them again."""
    parts = [cut_short] if cut_short else []
    if isinstance(ending.interrupted, PausedPhase):
        parts.insert(0, fanout.so_far(claim, ending.interrupted))
    if parts:
        entry = Ledger.of(outcomes.joined(parts))
        ledger.count(claim, [*ledger.total(claim).emissions, *entry.emissions])
        claim.run.draft = claim.keep(entry)


def _run_loop(context: Context) -> None:
    """An error that trying again cannot mend ends the run."""
    try:
        loop.advance(context)
    except (Unavailable, Throttled):
        raise
    except SacError as error:
        context.enter(context.state.stopped("failed", str(error)))
