"""The one record of what a run's steps have left undone. The run's status follows from it."""

from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from sac_agent.limits import SHORTFALLS_SHOWN
from sac_agent.run import Run
from sac_agent.runs import ledger
from sac_agent.runs.claim import Claim
from sac_agent.runs.ledger import Ledger
from sac_agent.shortfalls import raised_code, rejections, reruns
from sac_agent.stores.port import Store
from sac_sandbox.port import Finished, Outcome, RolledBack
from sac_sdk.filters import View
from sac_sdk.messages.reading import Coverage, merged
from sac_sdk.rows import Rejection, Row, columns_of, since_last_replace, sources_of
from sac_sdk.shortfall import Shortfall, is_uncaught
from sac_sdk.text import clip


class Failure(Struct):
    """Work that failed, though its program went on."""

    shortfall: Shortfall
    step_had_rows: bool = False
    step: int | None = None  # its place among the run's steps


class RaisedStep(Struct):
    """A step that ended in an error with rows still to emit."""

    message: str
    entry: int | None = None  # the place of its rows in the ledger, if it had any
    unreached: list[str] = []  # the documents that come after the last one that gave a row


class Inherited(Struct):
    """What the variables of an earlier run lack. A follow-up lacks it too, once it uses them."""

    variables: set[str] = set()
    shortfalls: list[Shortfall] = []
    coverage: list[Coverage] = []


class Undone(Struct):
    rejections: list[Rejection] = []
    raised: list[RaisedStep] = []
    failures: list[Failure] = []
    # Variables that a loop was filling when it raised, each with the error.
    half_filled: dict[str, str] = {}
    inherited: Inherited | None = None


def undone(store: Store, run: Run) -> Undone:
    if run.undone:
        return Claim.to_read(store, run).load(run.undone, Undone)
    return Undone(failures=[Failure(shortfall) for shortfall in run.shortfalls])


def inherit(claim: Claim, earlier: Run) -> None:
    """Begin a follow-up's record."""
    before, steps = undone(claim.store, earlier), earlier.steps
    lacks = before.inherited or Inherited()
    for place in {failure.step for failure in before.failures if failure.step is not None}:
        lacks.variables |= raised_code.results_of(steps[place:]).variables
    lacks.shortfalls += [failure.shortfall for failure in before.failures]
    if partial := [one for one in earlier.coverage if one.ended != "whole"]:
        lacks.coverage += [replace(one, run=one.run or earlier.id) for one in partial]
        readers = {one.function for one in partial}
        for place in range(len(steps)):
            lacks.variables |= raised_code.results_of(steps[place:], readers).variables
    is_lacking = lacks.variables and (lacks.shortfalls or lacks.coverage)
    record = Undone(half_filled=before.half_filled, inherited=lacks if is_lacking else None)
    if record != Undone():
        claim.run.undone = claim.keep(record)


def _with_inherited(run: Run, record: Undone) -> Undone:
    """The record as the last step finds it. The variables are followed on, for a next follow-up."""
    if not (lacks := record.inherited):
        return record
    variables, is_used = raised_code.results_of(run.steps[-1:], set(), lacks.variables)
    if not is_used:
        return replace(record, inherited=replace(lacks, variables=variables))
    run.coverage = merged(lacks.coverage, run.coverage)
    failures = [*record.failures, *map(Failure, lacks.shortfalls)]
    return replace(record, failures=failures, inherited=Inherited(variables))


def commit(claim: Claim, outcome: Outcome) -> None:
    """Add the last step's rows to the run, close what it made good, and open what it left."""
    before = stored = undone(claim.store, claim.run)
    step = claim.run.steps[-1]
    if isinstance(outcome.end, RolledBack):
        outcome = Outcome(end=outcome.end, retrieved=outcome.retrieved)
    else:
        before = _with_inherited(claim.run, stored)
    entry, code = Ledger.of(outcome), raised_code.read(claim.run.steps)
    rows = entry.rows
    half_filled = {n: error for n, error in before.half_filled.items() if n not in code.written}
    problem = None
    if step.error and code.had_more_to_emit:
        problem = (
            f"Step {len(claim.run.steps)} raised, so rows may be missing: {_cause(step.error)}"
        )
    elif rows and (used := sorted(code.used & half_filled.keys())):
        problem = f"`{used[0]}` was half filled by a loop that raised: {half_filled[used[0]]}"
    if step.error and isinstance(outcome.end, Finished):
        half_filled |= dict.fromkeys(code.was_filling, _cause(step.error))

    after = _still_undone(claim, before, outcome, entry)
    after.half_filled, after.inherited = half_filled, before.inherited
    after.rejections += rejections.unmended(entry.emissions)
    after.failures += [
        Failure(shortfall, bool(rows), len(claim.run.steps) - 1)
        for shortfall in outcome.shortfalls
        if not is_uncaught(shortfall, step.error)
    ]
    for emission in entry.emissions:
        emission.replaceable |= bool(step.error or problem)
    ledger.record(claim, entry)
    if problem:
        place = len(claim.run.ledger) - 1 if rows else None
        unreached = _unreached(rows, outcome.read or ledger.total(claim).read) if rows else []
        after.raised.append(RaisedStep(problem, place, unreached))
    if after != stored:
        claim.discard(claim.run.undone)
        claim.run.undone, claim.run.shortfalls = claim.keep(after), _summary(after)


