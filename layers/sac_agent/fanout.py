"""`parallel` and `delegate`: dividing a run into branches, and merging what they bring back."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from sac_agent.context import spawn
from sac_agent.hosts.tasks import FanOut, Task
from sac_agent.limits import BRANCH_OUTPUT, DELEGATE_TOKENS, FAN_OUT_BYTES, SLICES
from sac_agent.pauses import joined, set_pause, waiting
from sac_agent.run import Budget, Fan, Pause, Request, Run
from sac_agent.runs import ledger
from sac_agent.runs.budget import tokens_left
from sac_agent.runs.claim import Claim
from sac_sandbox.port import Delegate, Outcome, Parallel, Returned, RolledBack
from sac_sdk.rows import standing
from sac_sdk.text import lines, shorten

T = TypeVar("T")
READ_AT_ONCE = 10
TOO_MUCH = f"The results up to it fill the limit of {FAN_OUT_BYTES / 1e6:.0f} MB. Return less."
Call = Parallel | Delegate


def refusal(run: Run, call: Call) -> str | None:
    most = max(0, tokens_left(run)) // DELEGATE_TOKENS
    if isinstance(call, Delegate) and len(call.questions) > most:
        return (
            f"delegate(): each question needs {DELEGATE_TOKENS:,} tokens at least, so the budget "
            f"covers {most:,}, not {len(call.questions):,}. Ask fewer, or use parallel()."
        )
    return None


def divide(run: Run, call: Call) -> Fan:
    size = len(call.questions if isinstance(call, Delegate) else call.labels)
    branches = size if isinstance(call, Delegate) else min(size, SLICES)
    run.fans += 1
    run.steps[-1].branches += size
    return Fan(
        number=run.fans,
        branches=branches,
        tokens=max(1, tokens_left(run) // branches),
        index_calls=(run.index_calls - run.usage.index_calls) // branches,
        usage=replace(run.usage),
    )


def redivide(run: Run, fan: Fan, old: Budget) -> None:
    """Fit the branches' shares to the budget with which the run is resumed."""
    more = (run.request.budget.max_tokens or 0) - (old.max_tokens or 0)
    # With less, any one branch may have spent nothing yet.
    share = fan.tokens + more // fan.branches if more >= 0 else tokens_left(run) // fan.branches
    fan.tokens = max(1, share)


def tasks(run: Run, fan: Fan) -> FanOut:
    slices = range(min(fan.branches, SLICES))
    return FanOut([Task(run.id, run.lease.epoch, fan.number, place) for place in slices])


def unfinished(parent: Claim, slice_: int) -> list[Claim]:
    pause = parent.run.pause
    assert pause and pause.fan
    call = waiting(parent, pause).paused.call
    assert isinstance(call, Call)
    numbers = range(slice_, pause.fan.branches, SLICES)
    branches = [_branch(parent, pause.fan, call, number) for number in numbers]
    return [branch for branch in branches if branch.run.status == "running"]


def _branch(parent: Claim, fan: Fan, call: Call, number: int) -> Claim:
    """A branch as it was last saved, or as it starts."""
    run_id, asked = f"{parent.run.id}/{fan.number}-{number}", parent.run.request
    request = Request(view=asked.view)
    run = Run(id=run_id, request=request, created=parent.run.created, index_calls=fan.index_calls)
    if isinstance(call, Delegate):
        request.question, request.instructions = call.questions[number], asked.instructions
    else:
        run.items = _items(fan, call, number)
    branch = Claim.read(parent.store, run_id) or Claim(parent.store, run)
    branch.run.request.budget = replace(asked.budget, max_tokens=fan.tokens)
    return branch


