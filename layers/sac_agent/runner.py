"""What a host calls to take a run forward. Each call may be repeated, or made twice at once."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from sac_agent import fanout, loop, pauses
from sac_agent.context import OutOfTime, Stopped, Work, cancel_key, stop_for
from sac_agent.hosts.deadline import Deadline
from sac_agent.hosts.tasks import Continue, Done, FanOut, Next, Task
from sac_agent.models.port import Model
from sac_agent.run import Run, Verdict
from sac_agent.runs import ledger
from sac_agent.runs.claim import Claim, Superseded
from sac_agent.runs.ledger import Ledger
from sac_agent.stores.port import Store
from sac_sandbox.port import Parallel, Sandbox
from sac_sdk.errors import NotFound, SacError, Throttled, TooLarge, Unavailable

GRACE = 30  # seconds that a lease outlasts the work that it covers


@dataclass
class Worker:
    store: Store
    sandbox: Sandbox
    model: Model | None
    close: Callable[[Run], None]

    def advance(self, task: Task, deadline: Deadline) -> Next:
        claim = self._claim(task)
        if claim is None:
            return Done()
        try:
            if task.slice is not None:
                return self._advance_slice(claim, task.slice, deadline)
            claim.run.lease.expires = lease_until(claim.run, deadline)
            claim.save()
            reply = self.work_on(claim, deadline)
            if isinstance(reply, FanOut):
                # Branches write only their own records, so the lease must cover them all.
                claim.run.lease.expires = lease_until(claim.run, Deadline())
                claim.save()
            return reply
        except (Superseded, OutOfTime):
            return Continue()

    def work_on(self, claim: Claim, deadline: Deadline, *, inline: bool = False) -> Done | FanOut:
        work = Work(claim, claim.run, self.sandbox, self.model, deadline, inline)
        try:
            if fan_out := _guarded(work, lambda: loop.advance(work)):
                return fan_out
        except Stopped as stopped:
            self.end(claim, stopped.verdict)
        else:
            self.end(claim)
        return Done()

    def merge(self, task: Task) -> None:
        """Does nothing while a branch has work left: the run then fans out again."""
        claim = self._claim(task)
        # A stopped run keeps its branches as they are, so that it can be resumed.
        if claim and not stop_for(self.store, claim.run) and fanout.merge(claim):
            claim.run.lease.expires = lease_until(claim.run, Deadline.after(GRACE))
            with suppress(Superseded):
                claim.save()

    def fail(self, task: Task, reason: str) -> None:
        while claim := self._claim(task):
            with suppress(Superseded):
                if task.slice is None:
                    self.end(claim, Verdict("failed", reason))
                    return
                for branch in fanout.unfinished(claim, task.slice):
                    branch.run.status, branch.run.error = "failed", reason
                    branch.save()
                return

    def end(self, claim: Claim, otherwise: Verdict | None = None) -> None:
        """Record the verdict, with the rows of a step that was still under way."""
        run = claim.run
        if otherwise:
            # Saved first, so that the closers never record an ending that did not stand.
            run.verdict = run.verdict or otherwise
            run.lease.expires = time.time() + GRACE
            claim.save()
        verdict = Verdict("cancelled") if self.store.get(cancel_key(run.id)) else run.verdict
        assert verdict
        if pause := run.pause:
            with suppress(TooLarge, NotFound):
                entry = Ledger.of(fanout.so_far(claim, pause))
                ledger.count(claim, [*ledger.total(claim).emissions, *entry.emissions])
                run.draft = claim.keep(entry)
        run.status, run.error, run.ended = verdict.status, verdict.error, time.time()
        self.close(run)
        claim.save()

    def _claim(self, task: Task) -> Claim | None:
        """The task's run, unless it has ended or moved on without this task."""
        claim = Claim.read(self.store, task.run)
        if claim is None or claim.run.status != "running" or claim.run.lease.epoch != task.epoch:
            return None
        fan = claim.run.pause and claim.run.pause.fan
        return claim if task.slice is None or (fan and fan.number == task.fan) else None

    def _advance_slice(self, parent: Claim, slice_: int, deadline: Deadline) -> Done:
        assert parent.run.pause
        paused = pauses.waiting(parent, parent.run.pause).paused
        with suppress(Stopped):
            for branch in fanout.unfinished(parent, slice_):
                run = branch.run
                work = Work(branch, parent.run, self.sandbox, self.model, deadline)
                if isinstance(paused.call, Parallel):
                    _guarded(work, partial(loop.advance_items, work, paused.dump))
                else:
                    _guarded(work, partial(loop.advance, work))
                if run.verdict:
                    run.status, run.error = run.verdict.status, run.verdict.error
                    branch.save()
        return Done()


def lease_until(run: Run, deadline: Deadline) -> float:
    now = time.time()
    return max(now, min(now + deadline.left(), run.until)) + GRACE


def _guarded(work: Work, action: Callable[[], FanOut | None]) -> FanOut | None:
    """An error that trying again cannot mend is the run's verdict."""
    try:
        return action()
    except (Unavailable, Throttled):
        raise
    except SacError as error:
        work.run.verdict = Verdict("failed", str(error))
        work.claim.save()
        return None