def _still_undone(claim: Claim, before: Undone, outcome: Outcome, entry: Ledger) -> Undone:
    if before == Undone() and not any(step.error for step in claim.run.steps[:-1]):
        return Undone()
    rows, earlier = entry.rows, ledger.total(claim).rows if entry.emissions else []
    new = reruns.not_among(rows, earlier)
    sources = _sources_in(new, claim.run.request.view)
    done = sources.union(outcome.succeeded)
    items_done = done | _item_names(new, sources)
    failures = [_less(f, items_done if _is_any_item(f) else done) for f in before.failures]
    if any(emission.replace for emission in since_last_replace(entry.emissions)):
        # A step that only emits again what an earlier one gathered has not redone that work.
        has_read = outcome.read or "map_docs()" in done
        places = {f.step for f in failures if f and f.step is not None}
        passed_on = {n for n in places if raised_code.results_of(claim.run.steps[n:]).passed_on}
        kept = [
            f for f in failures if f and (f.step in passed_on or not (f.step_had_rows or has_read))
        ]
        return Undone(failures=kept)
    replaced = reruns.replace_rows(claim, entry.emissions, before.rejections)
    raised = []
    for step in before.raised:
        unreached = [source for source in step.unreached if source not in done]
        went_on = not (unreached or claim.run.steps[-1].error)
        if not (went_on or step.entry in replaced):
            raised.append(replace(step, unreached=unreached))
    open_rejections = rejections.left_after(before.rejections, entry.emissions, rows, new)
    return Undone(open_rejections, raised, list(filter(None, failures)))


def _sources_in(rows: list[Row], view: View) -> set[str]:
    sources = {source for row in rows for source in sources_of(row)}
    return sources | {name for source in sources for name in view.split(source) if name}


def _is_any_item(failure: Failure) -> bool:
    """As opposed to a document, which is not done merely because a row's value equals its id."""
    shortfall = failure.shortfall
    return shortfall.kind == "item_failed" and not shortfall.message.startswith("map_docs: ")


def _item_names(rows: list[Row], sources: set[str]) -> set[str]:
    """What else an item of a fan-out might be called, for these rows to be its work."""
    sites = {urlsplit(source).netloc for source in sources if source.startswith("http")}
    values = (value for row in rows for value in columns_of(row).values())
    return sites | {str(value) for value in values if isinstance(value, str | int)}


def _less(failure: Failure, done: set[str]) -> Failure | None:
    shortfall = failure.shortfall
    left = [subject for subject in shortfall.subjects if subject not in done]
    if left == shortfall.subjects:
        return failure
    if not left or shortfall.kind == "item_failed":
        return None
    return replace(failure, shortfall=replace(shortfall, subjects=left, count=len(left)))


def _unreached(rows: list[Row], read: list[str]) -> list[str]:
    last = sources_of(rows[-1])[-1]
    had_rows = {source for row in rows for source in sources_of(row)}
    later = read[read.index(last) + 1 :] if last in read else read
    return [source for source in later if source not in had_rows] or [last]


def _cause(error: str) -> str:
    return clip(error.partition("\n")[0], 300)


def _summary(record: Undone) -> list[Shortfall]:
    """As callers see it. Past the first few, the rest are only counted."""
    found = [
        *rejections.summary(record.rejections),
        *(Shortfall("step_raised", step.message, step.unreached) for step in record.raised),
        *(failure.shortfall for failure in record.failures),
    ]
    shown = [replace(one, subjects=one.subjects[:SHORTFALLS_SHOWN]) for one in found]
    if (more := len(shown) - SHORTFALLS_SHOWN) > 0:
        shown[SHORTFALLS_SHOWN:] = [Shortfall("other", f"And {more:,} more.", count=more)]
    return shown


def describe(shortfalls: list[Shortfall]) -> str | None:
    """The first three, for a run's `error`."""
    more = sum(one.count if one.kind == "other" else 1 for one in shortfalls[3:])
    told = [one.message for one in shortfalls[:3]] + [f"And {more:,} more."] * bool(more)
    return " ".join(told) or None


def advice(shortfalls: list[Shortfall]) -> str | None:
    """For the model, after each step: what would make the run `incomplete` if it ended now."""
    mends = {
        "rejected_rows": "emit the rejected rows, mended",
        "step_raised": "run the step that raised again (its rows are replaced)",
        "item_failed": "run the failed items again",
        "limit_met": "redo the call that met a limit",
    }
    if wanted := dict.fromkeys(mends[one.kind] for one in shortfalls if one.kind in mends):
        return f"Incomplete until you {', '.join(wanted)}, or redo all with replace=True."
    return None
