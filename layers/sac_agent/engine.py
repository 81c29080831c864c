"""Runs, as callers see them: start, read, list, cancel and resume. It checks no permissions.

Hosts call `advance`, `merge` and `fail`, which lead to `runner.py` and from there to `loop.py`.
"""

import re
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Protocol

from msgspec.structs import replace

from sac_agent import fanout, limits
from sac_agent.context import OutOfTime, cancel_key, reason_to_stop
from sac_agent.hosts.deadline import Deadline
from sac_agent.hosts.tasks import Done, Next, Task
from sac_agent.models.port import Model
from sac_agent.models.settings import SET_UP
from sac_agent.run import Budget, Further, Request, Run
from sac_agent.runner import Runner
from sac_agent.runs import ledger, lifecycle
from sac_agent.runs.budget import Ceilings
from sac_agent.runs.claim import GRACE, Claim, Superseded, folder_of
from sac_agent.runs.ledger import Ledger
from sac_agent.runs.state import Answering, Ending, unfinished
from sac_agent.stores.port import Damaged, Store
from sac_sandbox.port import Sandbox
from sac_sdk.errors import Conflict, Invalid, NotFound, SacError, Throttled, Unavailable
from sac_sdk.messages.mapping import Progress
from sac_sdk.rows import Row
from sac_sdk.shortfall import Shortfall
from sac_web import settings as web_settings
from sac_web.port import Web

RUN_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
EndHook = Callable[["Engine", Run], None]


class Host(Protocol):
    """Takes runs on in the background: threads, or Step Functions."""

    revives: bool  # whether reading a run whose worker has gone sets it going again

    def attending(self, store: Store, run_id: str) -> AbstractContextManager[None]:
        """Have `is_attended` say yes, until the block ends or the process does."""

    def is_attended(self, store: Store, run_id: str) -> bool: ...

    def was_aborted(self, task: Task) -> bool:
        """Whether what was running this task has been ended from outside."""

    def start_task(self, engine: "Engine", task: Task) -> None: ...