def _items(fan: Fan, call: Parallel, number: int) -> list[int]:
    size = len(call.labels)
    return list(range(number * size // fan.branches, (number + 1) * size // fan.branches))


def merge(parent: Claim) -> bool:
    """Put the branches' results where the program will find them, if every branch has ended."""
    pause = parent.run.pause
    if not (pause and pause.fan):
        return False
    outcome, values, ended = _gather(parent, pause, pause.fan)
    if ended:
        set_pause(parent, outcome)
        assert parent.run.pause
        parent.run.pause.value = parent.keep(values)
    return ended


def so_far(parent: Claim, pause: Pause) -> Outcome:
    """What a paused step has done, in its branches too. Their usage is added to the parent's."""
    return _gather(parent, pause, pause.fan)[0] if pause.fan else waiting(parent, pause).so_far


def _gather(parent: Claim, pause: Pause, fan: Fan) -> tuple[Outcome, list[Any], bool]:
    """The step with what its branches have done, their results in order, and whether all ended."""
    before, paused = waiting(parent, pause)
    call = paused.call
    assert isinstance(call, Call)
    branches = _each([partial(_branch, parent, fan, call, n) for n in range(fan.branches)])
    ended = all(branch.run.status != "running" for branch in branches)
    parent.run.usage, size, collecting = replace(fan.usage), 0, []
    for number, branch in enumerate(branches):
        run = branch.run
        parent.run.usage.add(run.usage)
        size += sum(blob.size for blob in run.returns + run.ledger)
        if size > FAN_OUT_BYTES:
            run.status, run.error, run.returns, run.ledger = "failed", TOO_MUCH, [], []
        collecting.append(partial(_collect, branch, fan, call, number))
    brought = [pair for pairs in _each(collecting) for pair in pairs]
    together = joined([outcome for outcome, _ in brought], BRANCH_OUTPUT)
    outcome = replace(joined([before, together]), end=paused, answer=before.answer)
    return outcome, [value for _, value in brought], ended


def _each(reads: Sequence[Callable[[], T]]) -> list[T]:
    batches = (reads[start : start + READ_AT_ONCE] for start in range(0, len(reads), READ_AT_ONCE))
    return [future.result() for batch in batches for future in list(map(spawn, batch))]


def _collect(branch: Claim, fan: Fan, call: Call, number: int) -> list[tuple[Outcome, Any]]:
    if isinstance(call, Delegate):
        return [_delegated(branch, number)]
    items = _items(fan, call, number)
    outcomes = [o for blob in branch.run.returns for o in branch.load(blob, list[Outcome])]
    lost = RolledBack(branch.run.error or "Its branch did not finish.")
    outcomes += [Outcome(end=lost) for _ in items[len(outcomes) :]]
    pairs = zip(items, outcomes, strict=True)
    return [_item(f"parallel: item {n} ({call.labels[n]})", outcome) for n, outcome in pairs]


def _item(name: str, outcome: Outcome) -> tuple[Outcome, bytes | None]:
    end = outcome.end
    assert isinstance(end, Returned | RolledBack)
    # `replace` reaches no further than the item's own rows.
    kept = standing(outcome.emissions) if isinstance(end, Returned) else []
    outcome.emissions = [replace(emission, replace=False) for emission in kept]
    if end.error:
        _report(outcome, f"{name} failed: {end.error}")
    return outcome, end.value if isinstance(end, Returned) else None


def _delegated(branch: Claim, number: int) -> tuple[Outcome, dict[str, Any]]:
    """The rows go to the program, which emits those that it wants."""
    run, gathered = branch.run, ledger.total(branch)
    status = "failed" if run.status == "running" else run.status
    outcome = Outcome(end=Returned(), retrieved=gathered.retrieved, read=gathered.read)
    if status != "completed":
        name = f"delegate: question {number} ({shorten(run.request.question or '', 120)})"
        _report(outcome, f"{name} is {status}: {run.error or 'Its branch did not finish.'}")
    return outcome, {"status": status, "answer": run.answer, "rows": gathered.rows}


def _report(outcome: Outcome, failure: str) -> None:
    outcome.shortfalls.append(failure)
    outcome.output = lines(outcome.output, failure)
