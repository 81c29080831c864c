"""`parallel`: each item runs in a fork of the paused program."""

from typing import Any

from msgspec.structs import replace

from sac_agent.calls import Arguments, Branches
from sac_agent.context import Context, OutOfTime
from sac_agent.limits import SLICES
from sac_agent.runs import outcomes
from sac_agent.runs.claim import Claim
from sac_agent.runs.state import Ending, FannedOut, Items, Phase, RunningItems, Waiting
from sac_sandbox.port import Outcome, Paused, Returned, RolledBack
from sac_sdk.rows import since_last_replace
from sac_sdk.shortfall import Shortfall, is_uncaught


def serve(context: Context, waiting: Waiting, arguments: Arguments) -> Branches:
    items = len(arguments["labels"])
    return Branches(items, min(items, SLICES))


def start_branch(branch: Claim, arguments: Arguments, fan: FannedOut, n: int) -> None:
    branch.state.phase, branch.state.items = RunningItems(), Items(_items(arguments, fan, n))


def run_items(context: Context) -> Phase:
    """Run as many of the branch's items as one invocation of the sandbox can."""
    items, parent = context.state.items, context.root
    assert items and isinstance(parent.state.phase, FannedOut)
    _, paused = outcomes.paused_in(parent, parent.state.phase)
    ran = context.sandbox.fork(context.setting(), paused.dump, items.left, context.is_stopped)
    # An item that had only what its forerunners left of the time gets a turn of its own.
    if isinstance(ran[-1].end, RolledBack) and (len(ran) > 1 or context.is_cut_short()):
        ran.pop()
    if not ran:
        raise OutOfTime
    context.run.usage.index_calls += sum(outcome.index_calls for outcome in ran)
    return record_items(context, ran)


def record_items(context: Context, ran: list[Outcome]) -> Phase:
    """Keep the outcomes of the branch's next items, of which the last may have paused."""
    claim, items = context.claim, context.state.items
    assert items
    paused = ran.pop() if isinstance(ran[-1].end, Paused) else None
    if ran:
        items.outcomes.append(claim.keep(ran))
        items.left = items.left[len(ran) :]
    if paused:
        return Waiting(claim.keep(paused))
    return RunningItems() if items.left else Ending("completed")


def collect(
    branch: Claim, arguments: Arguments, fan: FannedOut, n: int
) -> list[tuple[Outcome, Any]]:
    items, kept = _items(arguments, fan, n), branch.state.items
    ran = [o for blob in (kept.outcomes if kept else []) for o in branch.load(blob, list[Outcome])]
    lost = RolledBack(branch.run.error or "Its branch did not finish.")
    ran += [Outcome(end=lost) for _ in items[len(ran) :]]
    pairs = zip(items, ran, strict=True)
    return [_result(item, arguments["labels"][item], outcome) for item, outcome in pairs]


def _items(arguments: Arguments, fan: FannedOut, n: int) -> list[int]:
    size = len(arguments["labels"])
    return list(range(n * size // fan.branches, (n + 1) * size // fan.branches))


def _result(item: int, label: str, outcome: Outcome) -> tuple[Outcome, bytes | None]:
    end, name = outcome.end, label.strip("'\"")
    assert isinstance(end, Returned | RolledBack)
    # `replace` reaches no further than the item's own rows.
    kept = since_last_replace(outcome.emissions) if isinstance(end, Returned) else []
    outcome.emissions = [replace(one, replace=False, replaceable=bool(end.error)) for one in kept]
    if end.error:
        outcome.shortfalls = [one for one in outcome.shortfalls if not is_uncaught(one, end.error)]
        names = [name, *outcome.read] if len(outcome.read) == 1 else [name]
        message = f"parallel: item {item} ({label[:80]}) failed: {end.error}"
        outcomes.fall_short(outcome, Shortfall("item_failed", message, names))
    else:
        outcome.succeeded.append(name)
    return outcome, end.value if isinstance(end, Returned) else None