class Engine:
    def __init__(
        self,
        *,
        store: Store,
        sandbox: Sandbox,
        model: Model | None,
        host: Host,
        reader: Model | None = None,
        ceilings: Ceilings | None = None,
        end_hooks: Sequence[EndHook] = (),
        web: Web | None = None,
    ) -> None:
        self.web = web
        self.store, self.sandbox, self.model, self.host = store, sandbox, model, host
        self.reader = reader or model
        self.ceilings, self.end_hooks = ceilings or Ceilings(), list(end_hooks)

    def start(
        self, request: Request, *, run_id: str | None = None, deadline: Deadline | None = None
    ) -> Run:
        """Save a run, and hand it to the host. With a `deadline`, first work on it until then."""
        if run_id and Claim.read(self.store, run_id):
            return self.get(run_id)
        lifecycle.validate(request)
        if request.code is None and self.model is None:
            raise Invalid(SET_UP)
        if request.web and self.web is None:
            raise Invalid(web_settings.SET_UP)
        previous = self._recovered(request.previous) if request.previous else None
        self.sandbox.query(request.view, "exists", {})  # raises if a collection is missing
        request = replace(request, budget=self.ceilings.grant(request.budget))
        claim = lifecycle.new_run(self.store, run_id or uuid.uuid4().hex[:16], request, previous)
        run = claim.run
        claim.extend_lease(deadline.left() if deadline else GRACE)
        self.store.put(_listing_key(run), b"")
        with suppress(Superseded), self.host.attending(self.store, run.id):
            claim.save()
            if deadline is None:
                self._start_task(claim)
                return run
            with suppress(OutOfTime, Unavailable, Throttled):
                if self._runner.work_on(claim, deadline, inline=True) == Done():
                    return run
            self._hand_over(self._claim(run.id))
        return self.get(run.id)

    def get(self, run_id: str) -> Run:
        """It may write: a run whose worker has gone is taken up again, or ended."""
        claim = self._recovered(run_id)
        run, phase = claim.run, unfinished(claim.state.phase)
        can_stop = run.status == "running" and not isinstance(phase, Answering | None)
        if can_stop and self.store.get(cancel_key(run.id)):
            run.status = "cancelled"  # shown at once; `ended` is set when the worker stops
        return run

    def wait(self, run_id: str, seconds: float) -> Run:
        deadline = Deadline.after(seconds)
        while (run := self._recovered(run_id).run).ended is None and deadline.left() > 0:
            age = max(0, time.time() - run.created)
            time.sleep(max(0, min(0.01 + age / 10, 0.5, deadline.left())))
        return run if run.ended else self.get(run_id)

    def progress(self, run: Run) -> Progress | None:
        """How many documents a `map_docs` has done, if the run is in one."""
        in_branches = run.steps and run.steps[-1].state == "running" and run.steps[-1].branches
        return fanout.progress(self._claim(run.id)) if in_branches else None

    def ledger(self, run: Run) -> Ledger:
        return ledger.total(Claim.to_read(self.store, run))

    def rows(self, run: Run) -> list[Row]:
        return self.ledger(run).rows

    def runs(self, after: str | None = None, *, before: float | None = None) -> Iterator[Run]:
        """Newest first, from the one that follows the run `after`, or began `before` a time."""
        start = _listing_key(self._claim(after).run) if after else ""
        start = max(start, _listing_time(before)) if before else start
        for key in self.store.keys("listing/", start):
            with suppress(NotFound, Damaged):
                if _listing_key(run := self.get(key.partition("-")[2])) == key:
                    yield run

    def cancel(self, run_id: str) -> Run:
        if self.get(run_id).status == "running":
            self.store.put(cancel_key(run_id), b"")
        return self.get(run_id)

    def resume(self, run_id: str, budget: Budget | None = None, read: Further | None = None) -> Run:
        """Go on with a run that stopped short, or `read` further. A budget counts what is spent."""
        claim = self._recovered(run_id)
        if claim.run.status == "running":
            raise Conflict(f"Run {run_id} is still at work. Wait until it has stopped.")
        lifecycle.reopen(claim, self.ceilings, budget or Budget(), read)
        self.store.delete(cancel_key(run_id))
        with suppress(Superseded), self.host.attending(self.store, run_id):
            self._hand_over(claim)
        return self.get(run_id)

    def delete(self, run_id: str) -> None:
        run = self._recovered(run_id).run
        if run.status == "running":
            raise Conflict(f"Run {run_id} is still at work. Cancel it, and wait until it stops.")
        folder = folder_of(run_id)
        for key in [f"{folder}run.json", _listing_key(run), *self.store.keys(folder)]:
            self.store.delete(key)

    def advance(self, task: Task, deadline: Deadline) -> Next:
        return self._runner.advance(task, deadline)

    def merge(self, task: Task) -> None:
        self._runner.merge(task)

    def fail(self, task: Task, reason: str) -> None:
        self._runner.fail(task, reason)

    @property
    def _runner(self) -> Runner:
        hooks = self._run_end_hooks
        return Runner(self.store, self.sandbox, self.model, hooks, web=self.web, reader=self.reader)

    def _run_end_hooks(self, run: Run) -> None:
        for hook in self.end_hooks:
            try:
                hook(self, run)
            except (Unavailable, Throttled):
                raise
            except Exception as error:  # It would fail again, and the run would never end.
                why = str(error) if isinstance(error, SacError) else type(error).__name__
                problem = f"The run's records could not be closed: {why}"
                run.fall_short(Shortfall("other", problem))

    def _claim(self, run_id: str) -> Claim:
        claim = Claim.read(self.store, run_id) if RUN_ID.fullmatch(run_id) else None
        if claim is None:
            raise NotFound(f'There is no run "{run_id[:80]}". `sac runs` lists them.')
        return claim

    def _recovered(self, run_id: str) -> Claim:
        """The run, taken up again or ended first if whoever held it has gone."""
        claim = self._claim(run_id)
        run, lease = claim.run, claim.lease
        if run.status != "running":
            return claim
        is_ending = isinstance(claim.state.phase, Ending)
        aborted = time.time() - run.created > 1 and self.host.was_aborted(Task(run_id, lease.epoch))
        if (
            not aborted
            and time.time() < lease.expires
            and self.host.is_attended(self.store, run_id)
        ):
            return claim
        # A run with only its end hooks left is revived too: this caller may lack the time for them.
        revive = self.host.revives and (is_ending or not (aborted or reason_to_stop(claim)))
        lost = f"The run was interrupted. Go on with `sac runs resume {run.id}`."
        lease.revivals += 1
        with suppress(Superseded), self.host.attending(self.store, run_id):
            if revive and lease.revivals <= limits.REVIVALS:
                self._hand_over(claim)
            elif lease.revivals <= 2 * limits.REVIVALS:
                self._runner.end(claim, claim.state.stopped("failed", lost))
            else:
                # Whoever tries to end it in the usual way dies of that.
                run.status, run.ended = "failed", time.time()
                run.error = "The run's records could not be closed, however often that was tried."
                claim.save()
        return self._claim(run_id)

    def _hand_over(self, claim: Claim) -> None:
        """Give the run to the host in a new epoch, which voids every earlier task."""
        if claim.run.status == "running":
            claim.lease.epoch += 1
            claim.extend_lease(GRACE)
            claim.save()
            self._start_task(claim)

    def _start_task(self, claim: Claim) -> None:
        try:
            self.host.start_task(self, Task(claim.run.id, claim.lease.epoch))
        except (Unavailable, Throttled):
            # A later `get` tries again: soon, but not so soon that polls use up the revivals.
            claim.lease.expires = time.time() + 3**claim.lease.revivals
            claim.save()


def _listing_key(run: Run) -> str:
    return f"{_listing_time(run.created)}-{run.id}"


def _listing_time(moment: float) -> str:
    """Stores list in ascending order, so time counts down."""
    return f"listing/{10**16 - int(max(moment, 1) * 1e6):016}"
