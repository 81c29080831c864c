"""Dividing a paused call among branches, and merging what they bring back."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from sac_agent import calls
from sac_agent.calls import map_docs
from sac_agent.hosts.tasks import FanOut, Task
from sac_agent.limits import BRANCH_OUTPUT, FAN_OUT_BYTES, SLICES
from sac_agent.run import Request, Run
from sac_agent.runs import traffic
from sac_agent.runs.budget import tokens_left
from sac_agent.runs.claim import Claim
from sac_agent.runs.outcomes import joined, paused_in
from sac_agent.runs.state import (
    FannedOut,
    LoopState,
    Merged,
    Opening,
    PausedPhase,
    Waiting,
    unfinished,
)
from sac_sandbox.port import Outcome, Paused
from sac_sdk.messages.mapping import Progress
from sac_sdk.messages.reading import merged
from sac_sdk.text import lines
from sac_sdk.threads import spawn

T = TypeVar("T")
READ_AT_ONCE = 10
TOO_MUCH = f"The results up to it fill the limit of {FAN_OUT_BYTES / 1e6:.0f} MB. Return less."


def divide(parent: Claim, waiting: Waiting, split: calls.Branches) -> FannedOut:
    run, state = parent.run, parent.state
    state.fan_outs += 1
    run.steps[-1].branches += split.items
    return FannedOut(
        outcome=waiting.outcome,
        number=state.fan_outs,
        branches=split.branches,
        tokens=max(1, tokens_left(run) // split.branches),
        index_calls=(state.index_calls - run.usage.index_calls) // split.branches,
        usage=replace(run.usage),
        documents=split.documents,
    )


def tasks(parent: Claim, fan: FannedOut) -> FanOut:
    slices = range(min(fan.branches, SLICES))
    return FanOut([Task(parent.run.id, parent.lease.epoch, fan.number, n) for n in slices])


def unfinished_branches(parent: Claim, slice_: int) -> list[Claim]:
    fan = parent.state.phase
    assert isinstance(fan, FannedOut)
    _, paused = paused_in(parent, fan)
    branches = [_branch(parent, fan, paused, n) for n in range(slice_, fan.branches, SLICES)]
    return [branch for branch in branches if branch.run.status == "running"]


def _branch(parent: Claim, fan: FannedOut, paused: Paused, n: int) -> Claim:
    """A branch as it was last saved, or as it starts."""
    run_id, asked = _branch_id(parent, fan, n), parent.run.request
    branch = Claim.read(parent.store, run_id)
    if branch is None:
        request = Request(view=asked.view, instructions=asked.instructions, web=asked.web)
        run = Run(id=run_id, request=request, created=parent.run.created)
        branch = Claim(parent.store, run, LoopState(phase=Opening(), index_calls=fan.index_calls))
        calls.module_for(paused).start_branch(branch, paused.arguments, fan, n)
    budget, used = asked.budget, fan.usage
    branch.run.request.budget = replace(
        budget,
        max_tokens=fan.tokens,
        max_searches=_share((budget.max_searches or 0) - used.web_searches, fan, n),
        max_fetches=_share((budget.max_fetches or 0) - used.web_fetches, fan, n),
    )
    return branch


def _branch_id(parent: Claim, fan: FannedOut, n: int) -> str:
    return f"{parent.run.id}/{fan.number}-{n}"


def _share(left: int, fan: FannedOut, n: int) -> int | None:
    """The first branches get the remainder. None is no share at all."""
    return max(0, (left + fan.branches - 1 - n) // fan.branches) or None


def merge(parent: Claim) -> bool:
    """Put the branches' results where the program will find them, if every branch has ended."""
    if not isinstance(fan := parent.state.phase, FannedOut):
        return False
    outcome, results, ended = _gather(parent, fan)
    if ended:
        parent.enter(Merged(parent.keep(outcome), parent.keep(results)))
    return ended


def so_far(parent: Claim, phase: PausedPhase) -> Outcome:
    """What a paused step has done, in its branches too. Their usage is added to the parent's."""
    return (_gather(parent, phase) if isinstance(phase, FannedOut) else paused_in(parent, phase))[0]


def progress(parent: Claim) -> Progress | None:
    """Branches write only their own records, so whoever asks adds them up."""
    fan = unfinished(parent.state.phase)
    if not (isinstance(fan, FannedOut) and fan.documents):
        return None
    ids = [_branch_id(parent, fan, n) for n in range(fan.branches)]
    branches = _each([partial(Claim.read, parent.store, run_id) for run_id in ids])
    done = sum(branch.state.items.done for branch in branches if branch and branch.state.items)
    return Progress(done, fan.documents)


def _gather(parent: Claim, fan: FannedOut) -> tuple[Outcome, list[Any], bool]:
    """The step with what its branches have done, their results in order, and whether all ended."""
    before, paused = paused_in(parent, fan)
    branches = _each([partial(_branch, parent, fan, paused, n) for n in range(fan.branches)])
    ended = all(branch.run.status != "running" for branch in branches)
    traffic.gather(parent, branches)
    parent.run.usage, size, collecting = replace(fan.usage), 0, []
    for n, branch in enumerate(branches):
        run, items = branch.run, branch.state.items
        parent.run.usage.add(run.usage)
        parent.run.coverage = merged(parent.run.coverage, run.coverage)
        parent.state.was_cut |= branch.state.was_cut
        size += sum(blob.size for blob in (items.outcomes if items else run.ledger))
        if size > FAN_OUT_BYTES:
            run.status, run.error, run.ledger, branch.state.items = "failed", TOO_MUCH, [], None
        collect = calls.module_for(paused).collect
        collecting.append(partial(collect, branch, paused.arguments, fan, n))
    brought = [pair for pairs in _each(collecting) for pair in pairs]
    together = joined([outcome for outcome, _ in brought], BRANCH_OUTPUT)
    results = [result for _, result in brought]
    if fan.documents:
        together.output = lines(together.output, map_docs.summary(together, results, branches))
    outcome = replace(joined([before, together]), end=paused, answer=before.answer)
    return outcome, results, ended


def _each(reads: Sequence[Callable[[], T]]) -> list[T]:
    batches = (reads[start : start + READ_AT_ONCE] for start in range(0, len(reads), READ_AT_ONCE))
    return [future.result() for batch in batches for future in list(map(spawn, batch))]
