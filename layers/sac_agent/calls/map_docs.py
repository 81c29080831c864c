"""`map_docs`: each slice of the matches is read by a fork of the paused program."""

import uuid
from typing import Any

import msgspec
from msgspec.structs import replace

from sac_agent.calls import Arguments, Branches
from sac_agent.context import Context
from sac_agent.limits import FAILURES_NAMED
from sac_agent.runs import outcomes
from sac_agent.runs.claim import Claim, folder_of
from sac_agent.runs.state import Ending, FannedOut, Items, Phase, RunningItems, Waiting
from sac_sandbox.port import Outcome, Paused, Resume, Returned
from sac_sdk.host.arguments import source_of
from sac_sdk.messages.mapping import AS_A_SLICE, Assignment, Failed, Mapped, PagesKept, own_rows
from sac_sdk.shortfall import Shortfall, is_uncaught
from sac_sdk.text import clip, lines


def serve(context: Context, waiting: Waiting, arguments: Arguments) -> Branches:
    slices = len(arguments["slices"])
    return Branches(slices, slices, documents=arguments["total"])


def start_branch(branch: Claim, arguments: Arguments, fan: FannedOut, n: int) -> None:
    assignment = msgspec.convert(arguments | {"slice": arguments["slices"][n]}, Assignment)
    branch.state.phase, branch.state.items = RunningItems(), Items([], assignment=assignment)


def run_items(context: Context) -> Phase:
    """Go through as much of the branch's slice as one invocation of the sandbox should."""
    parent = context.root
    assert isinstance(parent.state.phase, FannedOut)
    _, paused = outcomes.paused_in(parent, parent.state.phase)
    job = Resume(paused.dump, AS_A_SLICE)
    outcome = context.sandbox.run(context.setting(), job, context.is_stopped)
    context.run.usage.index_calls += outcome.index_calls
    return record_items(context, [outcome])


def record_items(context: Context, ran: list[Outcome]) -> Phase:
    """Keep what is done and move the slice's start past it. One save does both, or neither."""
    [outcome], claim, items = ran, context.claim, context.state.items
    assert items and items.assignment
    assignment, end = items.assignment, outcome.end
    mapped = outcome.mapped or Mapped(in_hand=assignment.paused_on)
    _store_pages(claim, outcome, mapped)
    if isinstance(end, Paused):
        assignment.paused_on = mapped.in_hand
        return Waiting(claim.keep(outcome))
    if assignment.paused_on:  # its rows come from both sides of the pause
        outcome.emissions = own_rows(outcome.emissions) if mapped.done > len(mapped.failed) else []
        outcome.rejected = sum(len(emission.rejected) for emission in outcome.emissions)
    # What kills an interpreter is not known until it has done so twice.
    died = end.error if end.error and not context.is_cut_short() else None
    if died and assignment.careful:
        if mapped.in_hand is None and not mapped.done:
            return Ending("failed", died)
        if mapped.in_hand:
            mapped.failed.append(Failed(mapped.in_hand, died))
            mapped.done, mapped.last = mapped.done + 1, mapped.in_hand["id"]
    assignment.careful, assignment.paused_on = bool(died) and not assignment.careful, None
    if mapped.done:
        assignment.slice = replace(assignment.slice, after=mapped.last)
        _name_failures(context, items, outcome, mapped.failed)
        items.done += mapped.done
        value = f"[{','.join(mapped.values)}]".encode()
        items.outcomes.append(claim.keep(replace(outcome, end=Returned(value), mapped=None)))
    return Ending("completed") if mapped.exhausted else RunningItems()


def _store_pages(claim: Claim, outcome: Outcome, mapped: Mapped) -> None:
    """Beside the run, and never in it: they are as many as the documents."""
    if mapped.pages and mapped.pages.sources:
        key = f"{folder_of(claim.run.id)}pages-{uuid.uuid4().hex}"
        claim.store.put(key, msgspec.msgpack.encode(mapped.pages))
        outcome.pages.append(PagesKept(key, mapped.first, mapped.last))
    mapped.pages = None


def _name_failures(context: Context, items: Items, outcome: Outcome, failed: list[Failed]) -> None:
    """A function that fails on a million documents has the first of them named."""
    fan = context.root.state.phase
    assert isinstance(fan, FannedOut)
    room = max(0, FAILURES_NAMED // fan.branches - items.failed)
    items.failed += len(failed)
    outcome.shortfalls = [
        one for one in outcome.shortfalls if not any(is_uncaught(one, f.error) for f in failed)
    ]
    for failure in failed[:room]:
        names = list(dict.fromkeys([source_of(failure.document), failure.document["id"]]))
        message = f"map_docs: {clip(names[0], 200)} failed: {clip(failure.error, 500)}"
        outcome.shortfalls.append(Shortfall("item_failed", message, names))


def collect(
    branch: Claim, arguments: Arguments, fan: FannedOut, n: int
) -> list[tuple[Outcome, Any]]:
    """Each result is a JSON array of many documents' results."""
    items, call = branch.state.items, _call(arguments)
    ran = [branch.load(blob, Outcome) for blob in (items.outcomes if items else [])]
    brought = [(one, one.end.value) for one in ran if isinstance(one.end, Returned)]
    rest, name = Outcome(end=Returned(), succeeded=[call]), f"slice {n + 1} of {fan.branches}"
    if items and (more := items.failed - FAILURES_NAMED // fan.branches) > 0:
        message = f"map_docs: {more:,} more documents of {name} failed."
        rest.shortfalls.append(Shortfall("item_failed", message, [call], more))
    if branch.run.status != "completed":
        why = branch.run.error or "Its branch did not finish."
        message = f"map_docs: {name} ended after {items.done if items else 0:,} documents: {why}"
        outcomes.fall_short(rest, Shortfall("item_failed", message, [call]))
    return [*brought, (rest, b"[]")]


def summary(outcome: Outcome, results: list[bytes], branches: list[Claim]) -> str:
    """One account of all the slices, for the step's output."""
    slices = [branch.state.items for branch in branches if branch.state.items]
    done, failed = sum(one.done for one in slices), sum(one.failed for one in slices)
    rows = sum(len(emission.rows) for emission in outcome.emissions)
    line = f"map_docs: {done:,} document{'s' * (done != 1)}, {failed:,} failed."
    if rows or outcome.rejected:
        line += f" emit: {rows:,} accepted, {outcome.rejected:,} rejected."
    elif not failed and set(results) == {b"[]"}:
        line += " None gave a result or a row, and changes to outer variables are not kept."
    examples = [one.message for one in outcome.shortfalls if one.kind == "item_failed"][:3]
    mend = 'To redo only these, filter with where={"url": [...]} or {"id": [...]}.'
    return lines(line, *examples, mend) if failed else line


def _call(arguments: Arguments) -> str:
    """The subject of work whose documents have no names. The same call, made again, closes it."""
    chosen = {"collection": names} if (names := arguments.get("collection")) else {}
    given = msgspec.json.encode([arguments["query"], arguments["filters"] | chosen], order="sorted")
    return f"map_docs({given.decode()[1:-1]})"
